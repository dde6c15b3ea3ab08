"""The tables of events and stories, computed from `StreamStatistics`."""

import numpy as np
import pandas as pd

from streamlab.events import constants
from streamlab.events.descriptions import find_handles, score_words
from streamlab.events.features import merge_spans
from streamlab.events.significance import (
    compute_binomial_tail,
    compute_strengths,
    count_posts_by_author,
    index_authors,
    scan_clusters,
)
from streamlab.events.statistics import StreamStatistics
from streamlab.events.timing import convert_to_days
from streamlab.kernels.sorting import argsort_by_label, select_top_entries
from streamlab.kernels.threads import run_in_threads
from streamlab.stream.periods import get_period_index, get_period_start

TERM_COUNT = 8
TAIL_FRACTION = 0.05  # of a cluster's posts lie before its start, and as many after its end
MIN_END_ACTIVITY = 0.05  # the stream's last span has at least this of the median span's posts
MIN_FLARE_RATIO = 2.0  # of a cluster's share of the posts in a span, to its share before


def build_event_table(statistics: StreamStatistics, vocabulary: np.ndarray) -> pd.DataFrame:
    """Return one row per cluster that has a post, indexed by its id."""
    is_handle = find_handles(vocabulary)
    word_counts = statistics.word_counts
    labels = statistics.log["counted_in"].to_numpy()
    scan, word_scores, summary = run_in_threads(
        lambda: scan_clusters(statistics, word_counts, labels, is_handle),
        lambda: score_words(statistics, word_counts, is_handle),
        lambda: _summarize_posts(statistics, "cluster"),
    )
    top_words, _ = select_top_entries(word_scores, TERM_COUNT)
    terms = [vocabulary[words[words >= 0]].tolist() for words in top_words]
    descriptions = pd.DataFrame(
        {
            "terms": pd.Series(terms, dtype=object),
            "example": statistics.examples["text"].astype("str"),
            "kind": pd.Series(np.where(statistics.is_event, "event", "theme"), dtype="str"),
            "strength": compute_strengths(scan, statistics.cluster_count),
            "story": statistics.stories,
            "name": statistics.names["text"].astype("str"),
        }
    )
    table = summary.join(descriptions)
    return table[[*table.columns.drop("authors"), "authors"]]


def build_story_table(statistics: StreamStatistics, vocabulary: np.ndarray) -> pd.DataFrame:
    """Return one row per story that has a post, indexed by its id."""
    table = _summarize_posts(statistics, "story")
    cluster_labels = statistics.log["cluster"].to_numpy()
    cluster_ids = np.flatnonzero(np.bincount(cluster_labels + 1)[1:])
    stories = statistics.stories[cluster_ids]
    # A story of one cluster has that cluster's name.
    names = statistics.story_names["text"].to_numpy(copy=True)
    is_unnamed = names[stories] == ""
    names[stories[is_unnamed]] = statistics.names["text"].to_numpy()[cluster_ids[is_unnamed]]
    scan = scan_clusters(
        statistics,
        statistics.sum_story_word_counts(),
        np.append(statistics.stories, -1)[statistics.log["counted_in"].to_numpy()],
        find_handles(vocabulary),
    )
    event_counts = np.bincount(stories, minlength=statistics.story_count)
    table.insert(1, "name", pd.Series(names, dtype="str"))
    table.insert(2, "events", pd.Series(event_counts))
    return table.assign(strength=compute_strengths(scan, statistics.story_count)[table.index])


def _summarize_posts(statistics: StreamStatistics, level: str) -> pd.DataFrame:
    """Return id, posts, authors, start, peak and end, by the log's "cluster" or "story" column."""
    log = statistics.log
    labels = log[level].to_numpy(np.int64)
    times = log["time"].to_numpy()
    order = argsort_by_label(labels, tie_order=np.argsort(times, kind="stable"))
    order = order[np.count_nonzero(labels < 0) :]
    times = times[order]
    ids, firsts, rows, sizes = np.unique(labels[order], True, True, True)
    tail_sizes = (TAIL_FRACTION * sizes).astype(int)
    starts = firsts + tail_sizes
    ends = firsts + sizes - 1 - tail_sizes

    # The peak is the median post of the busiest window between the start and the end.
    indices = np.arange(len(times))
    middle = indices[(indices >= starts[rows]) & (indices <= ends[rows])]
    periods = get_period_index(times[middle], statistics.window)
    is_run_start = np.diff(rows[middle], prepend=-1) != 0
    run_starts = np.flatnonzero(is_run_start | (np.diff(periods, prepend=0) != 0))
    run_sizes = np.diff(run_starts, append=len(middle))
    run_rows = rows[middle[run_starts]]
    busiest = np.lexsort((-run_sizes, run_rows))[run_rows.searchsorted(np.arange(len(ids)))]
    peaks = middle[run_starts[busiest] + (run_sizes[busiest] - 1) // 2]

    authors = index_authors(log["user_hash"].to_numpy())
    author_counts = count_posts_by_author(labels, authors, labels.max(initial=-1) + 1)
    columns = {
        level: ids,
        "posts": sizes,
        "authors": np.diff(author_counts.indptr)[ids].astype(np.int64),
        "start": times[starts],
        "peak": times[peaks],
        "end": times[ends],
    }
    return pd.DataFrame(columns, index=ids)


def find_stream_end(statistics: StreamStatistics, span: np.timedelta64) -> np.datetime64:
    """Return the end of the last window that closes a `span` with a usual number of posts.

    A few posts that are dated far ahead then do not move the end.
    """
    totals = statistics.totals
    ends = get_period_start(totals.index + 1, statistics.window)
    cumulative_counts = np.r_[0, totals.cumsum()]
    span_counts = cumulative_counts[1:] - cumulative_counts[ends.searchsorted(ends - span, "right")]
    is_active = span_counts > max(MIN_END_ACTIVITY * np.median(span_counts), 1)
    return ends[is_active][-1] if is_active.any() else ends[-1]


def find_flaring_clusters(
    statistics: StreamStatistics, since: np.datetime64, until: np.datetime64
) -> np.ndarray:
    """Return the ids of older clusters whose share of the posts jumps in [`since`, `until`).

    The null hypothesis is that it is at most `MIN_FLARE_RATIO` times the cluster's share of the
    `HORIZON` before, or of as much of that as followed its first post.
    """
    log = statistics.log[statistics.log["time"] < until]
    days = convert_to_days(log["time"].to_numpy(), statistics.window)
    since_day = convert_to_days(since, statistics.window)
    labels = log["counted_in"].to_numpy()
    cluster_count = statistics.cluster_count
    first_days = merge_spans(np.c_[days, days], labels, cluster_count)[:, 0]
    earliest_day = since_day - constants.HORIZON
    is_inside = days >= since_day
    is_before = ~is_inside & (days >= earliest_day)
    inside_counts = np.bincount(labels[is_inside] + 1, minlength=cluster_count + 1)[1:]
    before_counts = np.bincount(labels[is_before] + 1, minlength=cluster_count + 1)[1:]
    before_totals = is_before.sum() - np.sort(days[is_before]).searchsorted(first_days)
    ids = np.flatnonzero((inside_counts > 0) & (before_totals > 0))
    exposure = MIN_FLARE_RATIO * is_inside.sum()
    p_values = compute_binomial_tail(
        inside_counts[ids],
        (inside_counts + before_counts)[ids],
        exposure / (exposure + before_totals[ids]),
    )
    return ids[p_values < constants.FALSE_DISCOVERY_RATE]
