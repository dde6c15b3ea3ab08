"""What each stage of the online algorithm is for. Each test fails without its stage."""

import numpy as np
import pandas as pd
import pytest

import streamlab as sl
from streamlab.events import constants
from tests.cbtc.reference import stream_of
from tests.events.synthetic import CHATTER, GARDEN, VOTE, make_posts, make_story_stream, make_stream


@pytest.fixture(scope="module")
def news_stream():
    return sl.datasets.simulate_news(4000, chatter=0.7, n_small=15, random_state=5)


def compute_f1(stream, **parameters):
    labels = sl.CBTC(**parameters).fit_predict(stream)
    return sl.metrics.score_events(stream.posts["label"], labels)["f1"]


def get_main_cluster(model, label):
    """Return the row of `events_` that has most posts of this true label."""
    return model.events_.loc[model.posts_.query("label == @label")["cluster"].mode()[0]]


def test_burst_features_raise_the_f1(news_stream):
    assert compute_f1(news_stream) > max(0.75, compute_f1(news_stream, boost=0) + 0.03)


def test_merging_raises_the_f1(news_stream, monkeypatch):
    default_f1 = compute_f1(news_stream)
    monkeypatch.setattr(constants, "EVENT_THRESHOLD", np.inf)
    assert default_f1 > compute_f1(news_stream) + 0.03


def test_the_background_takes_chatter_that_shares_one_word():
    posts = make_posts(CHATTER, [20] * 10, "passing mention", 1, 25, "quake1 ")
    model = sl.CBTC().fit(make_stream(posts))
    assert set(model.posts_.query("label == 'passing mention'")["cluster"]) == {-1}


def test_episodes_are_events_of_one_named_story():
    model = sl.CBTC().fit(make_story_stream())
    nomination, hearing, quake = (
        get_main_cluster(model, label) for label in ("nomination", "hearing", "quake")
    )
    assert nomination["cluster"] != hearing["cluster"] and nomination["name"] != hearing["name"]
    assert nomination["story"] == hearing["story"] != quake["story"]
    story = model.stories_.loc[hearing["story"]]
    assert story[["name", "events", "posts"]].tolist() == ["Ada Okafor", 2, 80]


def test_the_story_threshold_rises_where_all_clusters_are_alike():
    parts = [
        make_posts([f"bill{i}x{j}" for j in range(16)], [50] * 20, i, i, prefix="senate floor act ")
        for i in range(30)
    ]
    posts = sl.CBTC(boost=0).fit(make_stream(*parts)).posts_[-600:]
    assert posts["cluster"].nunique() == 30 and posts["story"].nunique() > 20


def test_one_account_makes_no_event_and_eight_people_do():
    flood = make_posts([f"deal{i}" for i in range(14)], [40] * 500, "bot")
    posts = make_stream(
        flood, make_posts(VOTE[:9], [70, 70, 71, 72, 73, 74, 75, 76], "small")
    ).posts
    posts["user"] = np.where(posts["label"] == "bot", "bot", posts.index.astype(str))
    model = sl.CBTC().fit(sl.Stream(posts))
    bot = get_main_cluster(model, "bot")
    small = get_main_cluster(model, "small")
    assert (bot["kind"], bot["authors"], small["kind"], small["authors"]) == (
        "theme",
        1,
        "event",
        8,
    )
    assert bot["strength"] < small["strength"]
    anonymous = sl.CBTC().fit(sl.Stream(posts.drop(columns="user")))
    assert get_main_cluster(anonymous, "bot")["kind"] == "event"
    single_author = sl.CBTC().fit(sl.Stream(posts.assign(user="me")))
    assert np.allclose(single_author.events_["strength"], anonymous.events_["strength"])


def test_only_the_cluster_with_most_of_a_burst_is_an_event():
    stream = make_stream(make_posts(VOTE, [90] * 60, "vote"))
    model = sl.CBTC().fit(stream)
    labels = np.where(model.labels_ == 1, -1, model.labels_)
    labels[-12:] = 1  # a fifth of the vote's posts, under the quake's id
    assert model.rebuild(stream, labels).events_["kind"].tolist() == ["theme", "theme", "event"]


def test_a_burst_of_a_minor_word_leaves_a_theme_a_theme():
    posts = make_stream(make_posts(GARDEN, range(40, 60), "garden", seed=1)).posts
    model = sl.CBTC().fit(sl.Stream(posts))
    labels = np.where(posts["label"] == "garden", 0, -1)
    posts.loc[(labels == 0) & posts["time"].between("2024-02-10", "2024-02-29"), "text"] += " frost"
    assert model.rebuild(sl.Stream(posts), labels).events_["kind"].tolist() == ["theme"]


def test_a_repost_cascade_is_no_event():
    cascade = stream_of([f"RT @star: {' '.join(VOTE)}"] * 600, 40).posts.assign(label="cascade")
    assert get_main_cluster(sl.CBTC().fit(make_stream(cascade)), "cascade")["kind"] == "theme"


def test_a_broadcast_within_a_quiet_stream_has_its_moments_as_events():
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2024-03-01 20:00")

    def make_live_posts(words, label, count, first_minute, minutes, length):
        posts = make_posts(words, [0] * count, label, 3, length, "#LiveShow ")
        offsets = first_minute + rng.uniform(0, minutes, count)
        return posts.assign(time=start + pd.to_timedelta(offsets, "min").round("s"))

    moments = [
        make_live_posts([f"moment{i}x{j}" for j in range(10)], i, 40, 5 + 15 * i, 4, 3)
        for i in range(4)
    ]
    model = sl.CBTC().fit(make_stream(make_live_posts(CHATTER, "live", 1600, 0, 60, 4), *moments))
    table = model.events_.query("kind == 'event' and start >= @start")
    assert model.window_ == "5min" and table["posts"].tolist() == pytest.approx([40] * 4, abs=4)
    assert not pd.concat([table, model.stories_])["name"].str.contains("LiveShow").any()


def test_a_collection_that_starts_late_is_no_event():
    posts = make_posts(CHATTER, np.arange(110, 120).repeat(30), "late", 2, 6, "@airline ")
    model = sl.CBTC().fit(make_stream(posts))
    event_ids = model.events_.query("kind == 'event'").index
    assert not model.posts_.query("label == 'late'")["cluster"].isin(event_ids).any()


def test_the_outlier_buffer_lets_a_slow_subject_start():
    model = sl.CBTC().fit(make_stream())
    for seed in range(8):
        model.partial_fit(sl.Stream(make_posts(VOTE[:9], [120 + seed], "vote", seed)))
    assert model.labels_.tolist() == [2]


@pytest.mark.parametrize(
    ("phrase", "template"),
    [
        ("Amara Lindqvist Osei", "{} {} and @press {}"),
        ("Bank of Ruritania", "{}, {}: {}"),
        ("能登半島地震", "{}、{}。{}"),
    ],
)
def test_a_name_is_a_phrase_in_the_posts_spelling(phrase, template):
    before = make_posts(CHATTER, [50] * 20, "named", 7, 2)
    after = make_posts(CHATTER, [50] * 20, "named", 8, 1)["text"]
    texts = [template.format(a, phrase, b) for a, b in zip(before["text"], after, strict=True)]
    model = sl.CBTC().fit(make_stream(before.assign(text=texts)))
    assert get_main_cluster(model, "named")["name"] == phrase


def test_a_users_name_and_extra_stop_words_name_nothing():
    posts = make_stream(make_posts(VOTE, [50] * 20, "vote", prefix="TownWatch Gazette ")).posts
    model = sl.CBTC(extra_stop_words=["townwatch"]).fit(sl.Stream(posts.assign(user="Gazette")))
    assert set(get_main_cluster(model, "vote")["name"].split()) <= set(VOTE)
