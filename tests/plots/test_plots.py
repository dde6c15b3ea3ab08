import io
import warnings

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import streamlab as sl

SPECIAL_TEXTS = ["$\\nope$", "a$b_$c", "<b>&amp;", "_hidden", "東京\U0010fffd", "x" * 300]


@pytest.fixture(autouse=True)
def close_figures():
    yield
    plt.close("all")


def render_texts(ax):
    """Render the figure and return its visible texts."""
    with warnings.catch_warnings(action="error"):
        ax.figure.savefig(io.BytesIO(), format="raw", dpi=40)
    return [text.get_text() for text in ax.figure.findobj(Text) if text.get_visible()]


def make_stream(rows):
    posts = pd.DataFrame(rows, columns=["user", "time", "text"])
    return sl.Stream(posts.astype({"time": "datetime64[us]"}))


@pytest.fixture(scope="module")
def users():
    stream = sl.datasets.simulate_users(n_users=40, n_posts=1500, n_groups=3, n_months=4)
    return sl.UCIT(n_topics=6, n_clusters=3, n_iter=5, progress=False, random_state=0).fit(stream)


def test_stacks_reach_the_sum_of_the_largest_shares(users):
    shares = users.topic_shares().pivot(index="period", columns="topic", values="share")
    user = users.theta(users.periods_[0]).index[3]
    theta = pd.DataFrame([users.theta(period).loc[user] for period in users.periods_])
    for ax, table in [
        (sl.plots.topic_shares(users, 2), shares[shares.max().nlargest(2).index]),
        (sl.plots.user_interests(users, user, 2), theta[theta.sum().nlargest(2).index]),
    ]:
        top = ax.collections[-1].get_paths()[0].vertices[:, 1].max()
        assert top == pytest.approx(table.sum(axis=1).max())
    with pytest.raises(ValueError, match="no post by 'nobody'"):
        sl.plots.user_interests(users, "nobody")


def test_map_shows_each_cluster_on_the_principal_axes(users):
    period = users.periods_[1] + pd.Timedelta(days=9)
    points = users.points(period)
    u, s, _ = np.linalg.svd(points - points.mean(), full_matrices=False)
    clusters = users.labels_.query("period == @users.periods_[1]")["cluster"].to_numpy()
    _, *dots = sl.plots.user_map(users, period).collections
    for cluster, dot in zip(np.unique(clusters), dots, strict=True):
        expected = (u * s)[clusters == cluster, :2]
        assert abs(dot.get_offsets().data) == pytest.approx(abs(expected), abs=1e-4)
    partial_labels = pd.Series("x", points.index[:5])
    assert [
        len(c.get_offsets()) for c in sl.plots.user_map(users, period, partial_labels).collections
    ] == [
        len(points) - 5,
        5,
    ]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("n_users", "n_topics"), [(3, 4), (1, 1)])
def test_one_cluster_and_one_period_with_special_characters(n_users, n_topics):
    names = SPECIAL_TEXTS[:n_users]
    stream = make_stream(
        [(name, "2024-03-05", " ".join(SPECIAL_TEXTS[i:])) for i, name in enumerate(names)]
    )
    words = {"tokenizer": str.split, "stop_words": ()}
    model = sl.UCIT(n_topics, n_clusters=1, lam=0, progress=False, random_state=0, **words).fit(
        stream
    )
    with warnings.catch_warnings(action="ignore"):  # that nothing bursts
        events = sl.CBTC(n_clusters=1, min_df=1, **words).fit(stream)
    communities = pd.Series(names, names)
    for plot, arguments in [
        (sl.plots.cluster_flows, [model]),
        (sl.plots.user_interests, [model, names[0]]),
        (sl.plots.topic_shares, [model]),
        (sl.plots.user_map, [model]),
        (sl.plots.user_map, [model, None, communities]),
        (sl.plots.event_timeline, [events]),
        (sl.plots.community_timeline, [sl.community_bursts(communities, events)]),
    ]:
        _, ax = plt.subplots(layout="constrained")
        assert plot(*arguments, ax=ax) is ax
        assert ax.get_xlabel() in render_texts(ax) and ax.get_xlabel()
    assert names[0] in render_texts(sl.plots.user_interests(model, names[0]))


def test_community_bars_start_at_their_lags_and_keep_their_names():
    start = pd.to_datetime(["2024-01-01", "2024-01-04", "2024-01-06"])
    bursts = pd.DataFrame(
        {
            "wave": 0,
            "terms": [SPECIAL_TEXTS] * 3,
            "community": SPECIAL_TEXTS[1:4],
            "start": start,
            "end": pd.Timestamp("2024-01-08"),
            "weight": 1.0,
            "lag": start - start[0],
            "role": ["first", "later", "later"],
        }
    )
    ax = sl.plots.community_timeline(bursts)
    assert sorted((bar.get_x(), bar.get_width()) for bar in ax.containers[0]) == [
        (0, 7),
        (3, 4),
        (5, 2),
    ]
    assert {*SPECIAL_TEXTS[1:4], "significant lead"} < set(render_texts(ax))
    tied = sl.plots.community_timeline(bursts.assign(role="tied"))
    assert "significant lead" not in render_texts(tied)


def test_a_timestamp_outlier_leaves_the_timeline_readable():
    stream = sl.datasets.simulate_news(n_posts=400, n_events=3, n_days=20)
    stream.posts.loc[stream.posts.index[0], "time"] = pd.Timestamp("1970-01-01")
    events = sl.CBTC.published(n_clusters=3, window="day").fit(stream)
    ax = sl.plots.event_timeline(events)
    assert len(ax.collections) == 3 and 5 < np.ptp(ax.get_xlim()) <= 20
    assert sum(events.events_["terms"][0][0] in text for text in render_texts(ax)) >= 1


def test_plain_uses_fallback_fonts_and_replaces_missing_glyphs():
    _, ax = plt.subplots()
    sl.plots.set_plain_text(ax.set_title("$é$ ⨀ 𝔸\U0010fffd ⌒"))
    assert "$é$ ⨀ 𝔸□ ⌒" in render_texts(ax)


@pytest.mark.parametrize(
    "methods",
    [
        "UCIT|UCIT avg+ψ|UCIT avg|UCIT ψ|UCT|TF-IDF k-means|GSDMM|LDA|author-topic|DTM|"
        "topics over time|TTM|graph alone|TF-IDF + followees + history + LSA",
        "CBTC|X-2k|X-3k|random starts|best start|shuffled times|LSA + k-means|LSA + time|embedding",
    ],
)
def test_methods_that_share_a_figure_differ_in_colour(methods):
    names = methods.split("|")
    assert len({sl.plots.color(name) for name in names}) == len(names)
