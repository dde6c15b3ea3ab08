"""CBTC with a given k: the consensus and the published algorithm."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import streamlab as sl
from streamlab import cbtc
from streamlab.estimators.cbtc import given_k
from streamlab.metrics import ari
from tests.cbtc.reference import planted_stream, stream_of

pytestmark = [
    pytest.mark.filterwarnings("ignore::UserWarning"),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
for_both_algorithms = pytest.mark.parametrize(
    "factory", [sl.CBTC, sl.CBTC.published], ids=["consensus", "published"]
)


@pytest.fixture(scope="module")
def news_stream():
    return sl.datasets.simulate_news(800, 6, 30, random_state=1)


def compute_nmi(stream, labels):
    return sl.metrics.score_documents(stream.posts["label"], labels)["nmi"]


@for_both_algorithms
@pytest.mark.parametrize("representation", ["X", "XB"])
def test_recovers_planted_events_in_time_order(factory, representation):
    stream = planted_stream()
    fitted = factory(4, representation=representation).fit(stream)
    assert np.array_equal(fitted.labels_, stream.posts["label"])
    assert np.array_equal(fitted.predict(stream), fitted.labels_)
    later = planted_stream(seed=1).posts
    later["time"] += pd.Timedelta(days=400)
    assert (fitted.predict(sl.Stream(later)) == later["label"]).mean() > 0.95
    assert fitted.predict(stream_of(["", "unheard", "e2w1"])).tolist() == [-1, -1, 2]
    assert fitted.predict(stream_of([""])).tolist() == [-1]
    assert len(fitted.predict(stream.select([False] * 240))) == 0


@pytest.mark.parametrize(
    "change",
    [
        *({"sublinear_tf": False}, {"use_time": True}, {"use_time": False}, {"refine": 0}),
        *({"max_terms": None}, {"max_terms": 0}, {"sample_size": None}, {"sample_size": 100}),
        {"n_starts": 1},
    ],
    ids=str,
)
def test_each_option_recovers_planted_events(change):
    stream = planted_stream()
    assert compute_nmi(stream, sl.CBTC(4, **change).fit_predict(stream)) == pytest.approx(1)


def test_published_is_the_chain_of_public_steps(news_stream):
    counts = sl.events.drop_rare_words(sl.text.encode(news_stream.posts["text"]).counts(), 3)
    windows = pd.factorize(news_stream.posts["time"].dt.floor("D"), sort=True)[0]
    bursts = cbtc.detect_bursts(*cbtc.count_posts_by_window(counts, windows), s=2)
    X = cbtc.normalize_rows(cbtc.compute_tfidf(counts))
    weights = cbtc.compute_burst_weights(counts, windows, bursts)
    word_clusters = cbtc.segment_graph(cbtc.build_coburst_graph(weights), 12)
    init, _ = cbtc.merge_clusters(X, *cbtc.build_bursty_prototypes(X, weights, word_clusters), 6)
    expected = cbtc.run_spherical_kmeans(X, init)
    fitted = sl.CBTC.published(6, window="day", s=2).fit(news_stream)
    assert ari(fitted.labels_, expected.labels) > 0.97  # equally near documents tie by row order
    assert fitted.cohesion_ == pytest.approx(expected.cohesion, rel=1e-3)
    assert fitted.bursts_["weight"].tolist() == bursts["weight"].tolist()


@for_both_algorithms
def test_any_row_order_gives_the_same_clusters(factory, news_stream):
    stream = news_stream.select(np.r_[:800, :100])
    order = np.random.default_rng(0).permutation(900)
    estimator = factory(6, sample_size=300) if factory is sl.CBTC else factory(6)
    labels = estimator.fit(stream).labels_
    assert np.array_equal(clone(estimator).fit(stream.select(order)).labels_, labels[order])
    assert np.array_equal(estimator.predict(stream), labels)


def test_events_join_back_to_the_input():
    posts = planted_stream().posts.assign(id=lambda table: [f"{i:03}" for i in table.index])
    posts.index = posts.index * 7 + 3
    fitted = sl.CBTC(4).fit(sl.Stream(posts))
    pd.testing.assert_frame_equal(fitted.posts_[posts.columns], posts)
    for event in fitted.events_.itertuples():
        members = posts[posts["label"] == event.cluster]
        assert event.posts == 60 and all(t.startswith(f"e{event.cluster}") for t in event.terms)
        assert (
            members["time"].min() == event.start <= event.peak <= event.end == members["time"].max()
        )
        best = fitted.typical_posts(event.cluster, 3).index
        assert best[0] == fitted.posts_.loc[members.index, "similarity"].idxmax()
        assert event.typical == list(best) and event.kind == "event"
        assert event.example == posts.loc[best[0], "text"]


def test_time_helps_and_shuffled_time_is_ignored(news_stream):
    timed = sl.CBTC(6).fit(news_stream)
    text_only = sl.CBTC(6, use_time=False).fit(news_stream)
    assert timed.uses_time_ and compute_nmi(news_stream, timed.labels_) > compute_nmi(
        news_stream, text_only.labels_
    )
    times = np.random.default_rng(0).permutation(news_stream.posts["time"])
    with pytest.warns(UserWarning, match="do not predict"):
        shuffled = sl.CBTC(6).fit(sl.Stream(news_stream.posts.assign(time=times)))
    assert ari(shuffled.labels_, text_only.labels_) == 1


@for_both_algorithms
@pytest.mark.parametrize("sizes", [(40, 40), (300, 80, 40, 40, 20), (50,) * 9])
def test_auto_finds_the_number_of_events(factory, sizes):
    stream = planted_stream(sizes)
    fitted = factory().fit(stream)
    assert fitted.n_clusters_ == len(sizes) and compute_nmi(stream, fitted.labels_) > 0.95


@for_both_algorithms
def test_too_few_bursts_give_k_clusters_and_a_warning(factory):
    stream = planted_stream()
    with pytest.warns(UserWarning, match="No word bursts"):
        assert compute_nmi(stream, factory(4, gamma=1000).fit_predict(stream)) > 0.95
    with pytest.warns(UserWarning, match="too few for n_clusters=30"):
        assert len(set(factory(30).fit_predict(stream))) == 30


AWKWARD = {
    "wordless posts": (["", None, "the", "http://a.b", "rain storm", "rain", "vote"], 0),
    "one-word posts": (["rain", "vote", "goal"] * 4, range(12)),
    "no shared word": (["rain", "vote", "goal"], range(3)),
    "two posts": (["rain", "rain storm"], [0, 1]),
    "nearly all repeats": (["rain storm"] * 6000 + ["vote poll"], np.arange(6001) % 9),
    "two texts in turn": (np.repeat(["rain", "vote"] * 3, 50), np.arange(300) // 10),
    "one instant": (planted_stream().posts["text"], 0),
    "an outlying date": (["rain storm", "vote poll"] * 20, [-20_000, *range(39)]),
    "a long post": (["rain", "vote"] * 9 + [" ".join(f"w{i}" for i in range(5000))], range(19)),
}


@for_both_algorithms
@pytest.mark.parametrize("k", [1, 2])
@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_streams(factory, k, case):
    stream = stream_of(*AWKWARD[case])
    fitted = factory(k, window="hour" if case == "an outlying date" else None).fit(stream)
    usable = sl.text.encode(stream.posts["text"]).lengths > 0
    assert np.array_equal(fitted.labels_ >= 0, usable)
    assert set(fitted.labels_[usable]) == set(range(k))
    assert fitted.posts_.groupby(["text", "time"])["cluster"].nunique().max() == 1
    assert np.isfinite(fitted.prototypes_).all() and fitted.events_.notna().all(axis=None)
    assert fitted.events_["posts"].sum() == usable.sum()


@for_both_algorithms
def test_tiny_streams_fill_every_cluster(factory):
    rng = np.random.default_rng(0)
    for _ in range(40):
        bags = {frozenset(rng.choice(["aa", "bb", "cc", "dd", "ee"], 3)) for _ in range(6)}
        texts = sorted(" ".join(sorted(bag)) for bag in bags) * rng.integers(1, 4)
        k = rng.integers(1, len(bags) + 1)
        stream = stream_of(texts, rng.integers(3, size=len(texts)))
        assert set(factory(k).fit_predict(stream)) == set(range(k))


@pytest.mark.parametrize(
    ("params", "texts", "message"),
    [
        ({"n_clusters": 3}, ["rain", "Rain rain", "vote", ""], "3 clusters of 2 distinct"),
        ({}, ["", "the"], "usable word"),
        ({}, [], "no posts"),
        ({"n_clusters": 501}, ["rain"], "500"),
        ({"n_clusters": 3, "k_prime": 2}, ["rain"], "k_prime"),
        ({"n_clusters": 1, "k_prime": "many"}, ["rain"], "k_prime"),
        ({"window": "decade"}, ["rain"], "decade"),
        ({"n_clusters": 1, "p_docs": 0}, ["rain"], "p_docs and p_terms must"),
    ],
)
def test_clear_errors(params, texts, message):
    with pytest.raises(ValueError, match=message):
        sl.CBTC(**params).fit(stream_of(texts))


def test_rejects_huge_tables_undated_posts_and_unfitted_predictions(monkeypatch):
    stream = planted_stream()
    with pytest.raises(ValueError, match="needs a time"):
        sl.CBTC().fit(sl.Stream(stream.posts.assign(time=pd.NaT)))
    with pytest.raises(NotFittedError):
        sl.CBTC().predict(stream)
    monkeypatch.setattr(given_k, "MAX_CELLS", 100)
    with pytest.raises(ValueError, match="Raise min_df"):
        sl.CBTC(4).fit(stream)


@pytest.mark.parametrize(
    "change",
    [
        *({"k_prime": 8}, {"window": "week"}, {"s": 8.0}, {"gamma": 4.0}, {"min_df": 12}),
        *({"p_docs": 0.2}, {"p_terms": 0.2}, {"representation": "XB"}, {"sublinear_tf": False}),
        *({"use_time": False}, {"max_terms": 10}, {"sample_size": 300}),
        *({"context": 0.0}, {"n_starts": 4}, {"refine": 0}, {"random_state": 1}),
    ],
    ids=str,
)
def test_each_parameter_changes_the_clusters(news_stream, change):
    # With more clusters than events, the initialization decides where the extra ones go.
    defaults = {"n_clusters": 8, "n_starts": 1, "refine": 1}
    labels = sl.CBTC(**defaults).fit_predict(news_stream)
    assert not np.array_equal(labels, sl.CBTC(**defaults | change).fit_predict(news_stream))


@pytest.mark.parametrize("k", [4, "auto"])
def test_set_params_does_not_change_fitted_values(k):
    stream = planted_stream()
    fitted = sl.CBTC(k).fit(stream)
    labels = fitted.predict(stream)
    terms = fitted.events_["terms"].tolist()
    fitted.set_params(tokenizer=list, stop_words=["e0w1"], window="year", min_df=99, n_clusters=2)
    assert np.array_equal(fitted.predict(stream), labels) and fitted.window_ == "day"
    assert len(fitted.typical_posts(3)) == 5 and fitted.events_["terms"].tolist() == terms


@pytest.mark.parametrize("factory", [np.random.default_rng, np.random.RandomState, np.int64])
def test_kinds_of_random_state(news_stream, factory):
    first, second = (sl.CBTC(8, random_state=factory(3)).fit_predict(news_stream) for _ in range(2))
    assert np.array_equal(first, second)


@pytest.mark.parametrize("k", [4, "auto"])
def test_input_columns_and_a_repeated_index_reach_the_posts(k):
    posts = planted_stream().posts.assign(cluster="a", input_cluster="b", likes=range(240))
    fitted = sl.CBTC(k).fit(sl.Stream(posts.set_axis([7, 8] * 120)))
    assert fitted.posts_["likes"].tolist() == list(range(240))
    assert set(fitted.posts_["input_input_cluster"] + fitted.posts_["input_cluster"]) == {"ab"}
    assert fitted.posts_["cluster"].tolist() == posts["label"].tolist()
    assert fitted.typical_posts(2)["label"].tolist() == [2] * 5
    with pytest.raises(TypeError, match="use read_stream"):
        fitted.predict(posts)


def test_custom_tokenizer_and_stop_words():
    stream = stream_of(["the|x", "the|x", "1|x", "1|x"])
    fitted = sl.CBTC(2, tokenizer=lambda text: text.split("|"), stop_words=["x"]).fit(stream)
    assert list(fitted.vocabulary_) == ["1", "the"] and ari([0, 0, 1, 1], fitted.labels_) == 1


def compute_gain_over_restarts(stream, k, window):
    X = sl.events.drop_rare_words(sl.text.encode(stream.posts["text"]).counts(), 3)
    X = cbtc.normalize_rows(cbtc.compute_tfidf(X))
    random = [
        compute_nmi(stream, cbtc.run_spherical_kmeans(X, k, random_state=i).labels)
        for i in range(8)
    ]
    return compute_nmi(stream, sl.CBTC.published(k, 2 * k, window).fit_predict(stream)) - np.mean(
        random
    )


def test_published_beats_random_starts_on_newsgroups(real_stream):
    newsgroups = real_stream("newsgroups")
    samples = [sl.datasets.sample_classes(newsgroups, random_state=seed) for seed in range(4)]
    streams = [sl.datasets.generate_timeline(s, random_state=i) for i, s in enumerate(samples)]
    assert np.mean([compute_gain_over_restarts(stream, 10, "day") for stream in streams]) > 0.10


def test_published_beats_random_starts_on_tdt2(real_stream):
    assert compute_gain_over_restarts(real_stream("tdt2"), 30, "week") > 0.03
