"""Algorithm 1, line 1: each user's biterms, the pairs of words that share a post."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from streamlab.jit import inplace_kernel
from streamlab.text import Corpus, compute_offsets

MAX_BITERMS = 300_000_000  # per period, at 6 or 10 bytes each


@dataclass(frozen=True, kw_only=True, eq=False)
class Biterms:
    """Word pairs, (n_biterms, 2), by author: user `u` wrote `words[offsets[u]:offsets[u + 1]]`."""

    words: np.ndarray
    offsets: np.ndarray

    def __len__(self) -> int:
        return len(self.words)

    @property
    def users(self) -> np.ndarray:
        """The (n_biterms,) author of each biterm."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))


def count_biterms(lengths: ArrayLike, window: int | None = None) -> np.ndarray:
    """Return the number of biterms that `make_biterms` takes from a post of each length."""
    lengths = np.asarray(lengths, np.int64)
    span = lengths if window is None else np.minimum(lengths, window)
    return lengths * (span - 1) - span * (span - 1) // 2 + (lengths == 1)


def make_biterms(
    corpus: Corpus,
    authors: np.ndarray,
    n_users: int,
    window: int | None = None,
    dtype: DTypeLike = np.int32,
) -> Biterms:
    """Algorithm 1, line 1: pair every two words of a post, or only those within `window` words.

    `authors`, (n_posts,), holds user indices, and `dtype` is the type of the word indices. A post
    of one word pairs it with itself, so that the post still counts.
    """
    biterm_counts = count_biterms(corpus.lengths, window)
    if biterm_counts.sum() > MAX_BITERMS:
        raise ValueError(
            f"One period holds {biterm_counts.sum():,} biterms at biterm_window={window}, and the "
            f"limit is {MAX_BITERMS:,}. Use a shorter period or a smaller biterm_window."
        )
    words = np.empty((biterm_counts.sum(), 2), dtype)
    post_order = np.argsort(authors, kind="stable")
    _write_pairs(corpus.tokens, corpus.offsets, post_order, window or len(corpus.tokens), words)
    user_totals = np.bincount(authors, biterm_counts, n_users).astype(np.int64)
    return Biterms(words=words, offsets=compute_offsets(user_totals))


@inplace_kernel
def _write_pairs(
    tokens: np.ndarray, offsets: np.ndarray, post_order: np.ndarray, window: int, words: np.ndarray
) -> None:
    biterm = 0
    for post in post_order:
        start = offsets[post]
        end = offsets[post + 1]
        for i in range(start, end):
            for j in range(i + (end - start > 1), min(i + window, end)):
                words[biterm, 0] = tokens[i]
                words[biterm, 1] = tokens[j]
                biterm += 1
