"""The loops of spherical k-means: dot products with all centroids, and incremental sums."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from streamlab.jit import inplace_kernel
from streamlab.kernels.matrices import get_csr_arrays
from streamlab.kernels.simd import LANES, aligned_zeros, get_padded_width, load, splat, store


def transpose_and_pad(centroids: ArrayLike) -> np.ndarray:
    """Return `centroids` (k, V) as an aligned (V, padded k) table, for vector loads by word."""
    k, word_count = np.shape(centroids)
    table = aligned_zeros(word_count, get_padded_width(k))
    table[:, :k] = np.transpose(centroids)
    return table


def find_closest_columns(
    X: sparse.csr_array, table: np.ndarray, scales: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the argmax and the max (N,) of each row of (`X` @ `table`) * `scales`.

    `X` has shape (N, V), `scales` (k,), and `table` comes from `transpose_and_pad`.
    """
    if len(table) != X.shape[1]:
        raise ValueError(f"The prototypes have {len(table)} words, but X has {X.shape[1]}.")
    labels = np.empty(X.shape[0], np.int64)
    similarities = np.empty(X.shape[0], np.float32)
    dots = aligned_zeros(table.shape[1])
    _scan_rows(get_csr_arrays(X), table, scales.astype(np.float32), dots, labels, similarities)
    return labels, similarities


@inplace_kernel
def _scan_rows(
    rows: tuple,
    table: np.ndarray,
    scales: np.ndarray,
    dots: np.ndarray,
    labels: np.ndarray,
    similarities: np.ndarray,
) -> None:
    indptr, words, values = rows
    width = table.shape[1]
    for post in range(len(labels)):
        start = np.uint64(indptr[post])
        stop = np.uint64(indptr[post + 1])
        lane = 0
        while lane < width:  # accumulators stay in registers: four vectors at a time, then one
            sum_0 = sum_1 = sum_2 = sum_3 = splat(0.0)
            if lane + 4 * LANES <= width:
                for entry in range(start, stop):
                    value = splat(values[entry])
                    offset = words[entry] * width + lane
                    sum_0 = sum_0 + value * load(table, offset)
                    sum_1 = sum_1 + value * load(table, offset + LANES)
                    sum_2 = sum_2 + value * load(table, offset + 2 * LANES)
                    sum_3 = sum_3 + value * load(table, offset + 3 * LANES)
                store(dots, lane, sum_0)
                store(dots, lane + LANES, sum_1)
                store(dots, lane + 2 * LANES, sum_2)
                store(dots, lane + 3 * LANES, sum_3)
                lane += 4 * LANES
            else:
                for entry in range(start, stop):
                    sum_0 = sum_0 + splat(values[entry]) * load(table, words[entry] * width + lane)
                store(dots, lane, sum_0)
                lane += LANES
        best_cluster = 0
        best_similarity = dots[0] * scales[0]
        for cluster in range(1, len(scales)):
            if dots[cluster] * scales[cluster] > best_similarity:
                best_cluster = cluster
                best_similarity = dots[cluster] * scales[cluster]
        labels[post] = best_cluster
        similarities[post] = best_similarity


@inplace_kernel
def update_cluster_sums(
    rows: tuple,
    old_labels: np.ndarray,
    new_labels: np.ndarray,
    sums: np.ndarray,
    squared_norms: np.ndarray,
) -> None:
    """Update `sums` (V, padded k) and `squared_norms` (k,) for the rows whose label changed."""
    indptr, words, values = rows
    for post in range(len(new_labels)):
        for cluster, sign in ((old_labels[post], -1.0), (new_labels[post], 1.0)):
            if old_labels[post] != new_labels[post] and cluster >= 0:
                change = 0.0
                for entry in range(indptr[post], indptr[post + 1]):
                    before = np.float64(sums[words[entry], cluster])
                    after = np.float64(np.float32(before + sign * values[entry]))
                    sums[words[entry], cluster] = after
                    change += after * after - before * before
                squared_norms[cluster] += change
