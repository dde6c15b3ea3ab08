"""The tables of the CBTC slides, rerun with controls, and the measurements behind their claims."""

import time
import warnings
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn import config_context

import streamlab as sl
from streamlab import cbtc
from streamlab.experiments import run_grids
from streamlab.metrics import score_documents
from studies import event_rivals, streams
from studies.cbtc_streams import GAMMA, P_DOCS, P_TERMS, Documents, S, build_documents

MINUTES = 10
STREAMS = (*streams.GENERATED, *streams.DATED, "simulated news")
# A seed resamples a generated stream; on a dated stream it affects only the method. CBTC's score
# there is multimodal, so a few seeds may all agree and still be unrepresentative.
SEEDS = tuple(range(10))
N_STARTS = 100
MEASURES = ["purity", "f1", "nmi"]

make_published_model = partial(sl.CBTC.published, s=S, gamma=GAMMA, p_docs=P_DOCS, p_terms=P_TERMS)


@lru_cache(maxsize=len(SEEDS))
def load_stream(data: str, timeline: str, seed: int) -> sl.Stream:
    return streams.load(data if timeline == "default" else f"{data}, {timeline}", seed)


@lru_cache(maxsize=len(SEEDS))
def load_documents(data: str, timeline: str, seed: int) -> Documents:
    return build_documents(load_stream(data, timeline, seed), streams.get_window(data))


def describe_stream(data: str, timeline: str = "default", seed: int = 0) -> dict[str, float]:
    """Return one row of the data table."""
    docs = load_documents(data, timeline, seed)
    sizes = pd.Series(docs.truth).value_counts()
    entropy = cbtc.compute_temporal_entropy(docs.truth, docs.windows)
    N, V = docs.counts.shape
    T = len(docs.dates)
    return {
        "classes": len(sizes),
        "N": N,
        "balance": sizes.min() / sizes.max(),
        "V": V,
        "terms per document": docs.counts.nnz / N,
        "T": T,
        "B": docs.detect_bursts()["term"].nunique(),
        "documents per window": N / T,
        "H_S": entropy.mean(),
        "H_S spread": entropy.std(),
    }


def run_random_restarts(docs: Documents, scheme: str, n_starts: int, seed: int) -> pd.DataFrame:
    """Return the scores and cohesion of spherical k-means from each random initialization."""
    X = cbtc.build_representation(
        cbtc.compute_tfidf(docs.counts), docs.compute_burst_weights(), scheme
    )
    truth, classes = pd.factorize(docs.truth)
    rng = np.random.default_rng(seed)
    runs = (cbtc.run_spherical_kmeans(X, len(classes), random_state=rng) for _ in range(n_starts))
    with config_context(skip_parameter_validation=True):  # validation is slower than this k-means
        rows = [score_documents(truth, run.labels) | {"cohesion": run.cohesion} for run in runs]
    return pd.DataFrame(rows)


def summarize_restarts(data: str, timeline: str, seed: int, space: str) -> pd.DataFrame:
    """Return the restarts' mean scores, their maxima, and the most cohesive run's scores."""
    scheme = {"X": "TF-IDF", "XB": "employed B-VSM"}[space]
    runs = run_random_restarts(load_documents(data, timeline, seed), scheme, N_STARTS, seed)
    rows = {
        f"{space} average": runs.mean(),
        f"{space} best": runs.max(),
        f"{space} most cohesive": runs.loc[runs["cohesion"].idxmax()],
    }
    return pd.DataFrame(rows).T[MEASURES].reset_index(names="method")


def _fit_and_score(model: sl.CBTC, stream: sl.Stream) -> dict[str, float]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # too few bursts
        labels = model.fit(stream).labels_
    return score_documents(stream.posts["label"][labels >= 0], labels[labels >= 0])


def score_published(
    data: str, timeline: str, seed: int, k_factor: int = 2, **params: Any
) -> dict[str, float]:
    """Score the published CBTC, with the true k and k' = `k_factor` k, on posts with a word."""
    stream = load_stream(data, timeline, seed)
    k = stream.posts["label"].nunique()
    window = streams.get_window(data)
    defaults = {"n_clusters": k, "k_prime": k_factor * k, "window": window, "random_state": seed}
    return _fit_and_score(make_published_model(**defaults | params), stream)


def score_default(data: str, timeline: str, seed: int) -> dict[str, float]:
    """Score `CBTC(n_clusters=k)` with the true k, and defaults otherwise."""
    stream = load_stream(data, timeline, seed)
    return _fit_and_score(
        sl.CBTC(n_clusters=stream.posts["label"].nunique(), random_state=seed), stream
    )


def score_lsa(data: str, timeline: str, seed: int) -> dict[str, float]:
    posts = load_stream(data, timeline, seed).posts
    labels = event_rivals.lsa_kmeans(posts["text"], posts["label"].nunique(), seed)
    return score_documents(posts["label"], labels)


METHODS: dict[str, Callable] = {
    "X random": partial(summarize_restarts, space="X"),
    "XB random": partial(summarize_restarts, space="XB"),
    "X-3k": partial(score_published, k_factor=3),
    "X-2k": partial(score_published, k_factor=2),
    "XB-3k": partial(score_published, k_factor=3, representation="XB"),
    "XB-2k": partial(score_published, k_factor=2, representation="XB"),
    "LSA + k-means": score_lsa,
    "CBTC default": score_default,
}
# Ablations and sensitivity: each changes one setting of X-2k.
VARIANTS: dict[str, Callable] = {
    "s = 2": partial(score_published, s=2.0),
    "s = 8": partial(score_published, s=8.0),
    "γ = 0.5": partial(score_published, gamma=0.5),
    "γ = 2": partial(score_published, gamma=2.0),
    "k' = k": partial(score_published, k_factor=1),
    "centroids": partial(score_published, p_docs=1.0, p_terms=1.0),
}


def run_method(data: str, timeline: str, seed: int, method: Callable) -> Any:
    return method(data, timeline, seed)


def compare_schemes(data: str, seed: int) -> list[dict[str, Any]]:
    """Return the mean NMI of ten random initializations in each representation."""
    docs = load_documents(data, "default", seed)
    return [
        {"scheme": scheme, "nmi": run_random_restarts(docs, scheme, 10, seed)["nmi"].mean()}
        for scheme in cbtc.REPRESENTATIONS
    ]


def compute_class_agreement(members: Any, truth: np.ndarray) -> np.ndarray:
    """Return, per column of `members` (N, V), the probability that two posts share a class."""
    by_class = (members > 0).T @ np.eye(truth.max() + 1)[truth]
    sizes = by_class.sum(axis=1)
    return (by_class * (by_class - 1)).sum(axis=1) / np.maximum(sizes * (sizes - 1), 1)


def measure_premises(data: str, seed: int) -> dict[str, float]:
    """Measure each assumption of CBTC separately."""
    docs = load_documents(data, "default", seed)
    truth, classes = pd.factorize(docs.truth)
    X = cbtc.normalize_rows(cbtc.compute_tfidf(docs.counts))
    W = docs.compute_burst_weights()
    centroids = cbtc.normalize_rows(np.eye(len(classes))[truth].T @ X)
    typicality = (
        pd.Series((X @ centroids.T)[np.arange(len(truth)), truth]).groupby(truth).rank(pct=True)
    )
    bursty_fraction = pd.Series((X.power(2) * (W > 0)).sum(axis=1)).groupby(truth).rank(pct=True)
    repeated_words = np.flatnonzero((W > 0).sum(axis=0) >= 2)

    dominant_fractions = []
    for words in cbtc.segment_graph(cbtc.build_coburst_graph(W), 2 * len(classes), seed):
        rows = np.unique(W[:, words].nonzero()[0])
        dominant = np.bincount(truth[rows]).argmax()
        # The dominant class's fraction of the total similarity of these posts to the prototype.
        similarities = [
            X[rows] @ cbtc.build_synthetic_prototype(X[rows], *p)
            for p in [(P_DOCS, P_TERMS), (1, 1)]
        ]
        dominant_fractions.append(
            [values[truth[rows] == dominant].sum() / values.sum() for values in similarities]
        )

    start = time.process_time()
    docs.detect_bursts()
    middle = time.process_time()
    score_published(data, "default", seed)
    return {
        "bursts' share of time": (middle - start) / (time.process_time() - middle),
        "agreement in bursts": compute_class_agreement(W, truth)[repeated_words].mean(),
        "agreement at any time": compute_class_agreement(docs.counts, truth)[repeated_words].mean(),
        "bursty is typical": bursty_fraction.corr(typicality),
        "dominant share, synthetic": np.mean(dominant_fractions, axis=0)[0],
        "dominant share, centroid": np.mean(dominant_fractions, axis=0)[1],
    }


def run() -> dict[str, pd.DataFrame]:
    """Return the tables "scores", "data", "schemes" and "premises"."""

    def select_methods(*names: str) -> dict[str, Callable]:
        return {name: METHODS[name] for name in names}

    score_grid = []
    data_grid = []
    sample_grid = []
    cbtc_methods = select_methods("X-3k", "X-2k", "XB-3k", "XB-2k", "CBTC default")
    for data in streams.filter_available(*STREAMS):
        is_generated = data in streams.GENERATED
        stream_seeds = SEEDS if is_generated else SEEDS[:1]
        sample_grid.append({"data": [data], "seed": stream_seeds[:3]})
        plan = [
            ("default", stream_seeds, select_methods("X random", "XB random")),
            ("default", SEEDS, cbtc_methods | select_methods("LSA + k-means") | VARIANTS),
            ("shuffled", SEEDS, select_methods("X-2k")),
        ]
        if is_generated:  # random restarts on X and LSA do not use the times
            plan.append(("mixed", SEEDS, select_methods("XB random") | cbtc_methods))
        score_grid += [
            {"data": [data], "timeline": [t], "seed": s, "method": m} for t, s, m in plan
        ]
        timelines = ["default", "mixed"] if is_generated else ["default"]
        data_grid.append({"data": [data], "timeline": timelines, "seed": stream_seeds})
    return run_grids(
        {
            "scores": (run_method, score_grid),
            "data": (describe_stream, data_grid),
            "schemes": (compare_schemes, sample_grid),
            "premises": (measure_premises, sample_grid),
        }
    )
