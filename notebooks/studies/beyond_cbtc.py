"""The default CBTC: its scores, an ablation of every constant, and two controls.

The streams on which each setting was chosen:

- The tuned constants of `streamlab.events.constants` that shape clusters and stories, the forms of
  the kernels, and the defaults of s and boost: together, in about 250 runs, on `TUNING_PARTS`,
  "simulated chatter", and days 2 to 5 of Event2012 and of Event2018. A few runs also scored the
  whole streams, so none of the eight is held out. The later days of those two benchmarks were
  scored once, after the last change.
- `MIN_WORD_SHARE`, `MIN_BURST_SHARE` and the scan's fractions: on "simulated chatter" with seeds 0
  to 2, on permuted timestamps, and by reading the streams of `event_judgements.csv`.
- The other constants were set beforehand, and not tuned.

A mixture of multinomials, each smoothed towards the stream's word frequencies, was tried in place
of the von Mises-Fisher components, at ten settings with and without burst features. Its best
two-level F1 on the tuning parts was 0.75, so it was dropped.
"""

from dataclasses import fields
from functools import cache
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

import streamlab as sl
from streamlab.estimators.cbtc.online import OnlineClusterer
from streamlab.estimators.cbtc.posts import EncodedPosts, PostEncoder
from streamlab.events import constants
from studies import streams

MINUTES = 8
SIMULATED = "simulated chatter"
# The earliest fraction of each stream's posts that settings were compared on.
TUNING_PARTS = {
    "headlines": 1.0,
    "googlenews": 1.0,
    "trec": 0.5,
    "crisis": 0.5,
    "timelines": 1.0,
    "tdt2": 1.0,
    "senate tags": 0.4,
    "needles": 1.0,
}
PERMUTED = ("health", "senate, 2021", "needles", SIMULATED)
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "no burst features": {"boost": 0.0},
    "resolution 0.8": {"resolution": 0.8},
    "resolution 1.25": {"resolution": 1.25},
    "window by window": {},
}
# A lower and a higher value of each constant and parameter. Some switch a stage off.
ABLATIONS: dict[str, tuple[float, float]] = {
    "WINDOW_POSTS": (30, 300),
    "CENTROID_EXPONENT": (0.5, 1.0),
    "MIN_CENTROID_WEIGHT": (0.0, 0.04),
    "MAX_CLUSTERS_PER_FEATURE": (30, 10_000),
    "SEED_THRESHOLD": (0.35, 1.4),
    "CONCENTRATION": (20.0, 60.0),
    "BACKGROUND_LOG_ODDS": (0.0, 12.0),
    "ROUND_COUNT": (1, 4),
    "NEIGHBOR_COUNT": (5, 60),
    "HALF_RELIABILITY_POSTS": (0, 16),
    "EVENT_THRESHOLD": (0.15, 10.0),
    "STORY_THRESHOLD": (0.04, 10.0),
    "MIN_WORD_SHARE": (0.0, 0.7),
    "MIN_BURST_SHARE": (0.0, 0.8),
    "FALSE_DISCOVERY_RATE": (0.005, 0.5),
    "DEGREES_OF_FREEDOM": (1, 30),
    "MIN_DUPLICATE_OVERLAP": (0.5, 2.0),
    "DENSE_FRACTION": (0.01, 0.5),
    "HORIZON": (7, 365),
    "POSTING_LIST_CAPACITY": (4, 64),
    "OUTLIER_BUFFER_SIZE": (1, 20_000),
    "RETEST_GROWTH": (1.01, 4.0),
    "CHUNK_SIZE": (5_000, 1_000_000),
    "s": (2.0, 4.0),
    "gamma": (0.25, 1.0),
    "boost": (0.0, 2.5),
}
PLANTED_EVENT_COUNT = 40
PLANTED_POST_COUNT = 8
BACKGROUND_POST_COUNT = 20_000


def compute_best_f1(truth: pd.Series, labels: np.ndarray) -> pd.Series:
    """Return each true event's best F1 with one cluster. A post at -1 is a cluster of its own."""
    clusters = pd.Series(np.where(labels < 0, -1 - np.arange(len(labels)), labels))
    pairs = pd.DataFrame({"event": truth.to_numpy(), "cluster": clusters})
    overlaps = pairs.value_counts().reset_index()
    event_sizes = overlaps["event"].map(pairs["event"].value_counts()).astype(int)
    cluster_sizes = overlaps["cluster"].map(clusters.value_counts())
    return (2 * overlaps["count"] / (event_sizes + cluster_sizes)).groupby(overlaps["event"]).max()


def score_levels(truth: pd.Series, labels: np.ndarray, stories: np.ndarray) -> dict[str, float]:
    """Return F1, ARI and NMI of the clusters, the two-level F1, and ARI and NMI of the stories.

    The two-level F1 takes, for each true event, the better of its best cluster and its best story.
    """
    story_scores = sl.metrics.score_events(truth, stories)
    best_f1 = np.maximum(compute_best_f1(truth, labels), compute_best_f1(truth, stories))
    return sl.metrics.score_events(truth, labels) | {
        "two_level_f1": float(best_f1.mean()),
        "story_ari": story_scores["ari"],
        "story_nmi": story_scores["nmi"],
    }


def fit_by_period(model: sl.CBTC, stream: sl.Stream, period: str) -> pd.DataFrame:
    """Return `posts_` with the labels that each post gets when its own period arrives."""
    batches = [model.partial_fit(batch).posts_ for _, batch in stream.by_period(period)]
    return pd.concat(batches).loc[stream.posts.index]


def summarize_fit(model: sl.CBTC, posts: pd.DataFrame) -> dict[str, float]:
    """Return the scores and counts of a fit. `chatter` is the unlabelled share of event posts."""
    event_ids = model.events_.query("kind == 'event'").index
    labels = posts["cluster"].to_numpy()
    return score_levels(posts["label"], labels, posts["story"].to_numpy()) | {
        "clusters": model.n_clusters_,
        "stories": len(model.stories_),
        "events": len(event_ids),
        "unassigned": np.mean(labels < 0),
        "chatter": posts["label"][np.isin(labels, event_ids)].isna().mean(),
    }


def score_variant(data: str, variant: str) -> dict[str, float]:
    """Score one variant on one labelled stream. The online algorithm makes no random choice."""
    stream = streams.load(data)
    if variant == "window by window":
        model = sl.CBTC(window=streams.get_window(data))
        return summarize_fit(model, fit_by_period(model, stream, streams.get_window(data)))
    model = sl.CBTC(**VARIANTS[variant]).fit(stream)
    return summarize_fit(model, model.posts_)


@cache
def encode_tuning_part(data: str) -> EncodedPosts:
    """Tokenize a stream's tuning part once for all ablations."""
    posts = streams.load(data).posts
    posts = posts[posts["time"] <= posts["time"].quantile(TUNING_PARTS[data])]
    encoder = PostEncoder(tokenizer=None, stop_list=sl.text.choose_stop_words(posts["text"]))
    return encoder.encode_posts(posts, add_words=True)


def score_ablation(name: str, side: str, names: list[str]) -> dict[str, Any]:
    """Change one setting to its "low" or "high" value. The `name` "default" changes none.

    The scores are means over the tuning parts of `names`. Those that start with `weekly_` are of
    the simulated stream, fed week by week, where the test and the updates have a part.
    """
    changes = {name: ABLATIONS[name][side == "high"]} if name in ABLATIONS else {}
    is_parameter = name in {field.name for field in fields(OnlineClusterer)}
    parameters: dict[str, Any] = changes if is_parameter else {}
    with mock.patch.dict(vars(constants), {} if is_parameter else changes):
        scores = []
        for posts in map(encode_tuning_part, names):
            result = OnlineClusterer(**parameters).fit(posts, None)
            scores.append(score_levels(posts.table["label"], result.labels, result.story_labels))
        model = sl.CBTC(**parameters)
        weekly = summarize_fit(model, fit_by_period(model, streams.load(SIMULATED), "week"))
    means = pd.DataFrame(scores, columns=["f1", "two_level_f1", "story_ari"]).mean().to_dict()
    weekly_scores = {f"weekly_{key}": weekly[key] for key in ("f1", "events", "chatter")}
    return {"value": changes.get(name, np.nan)} | means | weekly_scores


def count_events(data: str, times: str) -> dict[str, int]:
    """Count the clusters and events of a stream, with "real" or "permuted" timestamps."""
    model = sl.CBTC().fit(streams.load(data if times == "real" else f"{data}, shuffled"))
    return {"clusters": model.n_clusters_, "events": int((model.events_["kind"] == "event").sum())}


def find_planted_events(data: str, seed: int) -> dict[str, int]:
    """Plant small events of `data`, each within a week, in a year of health tweets.

    An event is found if a cluster of kind "event" has an F1 of 0.5 or more with it.
    """
    rng = np.random.default_rng(seed)
    year = streams.load("health").between("2013-04", "2014-04").posts[["time", "text"]]
    parts = [year.iloc[rng.permutation(len(year))[:BACKGROUND_POST_COUNT]]]
    source = streams.load(data).posts.drop_duplicates("text")
    sizes = source["label"].value_counts()
    for label in rng.permutation(sizes.index[sizes >= PLANTED_POST_COUNT])[:PLANTED_EVENT_COUNT]:
        posts = source[source["label"] == label].sample(PLANTED_POST_COUNT, random_state=rng)
        days = rng.uniform(0, 358) + rng.uniform(0, 7, PLANTED_POST_COUNT)
        times = pd.Timestamp("2013-04") + pd.to_timedelta(days, "D").round("s")
        parts.append(posts[["text", "label"]].assign(time=times))
    posts = pd.concat(parts, ignore_index=True)
    model = sl.CBTC().fit(sl.Stream(posts))
    is_in_event = np.isin(model.labels_, model.events_.query("kind == 'event'").index)
    best_f1 = compute_best_f1(posts["label"], np.where(is_in_event, model.labels_, -1))
    return {"posts": len(posts), "planted": len(best_f1), "found": int((best_f1 >= 0.5).sum())}


def run() -> dict[str, pd.DataFrame]:
    real = streams.filter_available(*streams.EVENT_STREAMS)
    part_names = {"names": {len(real): real}}
    ablations = [
        {"name": ["default"], "side": ["default"]} | part_names,
        {"name": list(ABLATIONS), "side": ["low", "high"]} | part_names,
    ]
    sources = ["headlines", "googlenews"] if streams.filter_available("health") else []
    permuted = {"data": streams.filter_available(*PERMUTED), "times": ["real", "permuted"]}
    planted = {"data": [name for name in sources if name in real], "seed": [10, 11]}
    tables = sl.experiments.run_grids(
        {
            "scores": (score_variant, {"data": [*real, SIMULATED], "variant": list(VARIANTS)}),
            "permuted": (count_events, permuted),
            "planted": (find_planted_events, planted),
            "ablation": (score_ablation, ablations),
        }
    )
    return tables | {"ablation": tables["ablation"].rename(columns={"names": "streams"})}
