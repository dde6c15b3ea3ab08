"""What is kept of a stream and its clusters. Every result table is computed from this."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from streamlab.kernels.matrices import sum_rows_by_label
from streamlab.stream import hash_posts


def build_post_log(
    keys: pd.DataFrame, is_near_duplicate: np.ndarray | bool = False, **labels: np.ndarray
) -> pd.DataFrame:
    """Return rows of `StreamStatistics.log` from `hash_posts` rows. Missing `labels` are -1."""
    columns = {name: values.to_numpy() for name, values in keys.items()}
    for name in ("cluster", "story", "counted_in"):
        columns[name] = np.full(len(keys), labels.get(name, -1), np.int32)
    return pd.DataFrame(columns | {"is_near_duplicate": np.full(len(keys), is_near_duplicate)})


def build_scored_texts(texts: np.ndarray | list, scores: np.ndarray | list) -> pd.DataFrame:
    """Return a table of text and score, such as the best example or name of each cluster."""
    return pd.DataFrame({"text": pd.Series(texts, dtype=object), "score": np.array(scores, float)})


def build_empty_matrix() -> sparse.csr_array:
    """Return counts with no rows and no columns."""
    return sparse.csr_array((0, 0), dtype=np.float32)


def _build_empty_log() -> pd.DataFrame:
    return build_post_log(hash_posts(pd.DataFrame({"time": np.zeros(0, "datetime64[us]")})))


@dataclass(frozen=True, kw_only=True)
class StreamStatistics:
    """K clusters in S stories, over V words. Ids are row numbers, and are never reused.

    Counts of words and windows cover only the counted posts: those that have a word and that the
    subsampling of near-duplicates retains.

    Attributes:
        window: the name of the period in which time is counted.
        log: one row per post, in order of arrival. It has the columns of `hash_posts`, the
            `cluster` and `story` that the post was given, `counted_in`, the cluster whose
            `word_counts` include it, and `is_near_duplicate`.
        document_frequency: (V,), the posts that have each word.
        totals: the posts of each period index, ascending.
        window_counts: (T, V), the posts that have each word, in each window of `totals`.
        word_counts: (K, V), each cluster's posts that have each word.
        stories: (K,), each cluster's story.
        expected_counts: (K,), from each cluster's latest significance test; NaN if one is due.
        is_event: (K,), whether the cluster was significant at any time since it last gained a post.
        examples, names, story_names: K, K and S rows of `build_scored_texts`.
    """

    window: str
    log: pd.DataFrame = field(default_factory=_build_empty_log)
    document_frequency: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    totals: pd.Series = field(default_factory=lambda: pd.Series([], pd.Index([], int), int))
    window_counts: sparse.csr_array = field(default_factory=build_empty_matrix)
    word_counts: sparse.csr_array = field(default_factory=build_empty_matrix)
    stories: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    expected_counts: np.ndarray = field(default_factory=lambda: np.zeros(0))
    is_event: np.ndarray = field(default_factory=lambda: np.zeros(0, bool))
    examples: pd.DataFrame = field(default_factory=lambda: build_scored_texts([], []))
    names: pd.DataFrame = field(default_factory=lambda: build_scored_texts([], []))
    story_names: pd.DataFrame = field(default_factory=lambda: build_scored_texts([], []))

    @property
    def cluster_count(self) -> int:
        """K."""
        return len(self.stories)

    @property
    def story_count(self) -> int:
        """S."""
        return int(self.stories.max(initial=-1)) + 1

    def compute_idf(self) -> np.ndarray:
        """Return (V,): ln((N + 1) / document frequency), with a frequency of at least 2."""
        return np.log((self.totals.sum() + 1) / np.maximum(self.document_frequency, 2))

    def sum_story_word_counts(self) -> sparse.csr_array:
        """Return (S, V): `word_counts` summed within each story."""
        return sum_rows_by_label(self.word_counts, self.stories, self.story_count)

    def index_counted_posts(self, cluster_ids: np.ndarray) -> np.ndarray:
        """Return, per row of `log`, the index in `cluster_ids` of its `counted_in`, or -1."""
        indices = np.full(self.cluster_count + 1, -1)
        indices[cluster_ids] = np.arange(len(cluster_ids))
        return indices[self.log["counted_in"].to_numpy()]
