"""How a batch updates what describes the clusters: examples and names."""

from collections import defaultdict
from copy import replace

import numpy as np
import pandas as pd

from streamlab.estimators.cbtc.posts import EncodedPosts
from streamlab.events.descriptions import find_query_terms, score_words
from streamlab.events.names import build_phrase_index
from streamlab.events.statistics import StreamStatistics, build_scored_texts
from streamlab.kernels.matrices import pad_rows, sum_rows_by_label
from streamlab.kernels.sorting import argsort_by_label
from streamlab.kernels.threads import run_in_threads


def update_descriptions(
    statistics: StreamStatistics, posts: EncodedPosts, table: pd.DataFrame, is_handle: np.ndarray
) -> StreamStatistics:
    """Return `statistics` with new examples and names for the clusters of the batch.

    `table` has the rows of `posts`, with cluster, story, similarity and exemplar_score. Posts of
    earlier batches have cluster and story -1.
    """
    statistics = replace(statistics, examples=_update_examples(statistics, table))
    return update_names(statistics, posts, table, is_handle)


def update_names(
    statistics: StreamStatistics, posts: EncodedPosts, table: pd.DataFrame, is_handle: np.ndarray
) -> StreamStatistics:
    """Name the clusters and stories of `table`, with neither handles nor its users' names."""
    is_excluded = is_handle.copy()
    if "user" in table:
        user_names = pd.Series(table["user"].unique()).astype("str").str.lower()
        is_excluded[posts.word_indices[pd.Index(posts.corpus.vocabulary).isin(user_names)]] = True
    names, story_names = run_in_threads(
        lambda: _update_cluster_names(statistics, posts, table, is_excluded),
        lambda: _update_story_names(statistics, posts, table, is_excluded),
    )
    return replace(statistics, names=names, story_names=story_names)


def _pad_scored_texts(table: pd.DataFrame, row_count: int) -> tuple[np.ndarray, np.ndarray]:
    texts = pad_rows(table["text"].to_numpy(object), row_count, "")
    return texts, pad_rows(table["score"].to_numpy(), row_count, -1)


def _update_examples(statistics: StreamStatistics, table: pd.DataFrame) -> pd.DataFrame:
    """A cluster's best post in the batch replaces its example if it has the higher score."""
    texts, scores = _pad_scored_texts(statistics.examples, statistics.cluster_count)
    labels = table["cluster"].to_numpy()
    post_scores = table["exemplar_score"].to_numpy()
    time_order = np.argsort(table["time"].to_numpy(), kind="stable")
    order = argsort_by_label(labels, post_scores, tie_order=time_order)
    rows = order[np.diff(labels[order], prepend=-1) > 0]
    rows = rows[post_scores[rows] > scores[labels[rows]]]
    texts[labels[rows]] = table["text"].iloc[rows].fillna("").to_numpy(object)
    scores[labels[rows]] = post_scores[rows]
    return build_scored_texts(texts, scores)


def _update_cluster_names(
    statistics: StreamStatistics, posts: EncodedPosts, table: pd.DataFrame, is_excluded: np.ndarray
) -> pd.DataFrame:
    """Give each cluster a name that no other in its story has, nor, if an event, another event.

    A name's score is the number of posts of its batch that have it. A higher one replaces it.
    """
    texts, scores = _pad_scored_texts(statistics.names, statistics.cluster_count)
    labels = table["cluster"].to_numpy()
    sizes = np.bincount(labels + 1, minlength=len(scores) + 1)[1:]
    ids = np.flatnonzero(sizes > scores.clip(0))
    phrases = build_phrase_index(
        table.assign(cluster=pd.Index(ids).get_indexer(labels)),
        posts.corpus,
        posts.word_indices,
        score_words(statistics, statistics.word_counts[ids], is_excluded),
    )
    stories = statistics.stories
    is_event = statistics.is_event
    names_by_story = defaultdict(set)
    for cluster in np.flatnonzero(np.isin(stories, stories[ids]) & (scores >= 0)):
        names_by_story[stories[cluster]].add(texts[cluster].casefold())
    event_names = {text.casefold() for text in texts[is_event]}
    for index in np.lexsort((-sizes[ids], ~is_event[ids])).tolist():  # large events choose first
        cluster = ids[index]
        name_sets = [names_by_story[stories[cluster]], event_names if is_event[cluster] else set()]
        phrase = phrases.choose_phrase(index, name_sets, texts[cluster])
        if phrase.post_count > scores[cluster]:
            texts[cluster] = phrase.text
            scores[cluster] = phrase.post_count
        for names in name_sets:
            names.add(texts[cluster].casefold())
    return build_scored_texts(texts, scores)


def _update_story_names(
    statistics: StreamStatistics, posts: EncodedPosts, table: pd.DataFrame, is_excluded: np.ndarray
) -> pd.DataFrame:
    """As `_update_cluster_names`, for the stories of several clusters."""
    texts, scores = _pad_scored_texts(statistics.story_names, statistics.story_count)
    labels = np.where(table["cluster"] >= 0, table["story"], -1)
    sizes = np.bincount(labels + 1, minlength=len(scores) + 1)[1:]
    cluster_counts = np.bincount(statistics.stories, minlength=len(scores))
    ids = pd.Index(np.flatnonzero((sizes > scores.clip(0)) & (cluster_counts > 1)))
    rows = ids.get_indexer(pd.Index(statistics.stories))
    word_counts = sum_rows_by_label(statistics.word_counts, rows, len(ids))
    is_query_term = find_query_terms(statistics, posts.times)
    phrases = build_phrase_index(
        table.assign(cluster=ids.get_indexer(labels)),
        posts.corpus,
        posts.word_indices,
        score_words(statistics, word_counts, is_excluded | is_query_term, keep_widespread=True),
    )
    for index, story in enumerate(ids):
        phrase = phrases.choose_phrase(index)
        if phrase.post_count > max(scores[story], 0):
            texts[story] = phrase.text
            scores[story] = phrase.post_count
    return build_scored_texts(texts, scores)
