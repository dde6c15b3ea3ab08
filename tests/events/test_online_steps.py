"""The steps of the online algorithm, against plain-loop references."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from sklearn.preprocessing import normalize

from streamlab import events
from streamlab.events import constants

POST_COUNT = 80
FEATURE_COUNT = 40


def make_data(seed):
    """Return binary features (N, F), and the same posts as clusters of one and as vectors."""
    rng = np.random.default_rng(seed)
    topics = rng.integers(4, size=POST_COUNT)
    rates = np.where(np.arange(FEATURE_COUNT) // 10 == topics[:, None], 0.5, 0.05)
    features = (rng.random(rates.shape) < rates).astype(np.float32)
    features[np.arange(POST_COUNT), 10 * topics] = 1
    weights = rng.uniform(1, 5, FEATURE_COUNT).astype(np.float32)
    days = np.sort(rng.uniform(0, 90, POST_COUNT))
    ticks = 100 * days
    rows = events.ClusterFeatures(
        counts=sparse.csr_array(features),
        feature_weights=weights,
        feature_rates=features.mean(axis=0) / 2,
        moments=np.column_stack([np.ones(POST_COUNT), ticks, ticks**2 + 100**2]),
        spans=np.column_stack([days, days]),
    )
    posts = events.PostVectors(
        X=sparse.csr_array(normalize(features * weights)),
        lengths=features.sum(axis=1).astype(int),
        ticks=ticks,
        days=days,
        densities=rng.uniform(0.1, 1, POST_COUNT),
    )
    return features, rows, posts


def test_a_burst_feature_repeats_its_word_within_the_burst():
    bursts = pd.DataFrame({"term": [0], "start": [3], "end": [4], "weight": [10.0]})
    features = events.add_burst_features([[2, 1], [2, 0], [0, 1]], [1, 3, 4], bursts)
    assert features.toarray().tolist() == [[2, 1, 0], [2, 0, 2], [0, 1, 0]]
    assert np.allclose(events.compute_feature_weights(np.array([2, 5]), bursts, 1.5), [2, 5, 3])


@pytest.mark.parametrize("seed", range(3))
def test_the_single_pass_equals_its_reference(seed, monkeypatch):
    monkeypatch.setattr(constants, "POSTING_LIST_CAPACITY", POST_COUNT)
    _, _, posts = make_data(seed)
    X = posts.X.toarray()
    expected = np.full(POST_COUNT, -1)
    for post in range(POST_COUNT):
        cosines = [
            X[post]
            @ normalize([X[members].sum(axis=0)])[0]
            * (posts.days[post] - posts.days[members].max() <= constants.HORIZON)
            for members in (expected == label for label in range(expected.max() + 1))
        ]
        threshold = 1.5 * constants.SEED_THRESHOLD / np.sqrt(posts.lengths[post])
        expected[post] = np.argmax([*cosines, threshold])
    assert events.seed_clusters(posts, 1.5).tolist() == expected.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_assignment_equals_its_reference(seed, monkeypatch):
    monkeypatch.setattr(constants, "MIN_CENTROID_WEIGHT", 0)
    monkeypatch.setattr(constants, "MAX_CLUSTERS_PER_FEATURE", np.inf)
    features, rows, posts = make_data(seed)
    labels = np.arange(POST_COUNT) // 14 - 1
    scores = np.full((POST_COUNT, labels.max() + 2), 18.0)  # the last column is the background
    for post, cluster in product(range(POST_COUNT), range(labels.max() + 1)):
        members = labels == cluster
        excess = features[members].sum(axis=0) - members.sum() * rows.feature_rates
        excess = (excess - members[post] * features[post]).clip(0)
        centroid = normalize([(rows.feature_weights * excess) ** constants.CENTROID_EXPONENT])[0]
        scale = np.sqrt(posts.ticks[members].var() + 100**2)
        time_density = stats.t(3, posts.ticks[members].mean(), scale).pdf(posts.ticks[post])
        share = members.sum() * time_density / stats.t(3).pdf(0) / posts.densities[post]
        kappa = constants.CONCENTRATION * posts.lengths[post] ** 0.25
        is_open = np.abs(posts.days[members] - posts.days[post]).min() <= constants.HORIZON
        scores[post, cluster] = is_open * (kappa * (posts.X @ centroid)[post] + np.log(share))
    expected = np.r_[: labels.max() + 1, -1][scores.argmax(axis=1)]
    actual, _ = events.assign_posts(posts, rows.sum_by_label(labels), labels, 18.0)
    assert actual.tolist() == expected.tolist() and 5 < np.sum(expected < 0) < POST_COUNT - 5


def test_pruning_bounds_the_clusters_of_a_feature(monkeypatch):
    monkeypatch.setattr(constants, "MAX_CLUSTERS_PER_FEATURE", 12)
    _, rows, _ = make_data(0)
    centroids, _ = rows.compute_centroids()
    assert 0 < np.bincount(centroids.indices).max() <= 12 < rows.counts.sum(axis=0).max()


def test_neighbors_equal_a_full_search(monkeypatch):
    monkeypatch.setattr(constants, "NEIGHBOR_COUNT", 3)
    _, rows, posts = make_data(0)
    centroids = rows.compute_centroids()[0].toarray()
    cosines = centroids @ centroids.T * (1 - np.eye(POST_COUNT))
    gaps = posts.ticks[:, None] - posts.ticks
    similarities = cosines / np.sqrt(1 + gaps**2 / (8 * 100**2))
    top = np.sort(similarities)[:, -3:]
    is_neighbor = similarities >= top[:, :1]
    graph, median = events.find_neighbors(rows)
    assert np.allclose(graph.toarray(), cosines * (is_neighbor | is_neighbor.T), atol=1e-5)
    assert median == pytest.approx(np.median(top), rel=1e-4)


def make_clusters(counts, size):
    count = len(counts)
    return events.ClusterFeatures(
        counts=sparse.csr_array(size * np.array(counts, np.float32)),
        feature_weights=np.ones(len(counts[0]), np.float32),
        feature_rates=np.zeros(len(counts[0]), np.float32),
        moments=np.tile([size, 0.0, size * 100.0], (count, 1)),
        spans=np.zeros((count, 2)),
    )


def merge_labels(clusters, threshold, fixed_labels=()):
    graph, _ = events.find_neighbors(clusters)
    return events.merge_clusters(clusters, graph, threshold, np.array(fixed_labels, int)).tolist()


def test_pruning_drops_the_rare_words_of_a_large_cluster():
    centroids, _ = make_clusters([[1, 0.5, *[0.001] * 50]], 1000).compute_centroids()
    assert centroids.indices.tolist() == [0, 1]


def test_fixed_groups_take_in_others_and_never_merge():
    assert merge_labels(make_clusters([[1]] * 4, 10), 0.3) == [0, 0, 0, 0]
    assert merge_labels(make_clusters([[1]] * 4, 10), 0.3, [0, 1])[:2] == [0, 1]
    assert max(merge_labels(make_clusters([[1]] * 4, 10), 0.3, [0, 1])) == 1


def test_small_clusters_merge_at_a_lower_cosine():
    counts = [[1, 1, 0], [1, 0, 1]]  # cosine 0.5
    assert merge_labels(make_clusters(counts, 4), 0.7) == [0, 0]
    assert merge_labels(make_clusters(counts, 400), 0.7) == [0, 1]


def test_near_duplicates_are_found_within_a_day():
    rng = np.random.default_rng(0)
    counts = np.zeros((200, 5000))
    for post in range(100):
        words = rng.choice(5000, 13, replace=False)
        counts[post, words[:12]] = 1
        counts[100 + post, words[1:]] = 1
    originals = events.find_near_duplicates(counts, np.zeros(200))
    assert np.mean(originals == np.tile(np.arange(100), 2)) > 0.97
    assert np.array_equal(events.find_near_duplicates(counts, np.arange(200) // 100), range(200))
    retained = events.subsample_duplicates(np.r_[[0] * 40, 40])
    assert np.flatnonzero(retained).tolist() == [0, 1, 7, 31, 40]


@pytest.mark.parametrize(("count", "total", "rate"), [(9, 12, 0.02), (30, 100, 0.2), (3, 3, 0.5)])
def test_the_tail_and_its_chernoff_bound(count, total, rate):
    expected = stats.binom.sf(count - 1, total, rate)
    assert events.compute_binomial_tail(count, total, rate) == pytest.approx(expected)
    assert np.exp(-events.compute_log_likelihood_ratio(count, total, rate)) >= expected - 1e-12


def test_discoveries_equal_scipys():
    p_values = np.random.default_rng(0).random(200) ** 4
    expected = stats.false_discovery_control(p_values) <= constants.FALSE_DISCOVERY_RATE
    assert np.array_equal(events.select_discoveries(200 * p_values), expected)


def test_effective_sizes():
    labels = np.repeat([0, 1, -1], [10, 10, 1000])
    crowd_and_bot = np.r_[:10, [10] * 10, 11:1011]
    assert events.compute_effective_sizes(labels, crowd_and_bot, 2).tolist() == [10, 1]
    for authors in (np.zeros(1020, int), np.full(1020, -1)):  # one author, or none
        assert events.compute_effective_sizes(labels, authors, 2).tolist() == [10, 10]


def test_the_clock_counts_posts_and_silent_days():
    clock = events.Clock.from_totals(pd.Series([10, 1000, 10], [0, 1, 5]), "day")
    assert clock.centers.tolist() == [50, 600, 1450] and clock.widths.tolist() == [100, 1000, 100]
