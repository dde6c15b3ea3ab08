"""How a batch of posts updates the state of the online algorithm."""

from copy import replace
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from streamlab.events import constants
from streamlab.events.batch_features import (
    build_empty_bursts,
    build_mixture_data,
    detect_recent_bursts,
)
from streamlab.events.clustering import cluster_posts, find_stories, renumber_by_first_use
from streamlab.events.mixture import assign_posts, compute_own_cosines
from streamlab.events.near_duplicates import find_near_duplicates, subsample_duplicates
from streamlab.events.state import (
    OnlineParameters,
    OnlineState,
    add_to_clusters,
    count_posts,
    find_active_clusters,
    schedule_tests,
)
from streamlab.events.statistics import build_post_log
from streamlab.events.timing import convert_to_days
from streamlab.kernels.matrices import replace_values, stack_rows

SHORT_STREAM_POSTS = 300  # below this, the default `min_posts` is 2 and not 3


@dataclass(frozen=True, kw_only=True)
class Batch:
    """N posts in time order, over the V words of the stream so far."""

    counts: sparse.csr_array  # (N, V)
    keys: pd.DataFrame  # N rows of `hash_posts`
    is_handle: np.ndarray  # (V,): whether the word names an account
    given_labels: np.ndarray | None = None  # (N,): existing cluster ids to use, instead of fitting


@dataclass(frozen=True, kw_only=True)
class BatchResult:
    """The outcome of `update_state`. The batch's labels are the last N rows of the state's log."""

    state: OnlineState
    similarities: np.ndarray  # (N,)
    bursts: pd.DataFrame  # term (a word index), start and end (period indices), weight, rate


def update_state(state: OnlineState, batch: Batch, parameters: OnlineParameters) -> BatchResult:
    """Count the batch, cluster it with the outliers and the active clusters, and find stories."""
    times = batch.keys["time"].to_numpy()
    originals = _find_originals(batch, state.statistics.window)
    has_words = np.diff(batch.counts.indptr) > 0
    is_counted = subsample_duplicates(originals) & has_words
    new_counts = batch.counts[is_counted]
    state = count_posts(state, new_counts, times[is_counted])
    statistics = state.statistics
    bursts = detect_recent_bursts(statistics, new_counts, times[is_counted], parameters)

    # The posts to cluster are the buffered outliers, then the counted posts of the batch.
    # `sources` holds, for each post of the batch, the index among them of its original, or -1.
    log = statistics.log
    first_new = len(state.outlier_rows)
    counts = stack_rows(state.outlier_counts, new_counts)
    post_times = np.r_[log["time"].to_numpy()[state.outlier_rows], times[is_counted]]
    sources = np.where(has_words, first_new - 1 + np.cumsum(is_counted)[originals], -1)
    spans = state.compute_spans()
    days = convert_to_days(times[is_counted], statistics.window)
    known_ids = find_active_clusters(spans, days)
    if batch.given_labels is not None:
        known_ids = np.union1d(known_ids, batch.given_labels[batch.given_labels >= 0])
    # A burst of mentions shows whom the posts address, or when their collection began.
    word_bursts = bursts[~batch.is_handle[bursts["term"]]]
    data = build_mixture_data(
        state, known_ids, spans[known_ids], counts, post_times, word_bursts, parameters
    )

    if batch.given_labels is None:
        is_short = statistics.totals.sum() < SHORT_STREAM_POSTS
        min_posts = parameters.min_posts or (2 if is_short else 3)
        labels, cosines = cluster_posts(data, min_posts, parameters.resolution)
        labels[first_new:] = labels[sources[is_counted]]  # a near-duplicate follows its original
        labels = renumber_by_first_use(labels, labels[first_new:], len(known_ids))
        batch_labels = np.append(labels, -1)[sources]
    else:
        batch_labels = pd.Index(known_ids).get_indexer(pd.Index(batch.given_labels))
        labels = np.r_[np.full(first_new, -1), batch_labels[is_counted]]
        cosines = compute_own_cosines(data.posts, data.build_clusters(labels), labels)

    story_ids, known_stories = np.unique(statistics.stories[known_ids], return_inverse=True)
    stories, outlier_stories = find_stories(data, labels, known_stories, parameters.resolution)
    batch_stories = np.where(
        batch_labels >= 0,
        np.append(stories, -1)[batch_labels],
        np.append(outlier_stories, -1)[sources],
    )

    # Convert the labels, which are local to this batch, to ids.
    cluster_ids = _extend_ids(known_ids, statistics.cluster_count, len(stories))
    story_ids = _extend_ids(story_ids, statistics.story_count, stories.max(initial=-1) + 1)
    batch_log = build_post_log(
        batch.keys,
        cluster=cluster_ids[batch_labels],
        story=story_ids[batch_stories],
        is_near_duplicate=originals != np.arange(len(originals)),
    )
    log_rows = np.r_[state.outlier_rows, len(log) + np.flatnonzero(is_counted)]
    statistics = replace(
        statistics,
        log=pd.concat([log, batch_log], ignore_index=True),
        stories=np.r_[statistics.stories, story_ids[stories[len(known_ids) :]]],
    )
    buffered = np.flatnonzero(labels < 0)[-constants.OUTLIER_BUFFER_SIZE :]
    state = replace(
        state,
        statistics=statistics,
        outlier_counts=counts[buffered],
        outlier_rows=log_rows[buffered],
    )
    state = add_to_clusters(state, counts, log_rows, cluster_ids[labels])
    # A recent cluster's share of the stream is still falling, so it is tested with every batch.
    is_recent = spans[known_ids, 0] > days.min(initial=np.inf) - 2 * constants.HORIZON
    state = schedule_tests(state, known_ids[is_recent], cluster_ids[labels])
    similarities = np.append(cosines * (labels >= 0), 0)[sources]
    return BatchResult(state=state, similarities=similarities, bursts=bursts)


def predict_clusters(
    state: OnlineState, counts: sparse.csr_array, times: np.ndarray, parameters: OnlineParameters
) -> np.ndarray:
    """Return the most probable cluster of each post, or -1. Times are clipped to the stream's."""
    statistics = state.statistics
    if not (statistics.cluster_count and len(times) and len(statistics.totals)):
        return np.full(len(times), -1)
    times = times.clip(*statistics.log["time"].agg(["min", "max"]).to_numpy())
    cluster_ids = np.arange(statistics.cluster_count)
    data = build_mixture_data(
        state, cluster_ids, state.compute_spans(), counts, times, build_empty_bursts(), parameters
    )
    no_labels = np.full(len(times), -1)
    clusters = data.build_clusters(no_labels)
    return assign_posts(data.posts, clusters, no_labels, constants.BACKGROUND_LOG_ODDS)[0]


def _find_originals(batch: Batch, window: str) -> np.ndarray:
    """Return `find_near_duplicates` of the batch, on its words other than handles."""
    counts = replace_values(batch.counts, ~batch.is_handle[batch.counts.indices])
    days = np.floor(convert_to_days(batch.keys["time"].to_numpy(), window))
    originals = find_near_duplicates(counts, days)
    has_words = np.diff(batch.counts.indptr) > 0
    is_valid = has_words & has_words[originals]
    if batch.given_labels is not None:
        is_valid &= batch.given_labels == batch.given_labels[originals]
    return np.where(is_valid, originals, np.arange(len(originals)))


def _extend_ids(known_ids: np.ndarray, next_id: int, label_count: int) -> np.ndarray:
    """Return the id of each local label: `known_ids`, then new ids, and last -1 for label -1."""
    return np.r_[known_ids, next_id + np.arange(label_count - len(known_ids)), -1]
