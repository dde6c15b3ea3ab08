"""Which words describe a cluster, and which posts show it best."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from streamlab.events.statistics import StreamStatistics
from streamlab.events.timing import Clock
from streamlab.kernels.matrices import get_row_indices, replace_values
from streamlab.kernels.sorting import argsort_by_label
from streamlab.text import Corpus

WIDESPREAD_FRACTION = 0.15  # of the stream's posts, from which a word tells few clusters apart
QUERY_TERM_LOCAL_SHARE = 0.6  # below this, a widespread word may still name a story
FULL_POST_LENGTH = 12  # a post with fewer words is a poorer example
MAX_EXAMPLE_OVERLAP = 0.6  # typical posts share less than this of the shorter one's words
_REPOST_OR_TRUNCATED = r"^RT @|(?:…|\.\.\.)\s*(?:http\S*\s*)*$"


def find_handles(words: np.ndarray) -> np.ndarray:
    """Return the mask of the words that name an account."""
    return words.astype("U1") == "@"


def find_widespread_words(statistics: StreamStatistics) -> np.ndarray:
    """Return the mask (V,) of the words in over `WIDESPREAD_FRACTION` of the stream's posts."""
    return statistics.document_frequency > WIDESPREAD_FRACTION * statistics.totals.sum()


def find_query_terms(statistics: StreamStatistics, times: np.ndarray) -> np.ndarray:
    """Return the mask (V,) of the widespread words that fill their windows around `times`.

    On average over its uses, such a word is in `QUERY_TERM_LOCAL_SHARE` of its window's posts, as
    the term of a search is while the collection lasts.
    """
    is_term = find_widespread_words(statistics)
    if is_term.any():
        recent = Clock.from_totals(statistics.totals, statistics.window).find_nearby_windows(times)
        counts = statistics.window_counts[recent][:, is_term].toarray()
        share_sums = (1 / statistics.totals.to_numpy()[recent]) @ counts**2
        is_term[is_term] = share_sums > QUERY_TERM_LOCAL_SHARE * counts.sum(axis=0)
    return is_term


def score_words(
    statistics: StreamStatistics,
    word_counts: sparse.csr_array,
    is_excluded: np.ndarray,
    *,
    keep_widespread: bool = False,
) -> sparse.csr_array:
    """Return (K, V): (posts - 1/2) x idf for the words that can describe each row of `word_counts`.

    Left out are the words of `is_excluded` (V,), words in one post of a cluster that repeats any,
    and, without `keep_widespread`, widespread words unless the cluster has a third of their uses.
    """
    counts = word_counts.data
    words = word_counts.indices
    rows = get_row_indices(word_counts)
    is_widespread = find_widespread_words(statistics)[words] & (not keep_widespread)
    is_unspecific = is_widespread & (statistics.document_frequency[words] > 3 * counts)
    is_kept = ~is_excluded[words] & ~is_unspecific
    has_repeats = np.bincount(rows[is_kept & (counts > 1)], minlength=word_counts.shape[0]) > 0
    is_kept &= (counts > 1) | ~has_repeats[rows]
    return replace_values(word_counts, (counts - 0.5) * statistics.compute_idf()[words] * is_kept)


def find_typical_posts(
    posts: pd.DataFrame, corpus: Corpus, n: int = 3
) -> tuple[dict[int, list[int]], np.ndarray]:
    """Return each cluster's `n` best rows that do not repeat a better one, and each row's score.

    `posts` has the columns cluster, similarity, time and text, and `corpus` holds its tokens. A
    post scores high if it is similar to its cluster, long enough, and not reposted or truncated.
    """
    word_indices = np.arange(len(corpus.vocabulary))
    word_indices[find_handles(corpus.vocabulary)] = -1
    corpus = corpus.remap_tokens(word_indices, corpus.vocabulary)
    texts = pa.array(posts["text"].astype("str").fillna(""), pa.large_string())
    is_partial = np.asarray(pc.match_substring_regex(texts, _REPOST_OR_TRUNCATED))
    lengths = corpus.lengths.clip(1, FULL_POST_LENGTH)
    scores = posts["similarity"].to_numpy() * lengths / (1 + is_partial)

    labels = posts["cluster"].to_numpy()
    time_order = np.argsort(posts["time"].to_numpy(), kind="stable")
    order = argsort_by_label(labels, scores, tie_order=time_order)
    clusters, firsts, sizes = np.unique(labels[order], return_index=True, return_counts=True)
    rows_by_cluster = {
        cluster: _select_distinct_rows(order[first : first + size], corpus, n)
        for cluster, first, size in zip(clusters.tolist(), firsts, sizes, strict=True)
        if cluster >= 0
    }
    return rows_by_cluster, scores


def _select_distinct_rows(rows: np.ndarray, corpus: Corpus, n: int) -> list[int]:
    words_by_row: dict[int, set[int]] = {}
    for row in map(int, rows):
        if len(words_by_row) >= n:
            break
        words = set(corpus.tokens[corpus.offsets[row] : corpus.offsets[row + 1]].tolist())
        if all(
            len(words & other) < MAX_EXAMPLE_OVERLAP * min(len(words), len(other))
            for other in words_by_row.values()
        ):
            words_by_row[row] = words
    return list(words_by_row)
