from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import sparse
from scipy.spatial.distance import jensenshannon
from sklearn.metrics import f1_score

from streamlab import Stream, metrics

# Clusters of (3 a, 1 b), (2 b) and (1 a).
TRUTH, CLUSTERS = list("aaabbba"), [0, 0, 0, 0, 1, 1, 2]


def entropy(*counts):
    shares = np.array(counts) / sum(counts)
    return -(shares * np.log(shares)).sum()


def test_scores_worked_by_hand():
    assert metrics.precision(TRUTH, CLUSTERS) == approx((3 + 1) / (6 + 1))
    assert metrics.purity(TRUTH, CLUSTERS) == approx(6 / 7)
    assert metrics.f1(TRUTH, CLUSTERS) == approx(4 / 7 * 6 / 8 + 3 / 7 * 4 / 5)
    assert metrics.ari(TRUTH, CLUSTERS) == approx((4 - 7 * 9 / 21) / (8 - 7 * 9 / 21))
    classes, clusters = entropy(4, 3), entropy(4, 2, 1)
    shared = classes + clusters - entropy(3, 1, 2, 1)
    assert metrics.nmi(TRUTH, CLUSTERS) == approx(2 * shared / (classes + clusters))
    assert metrics.score_documents(TRUTH, CLUSTERS) == approx(
        {"purity": 6 / 7, "f1": 27 / 35, "nmi": shared / clusters}
    )


@pytest.mark.parametrize("seed", range(5))
def test_pair_scores_equal_an_enumeration_of_pairs(seed):
    rng = np.random.default_rng(seed)
    truth, clusters = rng.integers(3, size=(2, 15))
    interests = rng.dirichlet(np.full(4, 0.5), 15)
    interests[0] = [0, 1, 0, 0]
    i, j = np.transpose(list(combinations(range(15), 2)))
    alike = truth[i] == truth[j]
    assert metrics.precision(truth, clusters) == approx(alike[clusters[i] == clusters[j]].mean())
    divergence = jensenshannon(interests[i], interests[j], axis=1) ** 2
    expected = divergence[alike].mean() / divergence[~alike].mean()
    assert metrics.h_score(interests, truth) == approx(expected)


def test_degenerate_cases():
    assert metrics.precision([0, 0, 1], [0, 1, 2]) == 0
    assert metrics.h_score([[1, 0], [1, 0], [0, 1]], ["x", "x", "y"]) == 0
    assert np.isnan(metrics.h_score([[1, 0], [0, 1]], ["x", "x"]))
    assert np.isnan(metrics.h_score([[1, 0], [0, 1]], ["x", "y"]))


def test_users_are_scored_against_the_labels_of_each_period():
    january, february = pd.to_datetime(["2024-01-01", "2024-02-01"])
    spans = [("a", 0, None, None), ("b", 0, None, february), ("b", 1, february, None)]
    truth = pd.DataFrame([*spans, ("c", 1, None, None)], columns=["user", "label", "start", "end"])
    labels = pd.DataFrame(
        {
            "period": [january] * 4 + [february] * 4,
            "user": [*"abcd"] * 2,
            "cluster": [5, 5, 7, 5] * 2,
        }
    )
    scores = metrics.score_users(labels, Stream(pd.DataFrame(), user_labels=truth))
    assert scores["period"].tolist() == [january, february]
    assert scores["precision"].tolist() == [1, 0]
    assert scores["purity"].tolist() == approx([1, 2 / 3])


@pytest.mark.parametrize("n_words", [1, 7, 1000])
def test_a_uniform_model_over_v_words_has_perplexity_v(n_words):
    rng = np.random.default_rng(0)
    counts, interests = rng.integers(1, 4, (5, n_words)), rng.dirichlet(np.ones(3), 5)
    assert metrics.perplexity(counts, interests, np.full((3, n_words), 1 / n_words)) == approx(
        n_words
    )


def test_perplexity_worked_by_hand():
    interests, phi = [[1, 0], [0.5, 0.5]], [[0.5, 0.5, 0], [0, 0.5, 0.5]]
    held = sparse.csr_array([[2, 0, 0], [0, 0, 1]])
    assert metrics.perplexity(held, interests, phi) == approx((2 * 2 * 4) ** (1 / 3))
    assert metrics.perplexity([[0, 0, 1], [0, 0, 0]], interests, phi) == np.inf
    with pytest.raises(ValueError, match="no held-out"):
        metrics.perplexity(np.zeros((2, 3)), interests, phi)
    with pytest.raises(ValueError, match="users x words"):
        metrics.perplexity([[1, 1]], interests, phi)


def test_events_are_scored_as_a_plain_loop_does():
    rng = np.random.default_rng(0)
    truth = rng.choice(np.array(["a", "b", "c", None]), 200, p=[0.5, 0.1, 0.02, 0.38])
    found = np.where(rng.random(200) < 0.6, pd.factorize(truth)[0], rng.integers(-1, 6, 200))
    own = np.array([f"alone {i}" if label < 0 else str(label) for i, label in enumerate(found)])
    best = [max(f1_score(truth == event, own == c) for c in set(own)) for event in "abc"]
    labelled = pd.notna(truth)
    scores = metrics.score_events(truth, found)
    assert scores["f1"] == pytest.approx(np.mean(best))
    assert scores["ari"] == pytest.approx(metrics.ari(truth[labelled], own[labelled]))
    assert metrics.score_events(["a"] * 3, [-1] * 3)["f1"] == 0.5
