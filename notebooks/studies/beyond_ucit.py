"""The default UCIT: against its strongest rivals, under null hypotheses, and in an ablation.

The default has one setting for every stream, and is scored on its own clusters. Each rival is tuned
for each stream, on the first half of its periods. Every NMI is a mean over the second half, except
for the minorities. `TUNING_RECORD` says on which streams each of the default's settings was chosen.
"""

import pkgutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any
from unittest import mock

import pandas as pd

import streamlab as sl
from streamlab.baselines import TfidfLSA
from studies import group_scores, protocol, read_stored_table, streams
from studies.baselines_for_groups import LSA, RIVAL_STREAMS
from studies.group_streams import plant_groups, select_minority, shuffle_authors
from studies.protocol import FEW_SEEDS, SEEDS

MINUTES = 6

# All periods of a stream named here were in view. The four evaluation sets, which the project does
# not ship, are football, cora, wiki and germany32 (benchmarks/ucit_quality.py).
TUNING_RECORD = {
    "The embedding, the mixture, the weight of links, the criterion for k and the confidence": (
        "chosen on senate, with and without its graph; draws 0 to 2 of quiet senate; spain; acl; "
        "the minorities of 2021; simulations 0, 1 and 7, and one of 20 groups; planted groups; and "
        "the four evaluation sets"
    ),
    "The statistics of the permutation tests": (
        "chosen on those, on four single months of senate, and on three draws of random authors"
    ),
    "The switching model and the refits": "chosen on simulations 0, 1 and 7",
    "Held out until the constants were fixed": (
        "draws 3 and 4 of quiet senate, the minorities of 2022, simulations 2 to 6, and this "
        "study's draws of random authors and of planted groups"
    ),
}
HELD_OUT_SEEDS = (2, 3, 4, 5, 6)

ABLATION_STREAMS = ["quiet senate, 2021", "spain", "simulated"]
GRAPH_STREAMS = ["senate, capped, 2021", "spain", "simulated"]
AUTO_K_STREAMS = [
    "senate, capped",
    "quiet senate",
    "senate, no graph, capped",
    "spain",
    "spain, no graph",
    "acl",
    "simulated",
    "simulated, 20 groups",
]

# Each tuned constant of `streamlab.groups`: its role in chapter 17, and its values in the ablation.
CONSTANTS: dict[str, tuple[str, list[Any]]] = {
    "HALF_PRECISION_WORD_COUNT": ("in the precision w", [20, 320]),
    "COLUMN_NORM_WEIGHT": ("on the columns of (17.3)", [0, 8]),
    "ROW_WEIGHT_EXPONENT": ("on w in (17.4)", [0, 0.5]),
    "MIN_DIMENSION_COUNT": ("the smallest d", [1, 6]),
    "MIN_EIGENVALUE_FRACTION": ("the floor of a weak eigenvalue", [0.1, 1]),
    "STANDARDIZATION_EXPONENT": ("on the standard deviations in P", [0, 1]),
    "DEGREES_OF_FREEDOM": ("ν in (17.8)", [2, 100]),
    "SHRINKAGE": ("γ in (17.10)", [0, 0.2]),
    "CANDIDATE_LAMS": ("λ in (17.13)", [(0.5,), (0.8,)]),
    "MIN_SCORE_GAIN": ("the margin on (17.14)", [0, 0.8]),
    "PENALTY_FACTOR": ("on BIC's penalty in (17.16)", [1, 4]),
    "TEMPERATURE_PER_DIMENSION": ("in T of (17.18)", [0, 0.25]),
    "SWITCH_PROBABILITY": ("s in (17.17)", [0, 0.08]),
    "RECENT_HALF_PRECISION_WORD_COUNT": ("in the precision of recent words", [80, 1600]),
    "REFIT_FRACTION": ("in step 2", [0, 0.5]),
}
PARAMETER_CHANGES: dict[str, list[Any]] = {
    "memory": [0.0],
    "graph_steps": [0],
    "word_weight": [0.5, 0.0],
}


_load_cached = cache(streams.load)


def fit_without_topics(
    stream: sl.Stream, period: str = "month", seed: int = 0, **params: Any
) -> sl.UCIT:
    """Fit the default UCIT, with one topic and one sweep unless the topics affect the groups."""
    topic_params = {"n_topics": 1, "n_iter": 1} if params.get("word_weight", 1) == 1 else {}
    if stream.user_labels.empty:
        lam = "auto" if len(stream.follows) else 0
        model = sl.UCIT(lam=lam, period=period, random_state=seed, progress=False)
        return model.set_params(**topic_params | params).fit(stream)
    return protocol.fit_default(stream, period, seed, **topic_params | params)


def make_draw_grids(names: list[str], seeds: tuple[int, ...]) -> list[dict[str, Any]]:
    """Return grids with one draw of posts per seed for the quiet streams, and one for the rest."""
    return [{"data": [name], "seed": seeds if "quiet" in name else seeds[:1]} for name in names]


def summarize_fit(model: sl.UCIT, stream: sl.Stream) -> dict[str, float]:
    """Return the mean NMI and median k of the test periods, and how often the graph was used."""
    scores = protocol.score_model_labels(model, stream)
    cluster_counts = model.labels_.query("cluster >= 0").groupby("period")["cluster"].nunique()
    return {
        "nmi": scores["nmi"].mean(),
        "clusters": cluster_counts[scores["period"]].median(),
        "graph_used": (model.lam_ > 0).mean(),
    }


def score_default(data: str, seed: int, **params: Any) -> dict[str, float]:
    """Return `summarize_fit` of the default UCIT, with the true k unless `params` say otherwise."""
    stream = streams.load(data, seed)
    return summarize_fit(
        fit_without_topics(stream, streams.get_period(data), seed, **params), stream
    )


def score_automatic_k(data: str, seed: int) -> pd.DataFrame:
    """Return the calibration bins of a fit that chooses k, each with the fit's summary."""
    stream = streams.load(data, seed)
    model = fit_without_topics(stream, streams.get_period(data), seed, n_clusters="auto")
    summary = summarize_fit(model, stream) | {"true_k": protocol.count_true_clusters(stream)}
    return group_scores.tabulate_calibration(model, stream).assign(**summary)


def score_graph(data: str, graph: str, seed: int) -> dict[str, float]:
    """Score the default with its `graph` "real", "none", "shuffled" or "shuffled, unchecked"."""
    modifier = {"real": "", "none": ", no graph"}.get(graph, ", shuffled graph")
    return score_default(data + modifier, seed, check_graph="unchecked" not in graph)


def count_false_groups(users: int | None, seed: int) -> dict[str, int]:
    """Return the largest k in any month of `senate` posts that are given to random authors."""
    posts = streams.load("senate").between("2021-07", "2021-11")
    model = fit_without_topics(shuffle_authors(posts, users, 100 + seed))
    labels = model.labels_.query("cluster >= 0")
    return {"clusters": labels.groupby("period")["cluster"].nunique().max()}


def score_planted(case: str) -> dict[str, float]:
    """Return the last period's k and NMI, and the moves, on one kind of planted groups."""
    stream = {
        "80 groups": lambda: plant_groups([10] * 80, group_word_fraction=1, seed=1),
        "40 groups, 8 moves": lambda: plant_groups(
            [10] * 40, 24, group_word_fraction=1, month_count=4, mover_count=8, seed=1
        ),
        "4 groups, mostly one post": lambda: plant_groups([4000, 3000, 2000, 1000], None, seed=1),
        "400 and 5 users": lambda: plant_groups([400, 5], 30, seed=1),
    }[case]()
    model = fit_without_topics(stream, n_clusters="auto")
    nmi = sl.metrics.score_users(model.labels_, stream)["nmi"].iloc[-1]
    return {"clusters": model.n_clusters_, "nmi": nmi} | group_scores.score_moves(model, stream)


def score_simulated_moves(posts: int, switching: float, seed: int) -> dict[str, float]:
    """Return `score_moves` on a year of 200 simulated users, with k chosen by the model."""
    stream = sl.datasets.simulate_users(200, posts, switching=switching, random_state=seed)
    return group_scores.score_moves(fit_without_topics(stream, n_clusters="auto"), stream)


def load_minority(start: str, majority: str, minority: int, seed: int) -> sl.Stream:
    """Return three months of one whole party of `senate`, and `minority` members of the other."""
    months = streams.load("senate").between(start, pd.Timestamp(start) + pd.DateOffset(months=3))
    return select_minority(months, majority, minority, seed)


def score_minority(start: str, majority: str, minority: int, seed: int) -> list[dict[str, Any]]:
    """Return each method's mean NMI over the three months of `load_minority`."""
    stream = load_minority(start, majority, minority, seed)
    params = {"n_clusters": 2, "random_state": seed, "progress": False}
    models = {
        "UCIT": fit_without_topics(stream),
        "UCIT, choosing k": fit_without_topics(stream, n_clusters="auto"),
        LSA: TfidfLSA(n_dimensions=8, **params).fit(stream),
        "graph alone": sl.baselines.GraphOnly(n_dimensions=2, **params).fit(stream),
    }
    return [
        {"method": name, "nmi": sl.metrics.score_users(model.labels_, stream)["nmi"].mean()}
        for name, model in models.items()
    ]


def find_modules_with(name: str) -> list[ModuleType]:
    """Return the modules of `streamlab.groups` that define or import the constant `name`."""
    infos = pkgutil.iter_modules(sl.groups.__path__)
    modules = [import_module(f"streamlab.groups.{info.name}") for info in infos]
    return [module for module in modules if hasattr(module, name)]


def describe_constants() -> pd.DataFrame:
    """Return the value and the role of each tuned constant, by name."""
    rows = {
        name: (str(getattr(find_modules_with(name)[0], name)), role)
        for name, (role, _) in CONSTANTS.items()
    }
    return pd.DataFrame.from_dict(rows, orient="index", columns=["value", "role"])


@contextmanager
def replace_constant(name: str, value: Any) -> Iterator[None]:
    """Set the constant `name` to `value` throughout `streamlab.groups`, if it is one."""
    with ExitStack() as stack:
        for module in find_modules_with(name):
            stack.enter_context(mock.patch.object(module, name, value))
        yield


def score_change(setting: str, value: Any) -> dict[str, float]:
    """Score automatic k on `ABLATION_STREAMS`, with one constant or parameter changed."""
    params: dict[str, Any] = {"n_clusters": "auto"}
    if setting in PARAMETER_CHANGES:
        params[setting] = value
    scores = {}
    with replace_constant(setting, value):
        for data in ABLATION_STREAMS:
            stream = _load_cached(data)
            model = fit_without_topics(stream, streams.get_period(data), **params)
            scores[data] = summarize_fit(model, stream)["nmi"]
    members = group_scores.compare_members(model, stream)  # of the simulation, which is last
    moves = group_scores.score_moves(model, stream)
    overconfidence = members["confidence"].mean() - members["is_correct"].mean()
    return scores | {
        "overconfidence": overconfidence,
        "found": moves["found"],
        "false": moves["false"],
    }


def combine_lsa_tunings(table: pd.DataFrame) -> pd.DataFrame:
    """Return the rivals `table`, with chapter 7's tuning of LSA wherever that is better."""
    alternative = read_stored_table("rq1").query("method == 'TF-IDF + LSA'")
    alternative = alternative.groupby(["data", "seed"], as_index=False)["nmi"].mean()
    is_lsa = table["method"] == LSA
    gains = alternative.groupby("data")["nmi"].mean() - table[is_lsa].groupby("data")["nmi"].mean()
    improved = gains.index[gains > 0]
    retained = table[~(is_lsa & table["data"].isin(improved))]
    replacements = alternative[alternative["data"].isin(improved)].assign(method=LSA)
    return pd.concat([retained, replacements], ignore_index=True)


def run() -> dict[str, pd.DataFrame]:
    """Return the tables rivals, k, null, planted, graphs, minorities, moves and ablation."""
    constant_changes = {name: values for name, (_, values) in CONSTANTS.items()}
    changes = {"default": [None]} | constant_changes | PARAMETER_CHANGES
    graph_kinds = ["real", "none", "shuffled", "shuffled, unchecked"]
    user_counts = {str(count): count for count in (100, 300, 1_000, 3_000, 10_000)}
    planted_cases = [
        "80 groups",
        "40 groups, 8 moves",
        "4 groups, mostly one post",
        "400 and 5 users",
    ]
    minorities = {
        "start": ["2021-07", "2022-01"],
        "majority": ["Democrat", "Republican"],
        "minority": [5, 10],
        "seed": SEEDS[:4],
    }
    switches = [
        {"posts": [16_000, 64_000], "switching": [0.02], "seed": HELD_OUT_SEEDS},
        {"posts": [16_000], "switching": [0.0], "seed": HELD_OUT_SEEDS},
    ]
    ablation = [
        {"setting": [name], "value": {str(value): value for value in values}}
        for name, values in changes.items()
    ]
    tables = sl.experiments.run_grids(
        {
            "moves": (score_simulated_moves, switches),
            "UCIT": (score_default, make_draw_grids(RIVAL_STREAMS, SEEDS)),
            "minorities": (score_minority, minorities),
            "null": (
                count_false_groups,
                {"users": user_counts | {"the senators": None}, "seed": SEEDS[:4]},
            ),
            "planted": (score_planted, {"case": planted_cases}),
            "k": (score_automatic_k, make_draw_grids(AUTO_K_STREAMS, FEW_SEEDS)),
            "graphs": (score_graph, {"data": GRAPH_STREAMS, "graph": graph_kinds, "seed": [0]}),
            "ablation": (score_change, ablation),
        }
    )
    default_scores = tables.pop("UCIT").assign(method="UCIT")
    return {
        "rivals": pd.concat([default_scores, read_stored_table("baselines_for_groups")])
    } | tables
