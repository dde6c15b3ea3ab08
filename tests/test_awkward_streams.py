"""Awkward exports, from a CSV file through both estimators: a right result or a clear error."""

import io

import numpy as np
import pandas as pd
import pytest

import streamlab as sl
from streamlab.metrics import nmi

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")

ENGLISH = ["bread oven flour dough butter garlic", "rocket orbit moon planet comet launch"]
BOTH = pytest.mark.parametrize("published", [False, True], ids=["default", "published"])


def two_camps(themes=ENGLISH, space=" "):
    """Twelve users in three months, in no order. Even users have one theme and odd the other."""
    rng = np.random.default_rng(0)
    user = rng.permutation(360) % 12
    return pd.DataFrame(
        {
            "user": [f"{number:03}" for number in user],
            "time": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(91, size=360), "D"),
            "text": [space.join(rng.choice(themes[number % 2].split(), 5)) for number in user],
            "label": user % 2,
        }
    )


def read(posts, follows=None):
    files = (None if t is None else io.StringIO(t.to_csv(index=False)) for t in (posts, follows))
    return sl.read_stream(*files)


def fit_users(stream, published, k=2):
    make = sl.UCIT.published if published else sl.UCIT
    model = make(n_topics=4, n_clusters=k, n_iter=15, progress=False, random_state=0).fit(stream)
    assert np.isfinite(model.interests()).all(axis=None) and np.isfinite(model.phi_).all()
    assert not model.labels_.duplicated(["period", "user"]).any()
    assert set(model.labels_["user"]) == set(stream.posts["user"])
    assert model.clusters()["size"].sum() == len(
        model.members().query("posts > 0 and cluster >= 0")
    )
    return model


def fit_events(stream, published, k=2):
    model = (sl.CBTC.published if published else sl.CBTC)(n_clusters=k).fit(stream)
    assert model.posts_.index.equals(stream.posts.index)
    assert np.isfinite(model.prototypes_.sum()) and model.posts_["similarity"].notna().all()
    return model


def assert_camps_found(stream, published):
    """Both estimators recover the camps, judged on the posts that have a label."""
    users, events = fit_users(stream, published), fit_events(stream, published)
    posts = stream.posts.assign(event=events.labels_).dropna(subset="label")
    latest = users.labels_.groupby("user")["cluster"].last()
    assert nmi(posts["label"], posts["user"].map(latest)) == pytest.approx(1)
    assert nmi(posts["label"], posts["event"]) == pytest.approx(1)
    return users, events


def with_posts(*texts, user="000", time="2024-02-10"):
    extra = pd.DataFrame({"user": user, "time": pd.Timestamp(time), "text": texts})
    posts = two_camps()
    return pd.concat([posts[:100], extra, posts[100:]])


@BOTH
def test_empty_one_word_and_repeated_posts(published):
    stream = read(with_posts("", "🙂 the", "bread", *["bread oven"] * 30))
    _, events = assert_camps_found(stream, published)
    assert list(np.flatnonzero(events.labels_ == -1)) == [100, 101]


@BOTH
def test_only_one_word_posts(published):
    posts = two_camps()
    stream = read(posts.assign(text=np.where(posts["label"], "rocket", "bread")))
    if published:  # one word makes no biterm, and the paper's model sees nothing else
        fit_users(stream, published)
    else:
        assert_camps_found(stream, published)


@BOTH
def test_only_empty_posts(published):
    stream = read(two_camps().assign(text=""))
    for fit in (fit_events, fit_users):
        with pytest.raises(ValueError, match="word"):
            fit(stream, published)


@BOTH
def test_one_post_repeated(published):
    stream = read(two_camps().assign(text="bread oven flour"))
    fit_users(stream, published)
    assert set(fit_events(stream, published, "auto").labels_) == {0}
    with pytest.raises(ValueError, match="distinct"):
        fit_events(stream, published)


@BOTH
def test_a_month_with_no_posts(published):
    users, _ = assert_camps_found(read(two_camps().query("time.dt.month != 2")), published)
    table = users.labels_.pivot(index="period", columns="user", values="cluster")
    assert table.loc["2024-02-01"].equals(table.loc["2024-01-01"])


@BOTH
def test_all_posts_at_one_instant(published):
    users, _ = assert_camps_found(read(two_camps().assign(time="2024-01-01 12:00")), published)
    assert len(users.labels_) == 12


@BOTH
@pytest.mark.parametrize("stray", ["1970-01-01", "2099-12-31"])
def test_a_stray_date(published, stray):
    users, _ = assert_camps_found(read(with_posts("bread oven flour", time=stray)), published)
    assert len(users.labels_) == 3 * 12


def test_a_user_with_only_links_and_emoji_is_in_no_summary():
    stream = read(with_posts("🙂 https://example.org/a", user="mute", time="2024-03-05"))
    model = fit_users(stream, published=False)
    assert model.members().query("cluster == -1")["user"].tolist() == ["mute"]
    tables = model.clusters(), model.cluster_words(), model.typical_users(n=9)
    for table in (*tables, model.typical_posts(stream, n=99)):
        assert set(table["cluster"]) == {0, 1}


def test_sizes_leave_out_users_who_have_gone():
    model = fit_users(read(two_camps().query("user >= '004' or time < '2024-02'")), published=False)
    assert model.clusters("2024-01")["size"].tolist() == [6, 6]
    assert model.clusters()["size"].tolist() == [4, 4]


@BOTH
def test_followees_who_never_post(published):
    posts = two_camps()
    follows = pd.DataFrame({"follower": posts["user"].unique(), "followee": "ghost"})
    users, _ = assert_camps_found(read(posts, follows), published)
    assert users.labels_.equals(fit_users(read(posts), published).labels_)


@BOTH
def test_one_topic(published):
    stream = read(two_camps([ENGLISH[0]] * 2))
    assert fit_users(stream, published, 1).n_clusters_ == 1
    assert set(fit_events(stream, published).labels_) == {0, 1}
    make = sl.UCIT.published if published else sl.UCIT
    model = make(n_topics=1, n_clusters=2, progress=False, random_state=0).fit(stream)
    assert np.allclose(model.interests(), 1)


@BOTH
def test_more_clusters_than_users_or_posts(published):
    stream = read(two_camps()[:5])
    assert fit_users(stream, published, 20).n_clusters_ <= stream.posts["user"].nunique()
    with pytest.raises(ValueError, match="Lower n_clusters"):
        fit_events(stream, published, 20)


def test_a_post_of_5000_words():
    essay = " ".join(np.random.default_rng(0).choice(ENGLISH[0].split(), 5000))
    assert_camps_found(read(with_posts(essay)), published=False)


def test_100_000_users_who_follow_one_account():
    n = 100_000
    camp = np.arange(n) % 2
    text = np.where(camp, "rocket orbit", "bread oven")
    posts = pd.DataFrame({"user": range(n), "time": "2024-01-01", "text": text})
    stream = read(posts, pd.DataFrame({"follower": range(1, n), "followee": 0}))
    labels = fit_users(stream, published=False).labels_
    assert nmi(labels["user"].astype(int) % 2, labels["cluster"]) > 0.99
    assert nmi(camp, fit_events(stream, published=False).labels_) == pytest.approx(1)


@pytest.mark.parametrize(
    ("themes", "space"),
    [
        (["хлеб печь мука тесто", "ракета орбита луна комета"], " "),
        (["خبز فرن طحين عجين", "صاروخ مدار قمر كوكب"], " "),
        (["रोटी आटा मक्खन रसोई", "रॉकेट कक्षा चाँद ग्रह"], " "),
        (["面包 烤箱 面粉 黄油", "火箭 轨道 月球 行星"], ""),
        (["パン 小麦粉 焼く 台所", "ロケット 軌道 惑星 彗星"], ""),
    ],
)
def test_any_language(themes, space):
    assert_camps_found(read(two_camps(themes, space)), published=False)


def test_a_frame_whose_index_repeats():
    assert_camps_found(sl.read_stream(two_camps().set_axis([0, 1] * 180)), published=False)
