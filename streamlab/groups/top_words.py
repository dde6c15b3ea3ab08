"""The words that describe a topic or a cluster."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from streamlab.kernels.sorting import find_top_columns

TOP_WORD_COUNT = 30  # per topic or cluster, in each period


@dataclass(frozen=True, kw_only=True, eq=False)
class TopWords:
    """Word indices and their weights, both (n_rows, at most `TOP_WORD_COUNT`), largest first."""

    words: np.ndarray
    weights: np.ndarray


def select_top_words(weights: np.ndarray) -> TopWords:
    """Return the `TOP_WORD_COUNT` largest entries of each row of `weights`, (n_rows, n_words)."""
    words = find_top_columns(weights, TOP_WORD_COUNT)
    return TopWords(words=words, weights=np.take_along_axis(weights, words, axis=1))


def select_distinctive_words(
    profiles: sparse.csr_array, labels: np.ndarray, n_clusters: int
) -> TopWords:
    """Return each cluster's top words by p ln(p / q), for frequencies p inside it and q outside.

    The counts `profiles`, (n_users, n_words), are log-scaled first, so that no single user's
    frequent word dominates. Users at -1 in `labels`, (n_users,), are ignored.
    """
    users = np.flatnonzero(labels >= 0)
    membership = sparse.csr_array(
        (np.ones(len(users)), (labels[users], users)), (n_clusters, len(labels))
    )
    inside = (membership @ profiles.log1p()).toarray()
    p, q = (
        counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-9)
        for counts in (inside, inside.sum(axis=0) - inside)
    )
    smoothing = 1 / max(profiles.shape[1], 1)
    return select_top_words(p * np.log((p + smoothing) / (q + smoothing)))
