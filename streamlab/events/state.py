"""The parameters and the state of the online algorithm, and how posts are counted in it."""

from copy import replace
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from streamlab.cbtc.representations import compute_document_frequency
from streamlab.events import constants
from streamlab.events.features import merge_spans
from streamlab.events.statistics import StreamStatistics, build_empty_matrix
from streamlab.events.timing import Clock, convert_to_days
from streamlab.kernels.matrices import pad_matrix, pad_rows, sum_rows_by_label
from streamlab.stream.periods import get_period_index, get_period_start


@dataclass(frozen=True, kw_only=True)
class OnlineParameters:
    """The parameters of `CBTC` that the online algorithm uses."""

    s: float = 2.7
    gamma: float = 0.5
    min_df: int = 2
    sublinear_tf: bool = True
    boost: float = 1.25
    resolution: float = 1.0
    min_posts: int | None = None


@dataclass(frozen=True, kw_only=True)
class OnlineState:
    """Never modified in place, so an update that fails leaves the earlier state intact.

    Attributes:
        statistics: the stream and its clusters.
        outlier_counts: (M, V), the latest counted posts in no cluster, which may yet start one.
        outlier_rows: (M,), their rows in `statistics.log`.
        timelines: (T, K), the counted posts of each cluster in each window. It repeats what the
            log holds, so that an update need not read the log.
    """

    statistics: StreamStatistics
    outlier_counts: sparse.csr_array = field(default_factory=build_empty_matrix)
    outlier_rows: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    timelines: sparse.csr_array = field(default_factory=build_empty_matrix)

    def compute_spans(self) -> np.ndarray:
        """Return (K, 2): each cluster's span in days, from its first window through its last."""
        window = self.statistics.window
        bounds = get_period_start(self.statistics.totals.index.to_numpy()[:, None] + [0, 1], window)
        spans = np.repeat(convert_to_days(bounds, window), np.diff(self.timelines.indptr), axis=0)
        return merge_spans(spans, self.timelines.indices, self.statistics.cluster_count)


def find_active_clusters(spans: np.ndarray, days: np.ndarray) -> np.ndarray:
    """Return the rows of `spans` (K, 2) that are within `HORIZON` of any of sorted `days`."""
    first_inside = days.searchsorted(spans[:, 0] - constants.HORIZON)
    first_beyond = days.searchsorted(spans[:, 1] + constants.HORIZON, "right")
    return np.flatnonzero(first_beyond > first_inside)


def count_timelines(
    statistics: StreamStatistics, log_rows: np.ndarray | slice = slice(None)
) -> sparse.csr_array:
    """Return the `timelines` (T, K) of the posts at `log_rows`."""
    labels = statistics.log["counted_in"].to_numpy()[log_rows]
    times = statistics.log["time"].to_numpy()[log_rows][labels >= 0]
    windows = Clock.from_totals(statistics.totals, statistics.window).find_windows(times)
    cells = windows.astype(np.int32), labels[labels >= 0]
    shape = len(statistics.totals), statistics.cluster_count
    return sparse.csr_array((np.ones(len(times), np.float32), cells), shape)


def count_posts(state: OnlineState, counts: sparse.csr_array, times: np.ndarray) -> OnlineState:
    """Add posts to the stream's counts of words and windows."""
    statistics = state.statistics
    counts = counts.sign()
    periods = get_period_index(times, statistics.window)
    totals = pd.concat([statistics.totals, pd.Series(1, periods)]).groupby(level=0).sum()
    all_periods = totals.index.to_numpy()

    def insert_windows(table: sparse.csr_array, column_count: int) -> sparse.csr_array:
        earlier_windows = statistics.totals.index.to_numpy().searchsorted(all_periods)
        indptr = pad_rows(table.indptr, len(statistics.totals) + 1)[np.append(earlier_windows, -1)]
        return sparse.csr_array((table.data, table.indices, indptr), (len(totals), column_count))

    added = sum_rows_by_label(counts, all_periods.searchsorted(periods), len(totals))
    frequency = pad_rows(statistics.document_frequency, counts.shape[1])
    counted = replace(
        statistics,
        document_frequency=frequency + compute_document_frequency(counts),
        totals=totals,
        window_counts=_add_counts(insert_windows(statistics.window_counts, counts.shape[1]), added),
    )
    timelines = insert_windows(state.timelines, statistics.cluster_count)
    return replace(state, statistics=counted, timelines=timelines)


def add_to_clusters(
    state: OnlineState, counts: sparse.csr_array, log_rows: np.ndarray, cluster_ids: np.ndarray
) -> OnlineState:
    """Count the posts at `log_rows` in their clusters, and clear `is_event` of those."""
    statistics = state.statistics
    counted_in = statistics.log["counted_in"].to_numpy(copy=True)
    counted_in[log_rows] = cluster_ids
    added_counts = sum_rows_by_label(counts.sign(), cluster_ids, statistics.cluster_count)
    is_event = pad_rows(statistics.is_event, statistics.cluster_count)
    is_event[cluster_ids[cluster_ids >= 0]] = False
    statistics = replace(
        statistics,
        log=statistics.log.assign(counted_in=counted_in),
        word_counts=_add_counts(statistics.word_counts, added_counts),
        is_event=is_event,
    )
    timelines = _add_counts(state.timelines, count_timelines(statistics, log_rows))
    return replace(state, statistics=statistics, timelines=timelines)


def schedule_tests(state: OnlineState, recent_ids: np.ndarray, labels: np.ndarray) -> OnlineState:
    """Mark for a significance test the clusters `recent_ids`, and those that have grown enough.

    `labels` are the clusters of the posts that were just counted. A cluster has grown enough when
    its size passes a power of `RETEST_GROWTH`, so a post costs the same in a cluster of any size.
    """
    statistics = state.statistics
    sizes = state.timelines.sum(axis=0)
    earlier_sizes = sizes - np.bincount(labels + 1, minlength=len(sizes) + 1)[1:]
    steps = np.log1p([earlier_sizes, sizes]) // np.log(constants.RETEST_GROWTH)
    expected_counts = pad_rows(statistics.expected_counts, statistics.cluster_count, np.nan)
    expected_counts[steps[1] > steps[0]] = np.nan
    expected_counts[recent_ids] = np.nan
    return replace(state, statistics=replace(statistics, expected_counts=expected_counts))


def _add_counts(earlier: sparse.csr_array, added: sparse.csr_array) -> sparse.csr_array:
    """Return the sum in the shape of `added`, which may have more rows and columns."""
    return pad_matrix(earlier, added.shape) + added.tocsc().tocsr()  # the fastest way to sort
