"""A mixture of von Mises-Fisher components in text and Student-t components in time.

A post with unit vector x and time t belongs to the cluster c with the largest score (18.3),

    kappa * (x . centroid_c) + ln(c's share of the posts at time t),

or to the background, whose score is a constant.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from streamlab.events import constants
from streamlab.events.features import (
    ClusterFeatures,
    apply_centroid_exponent,
    compute_time_parameters,
)
from streamlab.jit import inline_helper, inplace_kernel
from streamlab.kernels.matrices import get_csr_arrays, get_row_indices
from streamlab.kernels.simd import prefetch
from streamlab.kernels.threads import map_in_threads, split_range

_DOT, _SQUARED_NORM, _LAST_DAY = range(3)  # the columns of the single pass's table of clusters
_PREFETCH_DISTANCE = 10  # entries between the prefetch of a posting list and its use


@dataclass(frozen=True, kw_only=True)
class PostVectors:
    """N posts over F features."""

    X: sparse.csr_array  # (N, F), unit rows
    lengths: np.ndarray  # (N,): distinct words
    ticks: np.ndarray  # (N,): the time on the `Clock`
    days: np.ndarray  # (N,): the time in the unit of `HORIZON`
    densities: np.ndarray  # (N,): the stream's posts per tick at that time

    def select_posts(self, mask: np.ndarray) -> PostVectors:
        """Return the posts where `mask` (N,) holds."""
        return PostVectors(**{name: values[mask] for name, values in vars(self).items()})


def seed_clusters(posts: PostVectors, resolution: float = 1.0) -> np.ndarray:
    """Return micro-cluster labels (N,) from single-pass clustering.

    Each post in turn joins the cluster whose sum has the largest cosine with it, if that exceeds
    `resolution * SEED_THRESHOLD / sqrt(length)`, or else starts a cluster. A cluster closes after
    `HORIZON` days without a post. A feature's posting list holds only the clusters that used it
    last, so the time per post is bounded.
    """
    post_count, feature_count = posts.X.shape
    shape = (feature_count, constants.POSTING_LIST_CAPACITY)
    posting_clusters = np.full(shape, post_count, np.uint32)  # a cluster that never has a post
    labels = np.empty(post_count, np.int64)
    _seed_clusters(
        get_csr_arrays(posts.X),
        np.asarray(posts.days, float),
        resolution * constants.SEED_THRESHOLD / np.sqrt(posts.lengths),
        float(constants.HORIZON),
        (posting_clusters, np.zeros(shape, np.float32)),
        np.zeros((post_count + 1, 3)),
        labels,
    )
    return labels


@inplace_kernel
def _seed_clusters(
    rows: tuple,
    days: np.ndarray,
    thresholds: np.ndarray,
    horizon: float,
    postings: tuple,
    clusters: np.ndarray,
    labels: np.ndarray,
) -> None:
    indptr, features, values = rows
    posting_clusters, posting_sums = postings
    capacity = posting_clusters.shape[1]
    cluster_count = 0
    for post in range(len(labels)):
        entries = range(np.uint64(indptr[post]), np.uint64(indptr[post + 1]))
        for entry in entries:
            feature = np.uint32(features[entry])
            for slot in range(capacity):
                product = values[entry] * posting_sums[feature, slot]
                clusters[posting_clusters[feature, slot], _DOT] += product

        label = cluster_count
        best_squared_cosine = thresholds[post] ** 2
        best_dot = 0.0
        for entry in entries:
            feature = np.uint32(features[entry])
            for slot in range(capacity):
                cluster = posting_clusters[feature, slot]
                dot = clusters[cluster, _DOT]
                clusters[cluster, _DOT] = 0
                is_closer = dot * dot > best_squared_cosine * clusters[cluster, _SQUARED_NORM]
                if is_closer and abs(days[post] - clusters[cluster, _LAST_DAY]) <= horizon:
                    label = cluster
                    best_squared_cosine = dot * dot / clusters[cluster, _SQUARED_NORM]
                    best_dot = dot
        labels[post] = label
        cluster_count += label == cluster_count
        clusters[label, _SQUARED_NORM] += 2 * best_dot + 1
        clusters[label, _LAST_DAY] = days[post]

        for entry in entries:  # move the cluster to the front of each posting list
            feature = np.uint32(features[entry])
            cluster = np.uint32(label)
            total = values[entry]
            for slot in range(capacity):
                displaced_cluster = posting_clusters[feature, slot]
                displaced_total = posting_sums[feature, slot]
                posting_clusters[feature, slot] = cluster
                posting_sums[feature, slot] = total
                if displaced_cluster == label:
                    posting_sums[feature, 0] += displaced_total
                    break
                cluster = displaced_cluster
                total = displaced_total


def assign_posts(
    posts: PostVectors, clusters: ClusterFeatures, current_labels: np.ndarray, background: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return each post's cluster of the highest score or -1, and its cosine with that centroid.

    A cluster takes no post that shares no feature with it, or lies over `HORIZON` from its span.

    Args:
        posts: N posts.
        clusters: the components.
        current_labels: (N,), the cluster whose counts include each post, or -1. The post is left
            out of that centroid, or its rare words would hold it there.
        background: the score that a cluster must exceed.
    """
    centroids, norms = clusters.compute_centroids()
    means, variances = compute_time_parameters(clusters.moments)
    log_peaks = np.log(np.maximum(clusters.moments[:, 0], 1) / np.sqrt(variances))
    labels = np.full(len(current_labels), -1)
    cosines = np.zeros(len(current_labels))
    open_spans = clusters.spans + [-constants.HORIZON, constants.HORIZON]
    postings = centroids.tocsc()
    arguments = (
        get_csr_arrays(posts.X),
        (np.asarray(posts.ticks, float), np.asarray(posts.days, float)),
        np.asarray(current_labels, np.int64),
        constants.CONCENTRATION * posts.lengths**0.25,
        background + np.log(posts.densities),
        get_csr_arrays(postings),
        _compute_held_out_weights(postings, norms, clusters.feature_weights),
        (log_peaks, means, variances, float(constants.DEGREES_OF_FREEDOM), open_spans),
        (labels, cosines),
    )
    map_in_threads(
        lambda bounds: _assign_posts(*bounds, np.zeros(len(clusters), np.float32), *arguments),
        split_range(0, len(labels)),
    )
    return labels, cosines


@inline_helper
def accumulate_dots(row: int, rows: tuple, postings: tuple, dots: np.ndarray) -> None:
    """Add a row's dot products with the indexed clusters to `dots`.

    The caller visits the same posting lists to read `dots` and to set them back to 0.
    """
    indptr, features, values = rows
    offsets, posting_clusters, posting_weights = postings
    for entry in range(indptr[row], indptr[row + 1]):
        feature = features[entry]
        value = values[entry]
        upcoming_entry = min(entry + _PREFETCH_DISTANCE, len(features) - 1)
        prefetch(posting_clusters, offsets[features[upcoming_entry]])
        prefetch(posting_weights, offsets[features[upcoming_entry]])
        # Unsigned indices skip numba's test for negative ones.
        for posting in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
            dots[np.uint32(posting_clusters[posting])] += value * posting_weights[posting]


def _compute_held_out_weights(
    postings: sparse.csc_array, norms: np.ndarray, feature_weights: np.ndarray
) -> np.ndarray:
    """Return what each stored value of the centroids would be with one use fewer, at equal norm."""
    scales = norms[postings.indices]
    remainders = (postings.data * scales) ** (1 / constants.CENTROID_EXPONENT)
    remainders -= np.repeat(feature_weights, np.diff(postings.indptr))
    remainders[remainders <= 1e-3] = 0  # rounding error
    return apply_centroid_exponent(remainders) / scales


@inline_helper
def _compute_held_out_cosine(
    row: int, cluster: int, rows: tuple, postings: tuple, held_out_weights: np.ndarray
) -> float:
    """Return the cosine of a post with its own cluster's centroid, recomputed without the post."""
    indptr, features, values = rows
    offsets, posting_clusters, posting_weights = postings
    dot = 0.0
    squared_norm = 1.0
    for entry in range(indptr[row], indptr[row + 1]):
        posting = offsets[features[entry]]
        size = offsets[features[entry] + 1] - posting
        while size > 1:  # a binary search of the feature's posting list, with no branch
            half = size >> 1
            posting += half * (posting_clusters[np.uint64(posting + half)] <= cluster)
            size -= half
        if size and posting_clusters[posting] == cluster:
            weight = np.float64(posting_weights[posting])
            held_out_weight = np.float64(held_out_weights[posting])
            dot += values[entry] * held_out_weight
            squared_norm += held_out_weight * held_out_weight - weight * weight
    return dot / np.sqrt(max(squared_norm, 1e-12))


@inline_helper
def _compute_time_term(post: int, cluster: int, times: tuple, intensities: tuple) -> float:
    """Return the log of the cluster's Student-t intensity at the post's time; -inf if closed."""
    ticks, days = times
    log_peaks, means, variances, degrees_of_freedom, open_spans = intensities
    if not open_spans[cluster, 0] <= days[post] <= open_spans[cluster, 1]:
        return -np.inf
    squared_z = (ticks[post] - means[cluster]) ** 2 / variances[cluster]
    decline = (degrees_of_freedom + 1) / 2 * np.log(1 + squared_z / degrees_of_freedom)
    return log_peaks[cluster] - decline


@inplace_kernel
def _assign_posts(
    start: int,
    stop: int,
    dots: np.ndarray,
    rows: tuple,
    times: tuple,
    current_labels: np.ndarray,
    kappas: np.ndarray,
    min_scores: np.ndarray,
    postings: tuple,
    held_out_weights: np.ndarray,
    intensities: tuple,
    results: tuple,
) -> None:
    indptr, features, _ = rows
    offsets, posting_clusters, _ = postings
    log_peaks = intensities[0]
    labels, cosines = results
    for post in range(start, stop):
        accumulate_dots(post, rows, postings, dots)
        kappa = kappas[post]
        best_score = min_scores[post]
        own = current_labels[post]
        if own >= 0 and dots[own] > 0:  # it comes first, as its score rules out most others
            dots[own] = 0
            cosine = _compute_held_out_cosine(post, own, rows, postings, held_out_weights)
            score = kappa * cosine + _compute_time_term(post, own, times, intensities)
            if cosine > 0 and score > best_score:
                best_score = score
                labels[post] = own
                cosines[post] = cosine
        for entry in range(indptr[post], indptr[post + 1]):
            feature = features[entry]
            for posting in range(np.uint64(offsets[feature]), np.uint64(offsets[feature + 1])):
                cluster = np.uint32(posting_clusters[posting])
                cosine = dots[cluster]
                dots[cluster] = 0
                if kappa * cosine + log_peaks[cluster] <= best_score:  # an upper bound
                    continue
                score = kappa * cosine + _compute_time_term(
                    post, np.int64(cluster), times, intensities
                )
                if cosine > 0 and score > best_score:
                    best_score = score
                    labels[post] = cluster
                    cosines[post] = cosine


def compute_own_cosines(
    posts: PostVectors, clusters: ClusterFeatures, labels: np.ndarray
) -> np.ndarray:
    """Return (N,): the cosine of each post with the centroid of its label, or 0 for -1."""
    rows = get_row_indices(posts.X)
    is_assigned = labels[rows] >= 0
    if not is_assigned.any():
        return np.zeros(len(labels))
    centroids = clusters.compute_centroids()[0].sorted_indices()
    weights = centroids[labels[rows[is_assigned]], posts.X.indices[is_assigned]]
    return np.bincount(rows[is_assigned], posts.X.data[is_assigned] * weights, len(labels))
