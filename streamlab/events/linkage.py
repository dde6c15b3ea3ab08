"""Agglomerative clustering on a nearest-neighbor graph, for events and again for stories."""

from typing import Any

import numpy as np
from scipy import sparse

from streamlab.events import constants
from streamlab.events.features import ClusterFeatures, compute_time_parameters, merge_spans
from streamlab.events.mixture import accumulate_dots
from streamlab.jit import inline_helper, inplace_kernel
from streamlab.kernels.matrices import get_csr_arrays, get_row_indices, sum_rows_by_label
from streamlab.kernels.sorting import insert_by_value
from streamlab.kernels.threads import map_in_threads, split_range


def compute_time_overlap(gap: Any, variance: Any, other_variance: Any) -> Any:
    """Return the temporal kernel (18.4) of two clusters whose mean times are `gap` apart.

    It is 1 for equal means and variances. It is the square root of the Bhattacharyya coefficient
    of two normal densities, with the heavy tail 1 / (1 + z) in place of exp(-z).
    """
    total = variance + other_variance
    duration_factor = np.sqrt(2 * np.sqrt(variance * other_variance) / total)
    return np.sqrt(duration_factor / (1 + gap * gap / (4 * total)))


_compute_time_overlap = inline_helper(compute_time_overlap)


def find_neighbors(
    clusters: ClusterFeatures, first_query: int = 0
) -> tuple[sparse.csr_array, float]:
    """Return the symmetric graph (K, K) of cosines between neighbors, and their median similarity.

    Each cluster from `first_query` on is linked to the `NEIGHBOR_COUNT` others of the highest
    similarity, which is cosine times `compute_time_overlap`. Most of those are unrelated to it, so
    the median measures the similarity that chance gives in this stream.
    """
    centroids, _ = clusters.compute_centroids()
    cluster_count = len(clusters)
    shape = (cluster_count, constants.NEIGHBOR_COUNT)
    neighbors = np.zeros(shape, np.int32)
    similarities = np.zeros(shape)
    means, variances = compute_time_parameters(clusters.moments)
    arguments = (
        get_csr_arrays(centroids),
        get_csr_arrays(centroids.tocsc()),
        (means, variances),
        (neighbors, similarities),
    )
    map_in_threads(
        lambda bounds: _find_neighbors(*bounds, np.zeros(cluster_count, np.float32), *arguments),
        split_range(first_query, cluster_count),
    )
    rows, ranks = np.nonzero(similarities)
    columns = neighbors[rows, ranks]
    overlaps = compute_time_overlap(
        means[rows] - means[columns], variances[rows], variances[columns]
    )
    cosines = (similarities[rows, ranks] / overlaps).astype(np.float32)
    indptr = rows.searchsorted(np.arange(cluster_count + 1)).astype(np.int32)
    graph = sparse.csr_array((cosines, columns, indptr), (cluster_count, cluster_count))
    return graph.maximum(graph.T), float(np.median(similarities))


@inplace_kernel
def _find_neighbors(
    start: int,
    stop: int,
    dots: np.ndarray,
    rows: tuple,
    postings: tuple,
    times: tuple,
    results: tuple,
) -> None:
    indptr, features, _ = rows
    offsets, posting_clusters, _ = postings
    means, variances = times
    neighbors, similarities = results
    last = neighbors.shape[1] - 1
    for row in range(start, stop):
        accumulate_dots(row, rows, postings, dots)
        dots[row] = 0
        min_similarity = 0.0
        for entry in range(indptr[row], indptr[row + 1]):
            feature = features[entry]
            for posting in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
                other = posting_clusters[posting]
                cosine = dots[np.uint32(other)]
                dots[np.uint32(other)] = 0
                if cosine <= min_similarity:
                    continue
                gap = means[row] - means[other]
                similarity = cosine * _compute_time_overlap(gap, variances[row], variances[other])
                if similarity > min_similarity:
                    insert_by_value(neighbors, similarities, row, other, similarity)
                    min_similarity = similarities[row, last]


def merge_clusters(
    clusters: ClusterFeatures, graph: sparse.csr_array, threshold: float, fixed_labels: np.ndarray
) -> np.ndarray:
    """Return new labels (K,), after merging while a similarity (18.5) exceeds `threshold`.

    In each pass, every group joins its most similar one, if that is larger and is not moving too.
    The linkage is the geometric mean of average and centroid linkage, over the cosines in `graph`,
    with each cluster weighted by the square root of its size. A small group's centroid is noisy,
    which lowers its cosines, so they are corrected for attenuation.

    Args:
        clusters: the K clusters.
        graph: from `find_neighbors`.
        threshold: the least similarity of two groups that merge.
        fixed_labels: the groups of the first clusters, numbered from 0. They keep these labels,
            and take in other clusters, but never merge with each other.
    """
    fixed_count = fixed_labels.max(initial=-1) + 1
    labels = np.r_[fixed_labels, fixed_count + np.arange(len(clusters) - len(fixed_labels))]
    moments = clusters.moments
    spans = clusters.spans
    weights = np.sqrt(np.maximum(moments[:, 0], 1))
    gram = (graph + sparse.eye_array(len(clusters), dtype=np.float32)).tocsr()
    gram.data *= weights[get_row_indices(gram)] * weights[gram.indices]
    groups = labels
    while True:
        group_count = groups.max() + 1
        gram = sum_rows_by_label(gram, groups, group_count)
        gram = sum_rows_by_label(gram.T.tocsr(), groups, group_count)
        weights = np.bincount(groups, weights)
        moments = sum_rows_by_label(moments, groups, group_count)
        spans = merge_spans(spans, groups, group_count)

        sizes = np.maximum(moments[:, 0], 1)
        reliabilities = sizes / (sizes + constants.HALF_RELIABILITY_POSTS)
        scales = np.sqrt(np.sqrt(gram.diagonal()) * weights * reliabilities)
        rows = get_row_indices(gram)
        linkages = gram.data / (scales[rows] * scales[gram.indices])
        is_candidate = (linkages > threshold) & (rows != gram.indices) & (rows >= fixed_count)
        rows = rows[is_candidate]
        columns = gram.indices[is_candidate]
        similarities = linkages[is_candidate] * _compare_times(moments, spans, rows, columns)

        indices = np.arange(group_count)
        best_similarities = np.zeros(group_count)
        np.maximum.at(best_similarities, rows, similarities)
        is_best = similarities == best_similarities[rows]
        targets = indices.copy()
        targets[rows[is_best]] = columns[is_best]
        priorities = np.where(indices < fixed_count, np.inf, moments[:, 0] - indices / group_count)
        is_moving = (best_similarities > threshold) & (priorities[targets] > priorities)
        is_moving &= ~is_moving[targets]
        if not is_moving.any():
            return labels
        groups = (np.cumsum(~is_moving) - 1)[np.where(is_moving, targets, indices)]
        labels = groups[labels]


def _compare_times(
    moments: np.ndarray, spans: np.ndarray, rows: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """Return the time overlap of each pair of groups, or 0 if over `HORIZON` lies between them."""
    means, variances = compute_time_parameters(moments)
    gaps = means[rows] - means[columns]
    silences = np.maximum(spans[rows, 0] - spans[columns, 1], spans[columns, 0] - spans[rows, 1])
    overlaps = compute_time_overlap(gaps, variances[rows], variances[columns])
    return overlaps * (silences <= constants.HORIZON)
