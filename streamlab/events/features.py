"""Burst features, and the additive statistics from which a cluster's parameters follow."""

from copy import replace
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from streamlab.cbtc.bursts import find_burst_indices
from streamlab.events import constants
from streamlab.kernels.matrices import (
    Matrix,
    compute_row_norms,
    select_entries,
    sum_columns,
    sum_rows_by_label,
    to_csr_float32,
)


def add_burst_features(
    counts: Matrix, windows: ArrayLike, bursts: pd.DataFrame
) -> sparse.csr_array:
    """Return (N, V + B): `counts` (N, V), and a column per burst that repeats its word's count.

    `bursts` has term (a column of `counts`), start and end, in the units of `windows` (N,).
    """
    counts = to_csr_float32(counts)
    burst_indices = find_burst_indices(counts, windows, bursts)
    columns = np.column_stack([counts.indices, counts.shape[1] + burst_indices]).astype(np.int32)
    values = np.column_stack([counts.data, counts.data * (burst_indices >= 0)])
    shape = (counts.shape[0], counts.shape[1] + len(bursts))
    features = sparse.csr_array((values.ravel(), columns.ravel(), 2 * counts.indptr), shape)
    features.eliminate_zeros()
    return features


def compute_feature_weights(idf: np.ndarray, bursts: pd.DataFrame, boost: float) -> np.ndarray:
    """Return (V + B,): each word's idf, then `boost * idf * log11(1 + weight)` per burst (18.1)."""
    scales = boost * np.log1p(bursts["weight"].to_numpy()) / np.log(11)
    return np.concatenate([idf, scales * idf[bursts["term"]]]).astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class ClusterFeatures:
    """K clusters over F features, as statistics that add up when clusters merge (as in BIRCH).

    A post is a cluster of one.
    """

    counts: sparse.csr_array  # (K, F): the posts that have each feature
    feature_weights: np.ndarray  # (F,)
    feature_rates: np.ndarray  # (F,): the fraction of all posts that have a word; 0 for a burst
    moments: np.ndarray  # (K, 3): sums of `Clock.compute_moments`
    spans: np.ndarray  # (K, 2): the first and last day
    tail_squares: np.ndarray | float = 0.0  # (K,): the squared norm that `prune_counts` dropped

    def __len__(self) -> int:
        return len(self.moments)

    def sum_by_label(self, labels: np.ndarray) -> ClusterFeatures:
        """Return one cluster per label. Rows labelled -1 are left out."""
        cluster_count = labels.max(initial=-1) + 1
        tail_squares = np.broadcast_to(self.tail_squares, len(labels))
        return replace(
            self,
            counts=sum_rows_by_label(self.counts, labels, cluster_count),
            moments=sum_rows_by_label(self.moments, labels, cluster_count),
            spans=merge_spans(self.spans, labels, cluster_count),
            tail_squares=np.bincount(labels + 1, tail_squares, cluster_count + 1)[1:],
        )

    def compute_centroids(self) -> tuple[sparse.csr_array, np.ndarray]:
        """Return the mean directions (K, F) of (18.2), and their norms (K,) before scaling.

        An entry is the feature's weight times its count in excess of the stream's rate, to the
        power `CENTROID_EXPONENT`. Pruning then selects the features that mark each cluster. It
        keeps long posts from all looking alike, and bounds the length of a posting list.
        """
        values, norms, is_kept = self._compute_entries()
        return select_entries(self.counts, is_kept, values), norms

    def prune_counts(self) -> ClusterFeatures:
        """Return the clusters with only their centroids' features. The norms are unchanged."""
        values, norms, is_kept = self._compute_entries()
        centroids = select_entries(self.counts, is_kept, values)
        return replace(
            self,
            counts=select_entries(self.counts, is_kept),
            tail_squares=np.maximum(1 - compute_row_norms(centroids) ** 2, 0) * norms**2,
        )

    def _compute_entries(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the centroid value of each stored count, the norms, and the values' mask."""
        counts = self.counts
        features = counts.indices.astype(np.intp)
        row_sizes = np.diff(counts.indptr)
        expected = np.repeat(self.moments[:, 0].astype(np.float32), row_sizes)
        expected *= self.feature_rates.take(features)
        values = np.maximum(counts.data - expected, 0) * self.feature_weights.take(features)
        values = apply_centroid_exponent(values)
        norms = np.sqrt(compute_row_norms(counts, values) ** 2 + self.tail_squares)
        norms = np.maximum(norms, 1e-9, dtype=np.float32)
        values /= np.repeat(norms, row_sizes)
        squares = values**2
        min_squares = np.maximum(
            sum_columns(counts, squares) / constants.MAX_CLUSTERS_PER_FEATURE,
            constants.MIN_CENTROID_WEIGHT**2,
        )
        return values, norms, squares > min_squares.take(features)


def apply_centroid_exponent(values: np.ndarray) -> np.ndarray:
    """Return `values ** CENTROID_EXPONENT`."""
    if constants.CENTROID_EXPONENT == 0.75:  # two square roots take a fifth of a power's time
        return np.sqrt(values * np.sqrt(values))
    return values**constants.CENTROID_EXPONENT


def merge_spans(spans: np.ndarray, labels: np.ndarray, cluster_count: int) -> np.ndarray:
    """Return (`cluster_count`, 2): the interval that covers the `spans` (N, 2) of each label."""
    firsts = np.full(cluster_count + 1, np.inf)  # label -1 goes to the extra entry
    lasts = np.full(cluster_count + 1, -np.inf)
    np.minimum.at(firsts, labels, spans[:, 0])
    np.maximum.at(lasts, labels, spans[:, 1])
    return np.column_stack([firsts, lasts])[:-1]


def compute_time_parameters(moments: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean (K,) and variance (K,) of each cluster's time, from `moments` (K, 3)."""
    sizes = np.maximum(moments[:, 0], 1)
    means = moments[:, 1] / sizes
    return means, np.maximum(moments[:, 2] / sizes - means**2, 1)
