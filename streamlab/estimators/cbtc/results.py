"""The results of a fitted CBTC: its events and stories, their timelines and their typical posts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from streamlab.cbtc.representations import compute_document_frequency
from streamlab.checks import check_fitted, check_integer
from streamlab.estimators.cbtc.descriptions import update_descriptions
from streamlab.estimators.cbtc.posts import EncodedPosts, PostEncoder, add_result_columns
from streamlab.events import tables
from streamlab.events.descriptions import find_handles, find_typical_posts
from streamlab.events.significance import update_significance
from streamlab.events.statistics import StreamStatistics, build_post_log
from streamlab.events.timing import get_window_length
from streamlab.kernels.matrices import sum_rows_by_label
from streamlab.kernels.threads import run_in_threads, use_threads
from streamlab.stream import as_utc, hash_posts
from streamlab.stream.periods import get_period_index, get_period_start

WEEK = np.timedelta64(7, "D")


@dataclass(frozen=True, kw_only=True)
class FitResult[State]:
    """What each of CBTC's three clusterers returns for a batch of N posts."""

    state: State  # what the clusterer's `predict` needs
    labels: np.ndarray  # (N,), -1 for no cluster
    similarities: np.ndarray  # (N,)
    bursts: pd.DataFrame  # term (a column of the counts), start and end (period indices), weight
    window: str
    story_labels: np.ndarray | None = None  # (N,); None if each cluster is its own story
    is_new: np.ndarray | bool = True  # (N,), False for a post of an earlier batch
    uses_time: bool = True
    word_clusters: Sequence[np.ndarray] = ()  # columns of the counts


def compute_stream_statistics(posts: EncodedPosts, result: FitResult) -> StreamStatistics:
    """Return the counts of clusters that were found in this one batch, each its own story."""
    labels = result.labels
    cluster_count = labels.max() + 1
    periods = get_period_index(posts.times, result.window)
    nonempty_periods, windows = np.unique(periods[labels >= 0], return_inverse=True)
    counts = posts.counts.sign()
    return StreamStatistics(
        window=result.window,
        log=build_post_log(
            hash_posts(posts.table), cluster=labels, story=labels, counted_in=labels
        ),
        document_frequency=compute_document_frequency(posts.counts),
        totals=pd.Series(np.bincount(windows), nonempty_periods),
        window_counts=sum_rows_by_label(counts[labels >= 0], windows, len(nonempty_periods)),
        word_counts=sum_rows_by_label(counts, labels, cluster_count),
        stories=np.arange(cluster_count),
    )


class EventResults(BaseEstimator):
    """The tables derived from the stream's statistics and the latest batch, for any algorithm."""

    n_jobs: int
    window_: str
    _encoder: PostEncoder
    _statistics: StreamStatistics
    _event_table: pd.DataFrame | None
    _story_table: pd.DataFrame | None

    @property
    def n_clusters_(self) -> int:
        """The number of clusters that have a post."""
        check_fitted(self)
        return int(np.count_nonzero(np.bincount(self._statistics.log["cluster"] + 1)[1:]))

    @property
    def events_(self) -> pd.DataFrame:
        """One row per cluster. It is computed on first access, which keeps updates cheap."""
        check_fitted(self)
        if self._event_table is None:
            with use_threads(self.n_jobs):
                table = tables.build_event_table(self._statistics, self._get_vocabulary())
            typical = [self._typical_index.get(cluster, []) for cluster in table.index]
            table.insert(6, "typical", pd.Series(typical, table.index, object))
            self._event_table = table
        return self._event_table

    @property
    def stories_(self) -> pd.DataFrame:
        """One row per story: story, name, events, posts, authors, start, peak, end, strength."""
        check_fitted(self)
        if self._story_table is None:
            self._story_table = tables.build_story_table(self._statistics, self._get_vocabulary())
        return self._story_table

    def new_events(self, since: Any = None, until: Any = None) -> pd.DataFrame:
        """Return the events that start, or flare up again, in [`since`, `until`), strongest first.

        `until` defaults to the stream's end, ignoring a few posts that are dated far ahead.
        `since` defaults to one week or one window before `until`, whichever is longer.
        """
        table = self.events_
        if table.empty or self._statistics.totals.empty:
            return table[:0]
        span = max(WEEK, get_window_length(self.window_))
        if until is None:
            until = tables.find_stream_end(self._statistics, span)
        until = as_utc(until).to_datetime64()
        if since is None:
            period = get_period_index([until - np.timedelta64(1, "us")], self.window_)[0]
            window_length = np.diff(get_period_start([period, period + 1], self.window_))[0]
            since = until - max(WEEK, window_length)
        since = as_utc(since).to_datetime64()
        is_new = table["start"].between(since, until, inclusive="left")
        is_new |= table.index.isin(tables.find_flaring_clusters(self._statistics, since, until))
        table = table[is_new & (table["kind"] == "event")]
        return table.sort_values("strength", ascending=False, kind="stable")

    def search_events(self, query: str) -> pd.DataFrame:
        """Return the rows of `events_` whose posts use every word of `query`, best first.

        Words match in any letter case, and stop words are ignored. The rank is by m x m / n, where
        m of a cluster's n posts have the query's rarest word there: many matches, and a high share.
        """
        table = self.events_
        word_counts = self._statistics.word_counts
        words = self._encoder.tokenize_texts(pd.Series([query], dtype="str")).vocabulary
        columns = np.array([self._encoder.index_by_word.get(word, -1) for word in words], int)
        if not len(columns) or not ((columns >= 0) & (columns < word_counts.shape[1])).all():
            return table[:0]
        match_counts = word_counts[:, columns].toarray().min(axis=1)[table.index]
        scores = match_counts**2 / table["posts"].to_numpy()
        return table.iloc[np.argsort(-scores, kind="stable")[: np.count_nonzero(scores)]]

    def timeline(self) -> pd.DataFrame:
        """Return cluster, time, posts: each cluster's post count in each window that has any."""
        check_fitted(self)
        log = self._statistics.log.query("cluster >= 0")
        times = get_period_start(get_period_index(log["time"], self.window_), self.window_)
        table = pd.DataFrame({"cluster": log["cluster"].to_numpy(np.int64), "time": times})
        return table.groupby(["cluster", "time"]).size().reset_index(name="posts")

    def typical_posts(self, cluster: int, n: int = 5) -> pd.DataFrame:
        """Return the `n` most representative rows of `posts_`, without near-duplicates."""
        check_fitted(self)
        check_integer("cluster", cluster, 0, self._statistics.cluster_count - 1)
        posts = self.posts_[self.labels_ == cluster]
        typical, _ = find_typical_posts(posts, self._encoder.tokenize_texts(posts["text"]), n)
        return posts.iloc[typical.get(cluster, [])]

    def _get_vocabulary(self) -> np.ndarray:
        return self._encoder.get_vocabulary(len(self._statistics.document_frequency))

    def _store_results(
        self,
        posts: EncodedPosts,
        result: FitResult,
        statistics: StreamStatistics,
        encoder: PostEncoder,
    ) -> None:
        """Set the fitted attributes. All computation comes first, so a failure changes nothing."""
        story_labels = result.labels if result.story_labels is None else result.story_labels
        table = add_result_columns(
            posts.table, cluster=result.labels, similarity=result.similarities, story=story_labels
        )
        has_new_posts = len(table) and np.any(result.is_new)
        is_handle = find_handles(encoder.get_vocabulary(len(statistics.document_frequency)))
        (typical, exemplar_scores), statistics = run_in_threads(
            lambda: find_typical_posts(table, posts.corpus),
            lambda: update_significance(statistics, is_handle) if has_new_posts else statistics,
        )
        if has_new_posts:
            new_posts = table.filter(["time", "text", "user", "similarity"]).assign(
                cluster=np.where(result.is_new, result.labels, -1),
                story=np.where(result.is_new, story_labels, -1),
                exemplar_score=exemplar_scores,
            )
            statistics = update_descriptions(statistics, posts, new_posts, is_handle)
        bursts = result.bursts.assign(
            term=posts.get_words(result.bursts["term"]),
            start=get_period_start(result.bursts["start"], result.window),
            end=get_period_start(result.bursts["end"], result.window),
        )
        index = table.index.to_numpy()
        self._typical_index = {cluster: index[rows].tolist() for cluster, rows in typical.items()}
        self._event_table = None
        self._story_table = None
        self._statistics = statistics
        self._encoder = encoder
        self.window_ = result.window
        self.posts_ = table
        self.labels_ = table["cluster"].to_numpy(copy=True)
        self.story_labels_ = table["story"].to_numpy(copy=True)
        self.bursts_ = bursts.reset_index(drop=True)
        self.cohesion_ = float(table["similarity"].sum())
        self.languages_ = encoder.stop_list.languages
        self.uses_time_ = result.uses_time
        self.term_groups_ = [list(posts.get_words(words)) for words in result.word_clusters]
