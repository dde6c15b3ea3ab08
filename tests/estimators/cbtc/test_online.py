"""CBTC with no k, as users call it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import streamlab as sl
from streamlab.estimators.cbtc import results
from streamlab.events import constants, timing
from streamlab.metrics import ari
from tests.cbtc.reference import planted_stream, stream_of
from tests.estimators.cbtc.test_given_k import AWKWARD
from tests.events.synthetic import QUAKE, VOTE, make_posts, make_story_stream, make_stream

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
FORMAT_1 = Path(__file__).with_name("format_1.npz")
FORMAT_2 = Path(__file__).with_name("format_2.npz")


def get_clusters(fitted, label):
    return set(fitted.posts_.loc[fitted.posts_["label"] == label, "cluster"])


@pytest.fixture(scope="module")
def news_stream():
    return sl.datasets.simulate_news(2000, 6, 30, chatter=0.5, n_small=8, random_state=1)


def test_an_event_a_theme_and_chatter():
    fitted = sl.CBTC().fit(make_stream())
    assert [get_clusters(fitted, x) for x in ("chatter", "garden", "quake")] == [{-1}, {0}, {1}]
    theme, event = fitted.events_.itertuples()
    assert (theme.kind, event.kind, event.posts) == ("theme", "event", 20)
    assert (event.start.day, event.peak.day, event.end.day) == (21, 21, 22)
    assert set(event.terms) <= set(QUAKE) and event.strength > 10 * theme.strength
    assert fitted.vocabulary_[fitted.prototypes_[[1]].argmax()] in QUAKE
    assert fitted.timeline().query("cluster == 1")["posts"].tolist() == [15, 5]


@pytest.mark.parametrize("by_week", [False, True])
def test_the_same_words_months_later_are_another_event(by_week):
    stream = make_stream(make_posts(QUAKE, [80] * 20, "again", seed=1))
    fitted = sl.CBTC()
    for batch in [part for _, part in stream.by_period("week")] if by_week else [stream]:
        fitted.partial_fit(batch)
    events = fitted.events_.query("kind == 'event'")
    assert events["posts"].tolist() == [20, 20] and events["peak"].dt.month.tolist() == [1, 3]


def test_permuted_timestamps_leave_themes_only(news_stream):
    times = np.random.default_rng(0).permutation(news_stream.posts["time"])
    kinds = sl.CBTC().fit(sl.Stream(news_stream.posts.assign(time=times))).events_["kind"]
    assert set(kinds) == {"theme"}
    assert (sl.CBTC().fit(news_stream).events_["kind"] == "event").sum() >= 8


def test_near_duplicates_are_subsampled_and_shown_once():
    text = " ".join([*QUAKE[:5], "donate", "today", "link"])
    flood = stream_of([f"RT @fan{i}: {text} extra{i % 50}" for i in range(3000)], 20).posts
    fitted = sl.CBTC().fit(make_stream(flood.assign(label="flood")))
    plain = sl.CBTC().fit(make_stream())
    assert fitted.n_clusters_ == 2 and get_clusters(fitted, "flood") == get_clusters(
        fitted, "quake"
    )
    event = fitted.events_.iloc[1]
    assert event["posts"] == 3020 and event["strength"] < 3 * plain.events_["strength"][1]
    assert fitted.typical_posts(1)["label"].tolist().count("flood") <= 1


def test_names_hold_no_handles_and_examples_are_whole():
    posts = make_posts(QUAKE, [3] * 30, "quake")
    posts["text"] = "@agency " + posts["text"]
    whole = " ".join(QUAKE[:9])
    more = stream_of([whole, "quake1", " ".join(QUAKE) + "… http://a.b/c"], 3).posts
    fitted = sl.CBTC().fit(sl.Stream(pd.concat([posts, more, make_posts(VOTE, [9] * 30, "vote")])))
    assert set(fitted.events_["terms"][0]) <= set(QUAKE) and fitted.events_["example"][0] == whole


def test_predict_leaves_out_what_fits_nothing():
    fitted = sl.CBTC().fit(make_stream())
    texts = [
        "quake1 quake2 quake3",
        "garden1 garden2",
        "measles cases spread fast quake1",
        "",
        "new",
    ]
    assert fitted.predict(stream_of(texts, [22, 400, 110, 22, 22])).tolist() == [1, 0, -1, -1, -1]
    assert len(fitted.predict(stream_of([]))) == 0 and "measles" not in fitted.vocabulary_


def test_batches_may_end_anywhere_and_come_late():
    stream = make_stream(make_posts(VOTE, [116] * 12 + [117] * 8, "vote"))
    order = np.argsort(stream.posts["time"].to_numpy(), kind="stable")
    late = np.flatnonzero(stream.posts["label"] == "quake")[:3]
    fitted = sl.CBTC()
    given = []
    for rows in [*np.array_split(order[~np.isin(order, late)], 37), late]:
        given.append(fitted.partial_fit(stream.select(rows)).posts_)
        assert len(fitted.labels_) == len(rows)
    given = pd.concat(given).query("cluster >= 0")
    assert ari(given["label"], given["cluster"]) == 1 and len(given) >= 150
    assert fitted.events_["posts"].tolist() == given.groupby("cluster").size().tolist()
    assert fitted.labels_.tolist() == [1, 1, 1]
    assert fitted.new_events()["cluster"].tolist() == [2]
    assert fitted.new_events(until="2024-01-25")["cluster"].tolist() == [1]
    assert set(fitted.new_events("2024-01-01T00:00+02:00")["cluster"]) == {1, 2}


def test_resuming_equals_not_stopping(news_stream, tmp_path):
    running = sl.CBTC(stop_words={"today"})
    path = tmp_path / "events.npz"
    for number, (_, week) in enumerate(news_stream.by_period("week")):
        resumed = sl.CBTC.load(path) if number else sl.CBTC(stop_words={"today"})
        resumed.partial_fit(week).save(path)
        pd.testing.assert_frame_equal(resumed.posts_, running.partial_fit(week).posts_)
        pd.testing.assert_frame_equal(resumed.events_, running.events_)
    loaded = sl.CBTC.load(path)
    columns = running.events_.columns.drop("typical")
    pd.testing.assert_frame_equal(loaded.events_[columns], running.events_[columns])
    assert np.array_equal(loaded.predict(news_stream), running.predict(news_stream))


def test_format_1_loads_and_accepts_updates():
    # It holds CBTC().fit(planted_stream((30, 30))).
    loaded = sl.CBTC.load(FORMAT_1)
    assert loaded.events_["posts"].tolist() == [30, 30] and loaded.window_ == "day"
    assert loaded.events_["terms"][1][0].startswith("e1") and "e0w" in loaded.events_["example"][0]
    more = planted_stream((10, 10, 30), seed=1)
    assert loaded.partial_fit(more).labels_.tolist() == more.posts["label"].tolist()


def test_format_2_loads_and_accepts_updates():
    # It holds CBTC(extra_stop_words=["e0w0"]).fit(first), with the users of `first` below.
    first = planted_stream((30, 30))
    first = sl.Stream(first.posts.assign(user=np.arange(60) % 20))
    loaded = sl.CBTC.load(FORMAT_2)
    assert loaded.events_[["posts", "authors", "story"]].values.tolist() == [[30, 20, 0]] * 2
    assert loaded.events_["name"][1].startswith("e1") and "e0w0" not in loaded.vocabulary_
    assert loaded.partial_fit(first).events_["posts"].tolist() == [30, 30]
    more = planted_stream((10, 10, 30), seed=1)
    assert loaded.partial_fit(more).labels_.tolist() == more.posts["label"].tolist()


def test_a_post_that_is_fed_twice_counts_once(news_stream):
    first = sl.Stream(news_stream.posts.assign(id=np.arange(len(news_stream.posts))))
    fitted = sl.CBTC().fit(first)
    expected_labels = fitted.labels_
    expected_table = fitted.events_.drop(columns="typical")
    edited = sl.Stream(first.posts.assign(id=first.posts["id"] + 5000))
    for repeated in (first, edited):
        assert np.array_equal(fitted.partial_fit(repeated).labels_, expected_labels)
        pd.testing.assert_frame_equal(fitted.events_.drop(columns="typical"), expected_table)


def test_ids_stories_and_kinds_last_across_updates(news_stream):
    fitted = sl.CBTC()
    earlier = None
    for _, batch in news_stream.by_period("week"):
        table = fitted.partial_fit(batch).events_
        is_assigned = fitted.labels_ >= 0
        expected_stories = table["story"][fitted.labels_[is_assigned]]
        assert np.array_equal(fitted.story_labels_[is_assigned], expected_stories)
        if earlier is not None:
            assert table["story"][earlier.index].equals(earlier["story"])
        earlier = table
    assert fitted.stories_["events"].sum() == len(table)


def test_an_event_that_gains_no_post_stays_an_event():
    fitted = sl.CBTC().fit(make_stream().between(end="2024-01-31"))
    (cluster,) = get_clusters(fitted, "quake")
    rng = np.random.default_rng(0)
    texts = [
        f"{rng.choice(QUAKE)} " + " ".join(f"w{i}x{j}" for j in range(40)) for i in range(1200)
    ]
    fitted.partial_fit(stream_of(texts, np.arange(1200) % 19))
    assert fitted._statistics.expected_counts[cluster] > 1  # its words are now common
    assert fitted.events_.loc[cluster, ["posts", "kind"]].tolist() == [20, "event"]


def test_a_post_dated_a_year_ahead_does_not_hide_new_events():
    fitted = sl.CBTC().fit(make_stream(make_posts(VOTE, [117] * 20, "vote")))
    fitted.partial_fit(stream_of(["a stray post"], 480))
    assert fitted.new_events()["cluster"].tolist() == [2]


def test_an_old_cluster_that_flares_up_is_new():
    days = [*range(85, 110), *[117] * 60]
    stream = make_stream(make_posts(VOTE, days, "vote"))
    fitted = sl.CBTC(boost=0).fit(stream.between(end="2024-04-22"))
    (cluster,) = get_clusters(fitted, "vote")
    assert cluster not in fitted.new_events().index
    fitted.partial_fit(stream.between("2024-04-22"))
    assert fitted.events_["start"][cluster] < pd.Timestamp("2024-04-10")
    assert fitted.new_events()["cluster"].tolist() == [cluster]


def test_rebuild_forgets_posts_and_keeps_ids(tmp_path):
    stream = make_stream(make_posts(VOTE, [90] * 20, "vote"))
    fitted = sl.CBTC().fit(stream)
    is_kept = (stream.posts["label"] != "vote").to_numpy()
    rebuilt = fitted.rebuild(stream.select(is_kept), fitted.labels_[is_kept])
    columns = ["cluster", "story", "posts", "kind"]
    pd.testing.assert_frame_equal(rebuilt.events_[columns], fitted.events_[columns][:2])
    assert not set(VOTE) & set(rebuilt.vocabulary_) and len(fitted.events_) == 3
    rebuilt.save(tmp_path / "events.npz")
    updated = sl.CBTC.load(tmp_path / "events.npz").partial_fit(stream.select(~is_kept))
    assert set(updated.labels_) == {3} and set(updated.story_labels_) == {3}
    with pytest.raises(ValueError, match="labels"):
        fitted.rebuild(stream, np.full(len(is_kept), 3))


def test_a_post_of_handles_alone_does_not_follow_an_empty_post():
    posts = stream_of(["", "@ann", "@bob"], 22).posts
    stream = sl.Stream(pd.concat([make_posts(VOTE, [21] * 20, "vote"), posts]))
    assert sl.CBTC().fit_predict(stream)[-3:].tolist() == [-1, -1, -1]


def test_search_looks_through_all_words():
    posts = make_posts(VOTE, [90] * 20, "vote")
    posts.loc[0, "text"] += " Recount"
    fitted = sl.CBTC().fit(make_stream(posts))
    assert "recount" not in fitted.events_["terms"][2]
    assert fitted.search_events("the RECOUNT, vote1")["cluster"].tolist() == [2]
    assert all(fitted.search_events(query).empty for query in ("quake1 vote1", "unknown", ""))


def test_a_failed_batch_changes_nothing(news_stream, monkeypatch):
    first = news_stream.between(end="2024-01-15")
    second = news_stream.between("2024-01-15")
    fitted = sl.CBTC().fit(first)
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(results, "update_descriptions", lambda *_: 1 / 0)
        fitted.partial_fit(second)
    pd.testing.assert_frame_equal(fitted.events_, sl.CBTC().fit(first).events_)
    expected = sl.CBTC().fit(first).partial_fit(second)
    pd.testing.assert_frame_equal(fitted.partial_fit(second).events_, expected.events_)
    assert len(fitted.partial_fit(stream_of([])).events_) == expected.n_clusters_
    assert fitted.partial_fit(stream_of(["", "the"])).labels_.tolist() == [-1, -1]


def test_load_requires_the_custom_tokenizer(tmp_path):
    stream = planted_stream()
    path = tmp_path / "events.npz"
    sl.CBTC(tokenizer=str.split).fit(stream).save(path)
    with pytest.raises(ValueError, match="tokenizer="):
        sl.CBTC.load(path)
    assert sl.CBTC.load(path, str.split).n_clusters_ == 4


def test_any_row_order_gives_the_same_clusters(news_stream):
    stream = news_stream.select(np.r_[:2000, :100])
    order = np.random.default_rng(0).permutation(2100)
    labels = sl.CBTC().fit_predict(stream)
    assert np.array_equal(sl.CBTC().fit_predict(stream.select(order)), labels[order])


def test_a_long_stream_is_processed_in_chunks(monkeypatch):
    monkeypatch.setattr(constants, "CHUNK_SIZE", 100)
    stream = planted_stream()
    labels = sl.CBTC().fit_predict(stream)  # the chunks end within the second and third events
    assert labels.min() == 0 and ari(labels[60:], stream.posts["label"][60:]) == 1


@pytest.mark.parametrize(
    "change",
    [
        *({"window": "week"}, {"s": 8.0}, {"gamma": 4.0}, {"boost": 0.0}, {"min_df": 12}),
        {"sublinear_tf": False},
    ],
    ids=str,
)
def test_each_parameter_changes_the_clusters(news_stream, change):
    assert not np.array_equal(
        sl.CBTC().fit_predict(news_stream), sl.CBTC(**change).fit_predict(news_stream)
    )


def test_resolution_and_min_posts(news_stream):
    largest = [sl.CBTC(resolution=r).fit(news_stream).events_["posts"].max() for r in (0.5, 1)]
    assert largest[0] > 1.2 * largest[1]
    assert sl.CBTC(min_posts=21).fit(make_stream()).events_["posts"].tolist() == [120]


@pytest.mark.parametrize("case", AWKWARD)
def test_awkward_streams(case, tmp_path):
    stream = stream_of(*AWKWARD[case])
    fitted = sl.CBTC().fit(stream)
    assert fitted.posts_.groupby(["text", "time"])["cluster"].nunique().max() == 1
    events = fitted.events_
    assert events.notna().all(axis=None) and events["posts"].sum() == (fitted.labels_ >= 0).sum()
    assert events["peak"].between(events["start"], events["end"]).all()
    fitted.save(tmp_path / "events.npz")
    assert len(sl.CBTC.load(tmp_path / "events.npz").partial_fit(stream).predict(stream))
    sl.plots.event_timeline(fitted)


def test_a_handful_of_posts():
    texts = [
        *(
            "Earthquake shakes Tokyo",
            "Tokyo earthquake stops trains",
            "Trains halted after earthquake",
        ),
        *("Polls open in the election", "Election turnout high at polls", "My cat sleeps all day"),
    ]
    assert sl.CBTC().fit_predict(stream_of(texts, [0, 0, 0, 5, 5, 5])).tolist() == [
        0,
        0,
        0,
        1,
        1,
        -1,
    ]


@pytest.mark.parametrize(
    ("n", "step", "whole", "first_batch"),
    [
        (1, "D", "day", "day"),
        (500, "s", "day", "5min"),
        (500, "3min", "hour", "day"),
        (5000, "3h", "day", "day"),
        (500, "2D", "week", "week"),
        (50, "MS", "month", "month"),
    ],
)
def test_the_window_is_a_day_unless_there_is_a_reason(n, step, whole, first_batch):
    times = pd.date_range("2024", periods=n, freq=step)
    assert timing.choose_event_window(times) == whole
    assert timing.choose_event_window(times, is_partial=True) == first_batch


def test_the_timeline_shows_the_strongest_and_counts_the_rest():
    fitted = sl.CBTC().fit(make_stream(make_posts(VOTE, [90] * 40, "vote")))
    ax = sl.plots.event_timeline(fitted, 1)
    assert any(text.get_text().startswith("2. vote") for text in ax.findobj(Text))
    assert ax.get_xlabel().endswith("not shown: 1 event and 1 theme")


def test_the_timeline_takes_ids_names_and_stories():
    fitted = sl.CBTC().fit(make_story_stream())
    ids = fitted.events_.query("kind == 'event'").index[-2:]
    ax = sl.plots.event_timeline(fitted, events=ids, names={ids[0]: "Hearing"}, by_story=True)
    labels = [text.get_text() for text in ax.texts]
    assert len(labels) == 3 and labels[0].startswith("Story: ")
    assert labels[1].startswith(f"{ids[0]}. Hearing (")
    with pytest.raises(ValueError, match="999"):
        sl.plots.event_timeline(fitted, events=[999])
