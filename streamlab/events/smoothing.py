"""Leave-one-out kernel smoothing over time, for clustering with a given k.

`windows` holds each post's period index, so that gaps in the stream count as distance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from streamlab.jit import inplace_kernel
from streamlab.kernels.matrices import sum_rows_by_label

BANDWIDTHS = (0.3, 0.7, 1.5, 4.0, 10.0, 30.0, 100.0)  # candidates for h, in windows
PSEUDO_COUNTS = (1.0, 4.0, 16.0, 64.0, 256.0)  # candidates for a, in posts


def _smooth_rows(table: np.ndarray, periods: np.ndarray, bandwidth: float) -> np.ndarray:
    """Return sum_u exp(-|periods[t] - periods[u]| / bandwidth) table[u] for each row t."""
    table = np.ascontiguousarray(table, np.float32)
    forward = table.copy()
    backward = table.copy()
    _run_exponential_filters(forward, backward, np.exp(-np.diff(periods) / bandwidth))
    return forward + backward - table


@inplace_kernel
def _run_exponential_filters(forward: np.ndarray, backward: np.ndarray, decay: np.ndarray) -> None:
    for t in range(len(decay)):
        u = len(decay) - 1 - t
        for column in range(forward.shape[1]):
            forward[t + 1, column] += decay[t] * forward[t, column]
            backward[u, column] += decay[u] * backward[u + 1, column]


def compute_time_context(Z: np.ndarray, windows: ArrayLike) -> tuple[np.ndarray, float]:
    """Return the prediction (N, d) of each row of `Z` (N, d) from its time, and a z-score.

    With `Z` centered, c_i = sum_j K_ij z_j / (sum_j K_ij + a) over j != i, where
    `K_ij = exp(-|t_i - t_j| / h)`. The bandwidth h and pseudo-count a minimize the squared error.
    The z-score is the mean reduction in squared error, divided by its standard error.
    """
    periods, window_indices, sizes = np.unique(windows, return_inverse=True, return_counts=True)
    Z = Z - Z.mean(axis=0)
    table = np.column_stack([sum_rows_by_label(Z, window_indices, len(periods)), sizes])
    best_reduction = np.full(len(Z), -np.inf)
    context = Z
    for bandwidth in BANDWIDTHS:
        smoothed = _smooth_rows(table, periods, bandwidth)[window_indices]
        neighbor_sums = smoothed[:, :-1] - Z
        neighbor_weights = smoothed[:, -1] - 1
        dots = np.vecdot(neighbor_sums, Z)
        squared_norms = np.vecdot(neighbor_sums, neighbor_sums)
        for pseudo_count in PSEUDO_COUNTS:
            denominator = neighbor_weights + pseudo_count
            reduction = 2 * dots / denominator - squared_norms / denominator**2
            if reduction.mean() > best_reduction.mean():
                best_reduction = reduction
                context = neighbor_sums / denominator[:, None]
    z_score = best_reduction.mean() * np.sqrt(len(Z)) / (best_reduction.std() + 1e-6)
    return context, float(z_score)


@dataclass(frozen=True, kw_only=True)
class TimeProfiles:
    """A kernel estimate of p(cluster | time)."""

    periods: np.ndarray  # (T,), sorted
    counts: np.ndarray  # (T, k): posts per window and cluster
    bandwidth: float
    pseudo_count: float

    def compute_smoothed_counts(self, windows: ArrayLike) -> np.ndarray:
        """Return (len(windows), k) counts, with `pseudo_count` shared out by cluster size."""
        periods = np.union1d(self.periods, windows)
        table = np.zeros((len(periods), self.counts.shape[1]), np.float32)
        table[np.searchsorted(periods, self.periods)] = self.counts
        smoothed = _smooth_rows(table, periods, self.bandwidth)[np.searchsorted(periods, windows)]
        return smoothed + self.pseudo_count * table.sum(axis=0) / table.sum()


def fit_time_profiles(labels: ArrayLike, windows: ArrayLike) -> TimeProfiles:
    """Choose the bandwidth and pseudo-count by the leave-one-out likelihood of `labels` (N,)."""
    periods, window_indices = np.unique(windows, return_inverse=True)
    labels = np.asarray(labels)
    k = labels.max() + 1
    counts = np.bincount(window_indices * k + labels, minlength=len(periods) * k).reshape(-1, k)
    t, c = np.nonzero(counts)
    proportions = counts.sum(axis=0)[c] / counts.sum()
    log_likelihoods = {}
    for bandwidth in BANDWIDTHS:
        smoothed = _smooth_rows(counts, periods, bandwidth)
        cluster_weights = np.maximum(smoothed[t, c] - 1, 0)
        total_weights = smoothed.sum(axis=1)[t] - 1
        for pseudo_count in PSEUDO_COUNTS:
            p = (cluster_weights + pseudo_count * proportions) / (total_weights + pseudo_count)
            log_likelihoods[bandwidth, pseudo_count] = counts[t, c] @ np.log(p)
    bandwidth, pseudo_count = max(log_likelihoods, key=log_likelihoods.__getitem__)
    return TimeProfiles(
        periods=periods, counts=counts, bandwidth=bandwidth, pseudo_count=pseudo_count
    )
