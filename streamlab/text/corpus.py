"""`Corpus`: tokenized posts, as arrays of word indices."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse

from streamlab.jit import inplace_kernel


def compute_offsets(lengths: np.ndarray) -> np.ndarray:
    """Return the start of each consecutive segment, followed by the end of the last."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


@dataclass(frozen=True, eq=False)
class Corpus:
    """Posts as word indices: post `i` is `vocabulary[tokens[offsets[i]:offsets[i + 1]]]`."""

    tokens: np.ndarray
    offsets: np.ndarray
    vocabulary: np.ndarray

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> np.ndarray:
        """The number of tokens in each post, shape (posts,)."""
        return np.diff(self.offsets)

    def words(self, post: int) -> list[str]:
        """Return the words of the post with index `post`, in order."""
        return list(self.vocabulary[self.tokens[self.offsets[post] : self.offsets[post + 1]]])

    def to_token_matrix(self) -> sparse.csr_array:
        """Return (posts, words), with a 1 per token. It is a read-only view of `tokens`."""
        offsets = self.offsets.astype(np.int32 if len(self.tokens) < 2**31 else np.int64)
        ones = np.ones(len(self.tokens), np.float32)
        shape = len(self), len(self.vocabulary)
        return sparse.csr_array((ones, self.tokens, offsets), shape=shape)

    def counts(self) -> sparse.csr_array:
        """Return the word counts, shape (posts, words)."""
        counts = replace(self, tokens=self.tokens.copy()).to_token_matrix()
        counts.sum_duplicates()
        return counts

    def take(self, posts: np.ndarray) -> Corpus:
        """Return the posts with these indices, over the same vocabulary."""
        return self.remap_tokens(np.arange(len(self.vocabulary)), self.vocabulary, posts)

    def reindex(self, vocabulary: np.ndarray | pd.Index) -> Corpus:
        """Return the same posts over another `vocabulary`, without the words that it lacks."""
        new_indices = pd.Index(vocabulary).get_indexer(pd.Index(self.vocabulary))
        return self.remap_tokens(new_indices, np.asarray(vocabulary))

    def remap_tokens(
        self,
        new_indices: np.ndarray,
        vocabulary: np.ndarray,
        posts: np.ndarray | slice = slice(None),
    ) -> Corpus:
        """Return `posts` with word `w` as `new_indices[w]`, or dropped where that is -1."""
        starts = self.offsets[:-1][posts]
        ends = self.offsets[1:][posts]
        tokens = np.empty((ends - starts).sum(), np.int32)
        offsets = gather_tokens(self.tokens, starts, ends, new_indices, tokens)
        return Corpus(tokens[: offsets[-1]], offsets, vocabulary)


def gather_tokens(
    tokens: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    new_indices: np.ndarray,
    out: np.ndarray,
) -> np.ndarray:
    """Write `new_indices[tokens[start:end]]` to `out`, skipping -1. Return the offsets in `out`."""
    offsets = np.zeros(len(starts) + 1, np.int64)
    _gather_tokens(tokens, starts, ends, np.asarray(new_indices, np.int32), out, offsets)
    return offsets


@inplace_kernel
def _gather_tokens(
    tokens: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    new_indices: np.ndarray,
    out: np.ndarray,
    offsets: np.ndarray,
) -> None:
    size = 0
    for post in range(len(starts)):
        for index in range(starts[post], ends[post]):
            word = new_indices[tokens[index]]
            out[size] = word
            size += word >= 0
        offsets[post + 1] = size
