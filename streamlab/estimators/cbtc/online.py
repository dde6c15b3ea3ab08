"""`algorithm="online"`: as many clusters as the stream holds, updated batch by batch."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import sparse

from streamlab.checks import check_integer
from streamlab.estimators.cbtc.posts import EncodedPosts
from streamlab.estimators.cbtc.results import FitResult
from streamlab.events import constants
from streamlab.events.batch_features import build_empty_bursts
from streamlab.events.descriptions import find_handles
from streamlab.events.online import Batch, predict_clusters, update_state
from streamlab.events.preprocessing import compute_content_keys
from streamlab.events.state import OnlineParameters, OnlineState
from streamlab.events.statistics import StreamStatistics
from streamlab.events.timing import choose_event_window
from streamlab.kernels.sorting import argsort_with_ties
from streamlab.kernels.threads import run_in_threads
from streamlab.progress import make_progress_bar
from streamlab.stream import find_duplicate_posts, hash_posts


@dataclass(frozen=True, kw_only=True)
class OnlineClusterer(OnlineParameters):
    """Clusters posts by words, bursts and time. The fields are parameters of `CBTC`."""

    def __post_init__(self) -> None:
        check_integer("min_df", self.min_df, 1)
        if self.min_posts is not None:
            check_integer("min_posts", self.min_posts, 2)
        for name in ("boost", "resolution"):
            if not 0 <= getattr(self, name) < np.inf:
                raise ValueError(f"{name} must be 0 or more, not {getattr(self, name)}.")

    def fit(
        self,
        posts: EncodedPosts,
        window: str | None,
        *,
        is_partial: bool = False,
        progress: bool = False,
    ) -> FitResult[OnlineState]:
        """Cluster a first batch. `is_partial` means that more batches are expected."""
        window = window or choose_event_window(posts.times, is_partial)
        return self.update(
            OnlineState(statistics=StreamStatistics(window=window)), posts, progress=progress
        )

    def update(
        self,
        state: OnlineState,
        posts: EncodedPosts,
        given_labels: np.ndarray | None = None,
        *,
        progress: bool = False,
    ) -> FitResult[OnlineState]:
        """Add a batch to `state`, which is not modified. `given_labels` (N,) replace clustering.

        A post of an earlier batch gets its earlier labels, and is not counted again.
        """
        keys, content_keys = run_in_threads(
            partial(hash_posts, posts.table), partial(compute_content_keys, posts.counts)
        )
        log_rows = _find_earlier_rows(keys, state.statistics.log)
        is_new = log_rows < 0
        is_handle = np.zeros(posts.counts.shape[1], bool)
        is_handle[posts.word_indices] = find_handles(posts.corpus.vocabulary)
        # The order depends on the posts alone, and not on the order of the rows.
        hashes = keys["text_hash"].to_numpy(), keys["user_hash"].to_numpy()
        order = argsort_with_ties(posts.times.view(np.int64), content_keys, *hashes)
        order = order[is_new[order]]
        log_rows[order] = len(state.statistics.log) + np.arange(len(order))

        similarities = np.zeros(len(keys))
        burst_tables = [build_empty_bursts()]
        starts = range(0, len(order), constants.CHUNK_SIZE)
        for start in make_progress_bar(starts, progress and len(starts) > 1, unit="chunk"):
            rows = order[start : start + constants.CHUNK_SIZE]
            batch = Batch(
                counts=posts.counts[rows],
                keys=keys.iloc[rows],
                is_handle=is_handle,
                given_labels=None if given_labels is None else given_labels[rows],
            )
            result = update_state(state, batch, self)
            state = result.state
            similarities[rows] = result.similarities
            burst_tables.append(result.bursts)
        bursts = pd.concat(burst_tables).drop_duplicates(["term", "start"], keep="last")
        log = state.statistics.log
        return FitResult(
            state=state,
            labels=log["cluster"].to_numpy()[log_rows].astype(np.int64),
            story_labels=log["story"].to_numpy()[log_rows].astype(np.int64),
            is_new=is_new,
            similarities=similarities,
            bursts=bursts.drop(columns="rate"),
            window=state.statistics.window,
        )

    def rebuild(
        self, state: OnlineState, posts: EncodedPosts, labels: np.ndarray
    ) -> FitResult[OnlineState]:
        """Count `posts` under `labels` afresh. Of `state`, only the window and the ids remain."""
        earlier = state.statistics
        statistics = StreamStatistics(
            window=earlier.window,
            word_counts=sparse.csr_array((earlier.cluster_count, 0), dtype=np.float32),
            stories=earlier.stories,
        )
        return self.update(OnlineState(statistics=statistics), posts, labels)

    def predict(self, state: OnlineState, posts: EncodedPosts) -> np.ndarray:
        """Return each post's cluster, or -1 if it matches none."""
        return predict_clusters(state, posts.counts, posts.times, self)


def _find_earlier_rows(keys: pd.DataFrame, log: pd.DataFrame) -> np.ndarray:
    """Return the row of `log` that each row of `keys` duplicates, or -1."""
    log_rows = np.full(len(keys), -1)
    if log.empty or keys.empty:
        return log_rows
    keys = keys.assign(time=keys["time"].dt.floor("s"))
    is_candidate = log["time"].between(keys["time"].min(), keys["time"].max() + pd.Timedelta("1s"))
    if len(ids := keys["id_hash"][keys["id_hash"] != 0]):
        is_candidate |= log["id_hash"].isin(ids)
    if not is_candidate.any():
        return log_rows
    candidates = log[is_candidate]
    duplicates = keys[find_duplicate_posts(keys, candidates)]
    candidates = candidates.assign(time=candidates["time"].dt.floor("s"), row=candidates.index)
    # A duplicate agrees with its original in one of these sets. The later ones are more exact.
    for columns in (
        ["id_hash", "time"],
        ["id_hash", "text_hash"],
        ["user_hash", "time", "text_hash"],
    ):
        matches = duplicates[columns].reset_index().merge(candidates.drop_duplicates(columns))
        log_rows[matches["index"]] = matches["row"]
    return log_rows
