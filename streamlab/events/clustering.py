"""The two levels of the online algorithm: posts into clusters, and clusters into stories."""

from copy import replace
from dataclasses import dataclass

import numpy as np
import pandas as pd

from streamlab.events import constants
from streamlab.events.features import ClusterFeatures
from streamlab.events.linkage import find_neighbors, merge_clusters
from streamlab.events.mixture import PostVectors, assign_posts, seed_clusters


@dataclass(frozen=True, kw_only=True)
class MixtureData:
    """K known clusters, from earlier batches, and N posts, in one space of F features."""

    rows: ClusterFeatures  # the K clusters, then each post as a cluster of one
    posts: PostVectors
    story_feature_weights: np.ndarray  # (F,): replace `rows.feature_weights` for stories

    @property
    def known_count(self) -> int:
        """K."""
        return len(self.rows) - len(self.posts.lengths)

    def build_clusters(self, labels: np.ndarray) -> ClusterFeatures:
        """Return the clusters that post `labels` (N,) define. The known ones are 0 to K - 1."""
        return self.rows.sum_by_label(np.r_[: self.known_count, labels])


def cluster_posts(
    data: MixtureData, min_posts: int = 3, resolution: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Return each post's cluster or -1, and its cosine with that centroid.

    A single pass makes micro-clusters. Each round then merges clusters and reassigns the posts.
    """
    known_count = data.known_count
    labels = known_count + seed_clusters(data.posts, resolution)
    labels = drop_small_clusters(labels, 2, known_count)
    cosines = np.zeros(len(labels))
    for _ in range(constants.ROUND_COUNT):
        clusters = data.build_clusters(labels)
        if not len(clusters):
            break
        graph, _ = find_neighbors(clusters, known_count)
        threshold = resolution * constants.EVENT_THRESHOLD
        merged = merge_clusters(clusters, graph, threshold, np.arange(known_count))
        labels = drop_small_clusters(np.append(merged, -1)[labels], min_posts, known_count)
        labels, cosines = assign_posts(
            data.posts, data.build_clusters(labels), labels, constants.BACKGROUND_LOG_ODDS
        )
        labels = drop_small_clusters(labels, min_posts, known_count)
    return labels, cosines * (labels >= 0)


def find_stories(
    data: MixtureData, labels: np.ndarray, known_stories: np.ndarray, resolution: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """Return the story of each cluster, and that of each post (N,) whose label is -1.

    The known clusters keep their `known_stories` (K,), which are numbered from 0. A post in no
    cluster joins the story of the highest score, if that is positive. Other posts get -1 here.
    """
    clusters = replace(data.build_clusters(labels), feature_weights=data.story_feature_weights)
    stories = known_stories
    if len(clusters) > len(known_stories):
        known_count = known_stories.max(initial=-1) + 1
        stories = np.r_[known_stories, known_count + np.arange(len(clusters) - len(known_stories))]
        for _ in range(constants.ROUND_COUNT):
            pooled = clusters.sum_by_label(stories)
            graph, chance_similarity = find_neighbors(pooled)
            threshold = resolution * (constants.STORY_THRESHOLD + chance_similarity)
            stories = merge_clusters(pooled, graph, threshold, np.arange(known_count))[stories]
        stories = renumber_by_first_use(stories, stories, known_count)
    is_outlier = labels < 0
    outlier_stories = np.full(len(labels), -1)
    outlier_stories[is_outlier], _ = assign_posts(
        data.posts.select_posts(is_outlier), clusters.sum_by_label(stories), labels[is_outlier], 0.0
    )
    return stories, outlier_stories


def drop_small_clusters(labels: np.ndarray, min_posts: int, known_count: int = 0) -> np.ndarray:
    """Relabel clusters under `min_posts` as -1 and close the gaps. Known clusters always stay."""
    is_kept = np.bincount(labels + 1, minlength=known_count + 1)[1:] >= min_posts
    is_kept[:known_count] = True
    return np.append(np.where(is_kept, np.cumsum(is_kept) - 1, -1), -1)[labels]


def renumber_by_first_use(labels: np.ndarray, uses: np.ndarray, known_count: int) -> np.ndarray:
    """Number the labels from `known_count` up in their order in `uses`. Unused ones become -1."""
    new_labels = pd.unique(uses[uses >= known_count])
    return pd.Index(np.r_[:known_count, new_labels]).get_indexer(pd.Index(labels))
