"""Whether a cluster is an event: a temporal scan statistic on its words, counted by author.

The null hypothesis is that words are independent of time, as after permuting the timestamps.
"""

from copy import replace
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import betainc, rel_entr

from streamlab.events import constants
from streamlab.events.statistics import StreamStatistics
from streamlab.kernels.matrices import get_row_indices, pad_rows, select_entries
from streamlab.kernels.sums import sum_column_ranges
from streamlab.stream import hash_strings
from streamlab.stream.periods import get_period_index

SCAN_FRACTIONS = (1.0, 0.9, 0.75, 0.5, 0.3, 0.2)  # of a cluster's posts, in the intervals scanned


def compute_log_likelihood_ratio(
    interval_count: ArrayLike, total_count: ArrayLike, null_rate: ArrayLike
) -> np.ndarray:
    """Return the one-sided binomial log-likelihood ratio S, in nats.

    For K ~ Binomial(`total_count`, `null_rate`), P(K >= `interval_count`) <= exp(-S) (Chernoff).
    """
    rate = np.clip(np.divide(interval_count, total_count), null_rate, 1)
    divergence = rel_entr(rate, null_rate) + rel_entr(1 - rate, np.subtract(1, null_rate))
    return total_count * divergence


def compute_binomial_tail(count: ArrayLike, total_count: ArrayLike, rate: ArrayLike) -> np.ndarray:
    """Return P(K >= `count`) for K ~ Binomial(`total_count`, `rate`). Counts may be fractional."""
    return betainc(count, np.subtract(total_count, count) + 1, rate)


def index_authors(user_hashes: np.ndarray) -> np.ndarray:
    """Return an author index per post, or -1 for a post with no user."""
    authors, _ = pd.factorize(user_hashes)
    authors[user_hashes == hash_strings([""])[0]] = -1
    return authors


def count_posts_by_author(
    labels: np.ndarray, authors: np.ndarray, cluster_count: int
) -> sparse.csr_array:
    """Return (`cluster_count`, authors): post counts, without the posts with -1 in either array."""
    is_known = (labels >= 0) & (authors >= 0)
    cells = (labels[is_known], authors[is_known])
    shape = (cluster_count, authors.max(initial=0) + 1)
    return sparse.csr_array((np.ones(is_known.sum()), cells), shape)


def compute_effective_sizes(
    labels: np.ndarray, authors: np.ndarray, cluster_count: int
) -> np.ndarray:
    """Return (`cluster_count`,): how many of each cluster's posts are independent evidence.

    An author with a share s of the stream's posts, in a cluster where all others have m posts,
    counts for at most max(1, m s / (1 - s)) posts: what the others' activity predicts. So each
    person in a crowd counts once, a cluster by one account counts as one post, and the only
    author of a stream counts in full. `labels` and `authors` (N,) cover the whole stream.
    """
    sizes = np.bincount(labels + 1, minlength=cluster_count + 1)[1:]
    counts = count_posts_by_author(labels, authors, cluster_count)
    clusters = get_row_indices(counts)
    author_totals = np.bincount(authors + 1)[1:][counts.indices]
    other_totals = len(authors) - author_totals
    predicted = (sizes[clusters] - counts.data) * author_totals / np.maximum(other_totals, 1)
    excess = (counts.data - np.maximum(predicted, 1)).clip(0) * (other_totals > 0)
    return sizes - np.bincount(clusters, excess, cluster_count)


@dataclass(frozen=True, kw_only=True)
class Scan:
    """M pairs of a cluster and one of its words, each with an interval that the cluster fills."""

    clusters: np.ndarray  # (M,)
    words: np.ndarray  # (M,)
    first_windows: np.ndarray  # (M,): an index into `StreamStatistics.totals`
    last_windows: np.ndarray  # (M,), inclusive
    null_rates: np.ndarray  # (M,): the interval's share of the stream
    own_counts: np.ndarray  # (M,): the cluster's posts with the word, at any time
    own_inside_counts: np.ndarray  # (M,): those in the interval, in proportion to its posts there
    other_counts: np.ndarray  # (M,): other posts with the word, at any time
    effective_fractions: np.ndarray  # (M,): the cluster's effective size over its size

    def select_pairs(self, mask: np.ndarray) -> Scan:
        """Return the pairs where `mask` (M,) holds."""
        return Scan(**{name: values[mask] for name, values in vars(self).items()})


def scan_clusters(
    statistics: StreamStatistics,
    word_counts: sparse.csr_array,
    labels: np.ndarray,
    is_handle: np.ndarray,
    min_word_share: float = 0.0,
) -> Scan:
    """Pair each cluster's words with the shortest intervals that hold `SCAN_FRACTIONS` of it.

    Pairs in which the cluster exceeds the null expectation by under one post are left out.

    Args:
        statistics: the stream.
        word_counts: (K, V), of clusters or of stories.
        labels: for each row of `statistics.log`, the row of `word_counts` that counts it, or -1.
        is_handle: (V,). An account's name shows how posts were collected, and is no evidence.
        min_word_share: the fraction of a cluster's posts that must have a word.
    """
    cluster_count = word_counts.shape[0]
    rows = np.flatnonzero(labels >= 0)
    sizes = np.bincount(labels[rows], minlength=cluster_count).clip(1)
    effective_sizes = compute_effective_sizes(
        np.where(statistics.log["is_near_duplicate"], -1, labels),
        index_authors(statistics.log["user_hash"].to_numpy()),
        cluster_count,
    )
    effective_fractions = effective_sizes / sizes
    min_counts = np.repeat(np.maximum(min_word_share * sizes, 2), np.diff(word_counts.indptr))
    tested = select_entries(word_counts, word_counts.data >= min_counts)
    tested = select_entries(tested, ~is_handle[tested.indices])
    clusters = get_row_indices(tested)
    words = tested.indices
    own_counts = tested.data.astype(float)

    post_counts = np.ceil(np.outer(SCAN_FRACTIONS, sizes)).astype(int)
    first_windows, last_windows, null_rates = _find_shortest_intervals(
        statistics, labels[rows], statistics.log["time"].to_numpy()[rows], post_counts
    )
    excess_rates = (post_counts / sizes - null_rates) * effective_fractions
    intervals, pairs = np.nonzero(own_counts * excess_rates[:, clusters] > 1)
    cells = (intervals, clusters[pairs])
    return Scan(
        clusters=clusters[pairs],
        words=words[pairs],
        first_windows=first_windows[cells],
        last_windows=last_windows[cells],
        null_rates=null_rates[cells],
        own_counts=own_counts[pairs],
        own_inside_counts=own_counts[pairs] * (post_counts / sizes)[cells],
        other_counts=statistics.document_frequency[words[pairs]] - own_counts[pairs],
        effective_fractions=effective_fractions[clusters[pairs]],
    )


def _find_shortest_intervals(
    statistics: StreamStatistics, labels: np.ndarray, times: np.ndarray, post_counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the first window, last window and share of the stream of each interval.

    The interval for `post_counts[j, c]` holds that many posts of cluster c, and the least share of
    the stream. No share is below that of a mean window.
    """
    totals = statistics.totals
    window_count = max(len(totals), 1)
    cumulative_shares = np.r_[0, totals.cumsum()] / max(totals.sum(), 1)
    periods = get_period_index(times, statistics.window)
    keys = labels.astype(np.int64) * window_count
    keys += totals.index.to_numpy().searchsorted(periods)
    clusters, windows = np.divmod(np.sort(keys), window_count)
    cluster_ends = np.cumsum(np.bincount(clusters))[clusters]
    first_windows = np.zeros(post_counts.shape, int)
    last_windows = np.zeros(post_counts.shape, int)
    shares = np.ones(post_counts.shape)
    for interval, counts in enumerate(post_counts):
        lasts = np.arange(len(clusters)) + counts[clusters] - 1
        firsts = np.flatnonzero(lasts < cluster_ends)
        lengths = cumulative_shares[windows[lasts[firsts]] + 1] - cumulative_shares[windows[firsts]]
        np.minimum.at(shares[interval], clusters[firsts], lengths)
        firsts = firsts[lengths == shares[interval, clusters[firsts]]]
        first_windows[interval, clusters[firsts]] = windows[firsts]
        last_windows[interval, clusters[firsts]] = windows[lasts[firsts]]
    return first_windows, last_windows, shares.clip(1 / window_count, 1)


def compute_strengths(scan: Scan, cluster_count: int) -> np.ndarray:
    """Return (`cluster_count`,): the largest log-likelihood ratio of any pair, in nats.

    A word's uses outside the cluster count as evenly spread, so this is the cluster's own share of
    the concentration.
    """
    hits = scan.effective_fractions * scan.own_inside_counts + scan.null_rates * scan.other_counts
    totals = scan.effective_fractions * scan.own_counts + scan.other_counts
    strengths = np.zeros(cluster_count)
    np.maximum.at(
        strengths, scan.clusters, compute_log_likelihood_ratio(hits, totals, scan.null_rates)
    )
    return strengths


def compute_expected_counts(
    statistics: StreamStatistics, scan: Scan, cluster_count: int
) -> np.ndarray:
    """Return (`cluster_count`,): each cluster's least p-value times the number of such tests.

    The p-value counts all uses of the word in the interval, whatever their cluster, so no choice
    of posts can lower it. It is credited to a cluster that holds `MIN_BURST_SHARE` of those uses.
    """
    # A credited pair has at most `max_hits`. Below the null expectation, that is no burst.
    max_hits = scan.own_inside_counts / max(constants.MIN_BURST_SHARE, 1e-9)
    scan = scan.select_pairs(max_hits > scan.null_rates * (scan.own_counts + scan.other_counts))
    hits = sum_column_ranges(
        statistics.window_counts, scan.words, scan.first_windows, scan.last_windows + 1
    )
    misses = scan.own_counts + scan.other_counts - hits
    is_credited = (scan.own_inside_counts >= constants.MIN_BURST_SHARE * hits) & (hits > 0)
    hits = (hits * scan.effective_fractions)[is_credited]
    totals = hits + misses[is_credited]
    rates = scan.null_rates[is_credited]

    # Only words with as many uses could have as many hits (Tarone), and sliding the interval
    # multiplies a p-value by about hits / rate.
    frequencies = np.sort(statistics.document_frequency)
    word_counts = len(frequencies) - frequencies.searchsorted(hits)
    test_counts = word_counts * np.maximum(hits, 1) / rates
    expected_counts = np.full(cluster_count, np.inf)
    p_values = compute_binomial_tail(hits, totals, rates)
    np.minimum.at(expected_counts, scan.clusters[is_credited], p_values * test_counts)
    return expected_counts


def select_discoveries(expected_counts: np.ndarray) -> np.ndarray:
    """Return the mask of the Benjamini-Hochberg procedure at `FALSE_DISCOVERY_RATE`.

    `expected_counts` are p-values times the number of tests. The r smallest are discoveries, for
    the largest r at which the r-th is at most r times the rate.
    """
    ordered = np.sort(expected_counts)
    limits = constants.FALSE_DISCOVERY_RATE * np.arange(1, len(ordered) + 1)
    return expected_counts <= ordered[ordered <= limits].max(initial=-1)


def update_significance(statistics: StreamStatistics, is_handle: np.ndarray) -> StreamStatistics:
    """Test the clusters that are due, and mark the discoveries among all as events."""
    expected_counts = pad_rows(statistics.expected_counts, statistics.cluster_count, np.nan)
    cluster_ids = np.flatnonzero(np.isnan(expected_counts))
    labels = statistics.index_counted_posts(cluster_ids)
    scan = scan_clusters(
        statistics, statistics.word_counts[cluster_ids], labels, is_handle, constants.MIN_WORD_SHARE
    )
    expected_counts[cluster_ids] = compute_expected_counts(statistics, scan, len(cluster_ids))
    is_event = pad_rows(statistics.is_event, statistics.cluster_count)
    is_event |= select_discoveries(expected_counts)
    return replace(statistics, expected_counts=expected_counts, is_event=is_event)
