"""Every claim of the two sources, judged by one rule from the tables of a study."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pandas as pd

from studies import cbtc_results, read_stored_table, rq1, rq3
from studies.rivals import BASELINES, DEFAULT, DISTANCES, VARIANTS
from studies.streams import DATED

HELD_FRACTION = 3 / 4
NOT_HELD_FRACTION = 1 / 4
RULE = (
    "A claim held if it is true in at least three quarters of our cases, did not hold if it is "
    "true in a quarter or fewer, and otherwise held partly. Each case is a mean over seeds."
)
PLATEAU = 0.05  # of NMI
TIE_MARGIN = 0.01  # a smaller difference between two scores is a tie


class Claim(NamedTuple):
    chapter: int
    claim: str
    holds: pd.Series  # one truth value per case, under an index whose names say detail a case is
    detail: str = ""


def get_verdict(holds: pd.Series) -> str:
    """`RULE`, for one truth value per case."""
    share = holds.mean()
    return (
        "held" if share >= HELD_FRACTION else "partly" if share > NOT_HELD_FRACTION else "not held"
    )


def _format_evidence(claim: Claim) -> str:
    holds = claim.holds
    names = [{"data": "stream", "window": "length"}.get(name, name) for name in holds.index.names]
    cases = "streams" if names == ["stream"] else f"cases ({', '.join(names)})"
    text = f"True in {holds.sum()} of {len(holds)} {cases}"
    if names == ["stream"] and 0 < holds.sum() < len(holds):
        word, few = ("not", ~holds) if holds.mean() >= 1 / 2 else ("only", holds)
        text += f" ({word} {', '.join(name.split(',')[0] for name in holds.index[few])})"
    return f"{text}. {claim.detail}".strip()


def _format_range(label: str, values: pd.Series) -> str:
    form = "+z.2f" if values.min() < 0 else ".2f"
    return f"{label}: {values.min():{form}} to {values.max():{form}}."


def _claim_above(
    chapter: int, claim: str, label: str, values: pd.Series, threshold: float = TIE_MARGIN
) -> Claim:
    detail = _format_range(f"{label} (should exceed {threshold:g})", values)
    return Claim(chapter, claim, values > threshold, detail)


def _judge_rq1(results: pd.DataFrame) -> Iterator[Claim]:
    tables = {
        (data, distance): rq1.pivot_by_period(rq1.filter_by_distance(rows, distance), "nmi")
        for data, rows in results.groupby("data")
        for distance in DISTANCES
    }
    nmi = pd.DataFrame({case: table.mean() for case, table in tables.items()}).T
    nmi.index.names = "data", "distance"

    def is_significant(first: str, second: str) -> pd.Series:
        marks = [rq1.format_significance(table[first], table[second]) for table in tables.values()]
        return pd.Series(marks, nmi.index).isin(["▲", "△"])

    ahead = pd.concat([is_significant(v, b) for v in VARIANTS for b in BASELINES], axis=1).all(
        axis=1
    )
    lead = _format_range(
        "NMI of ψ less the best baseline's", nmi["UCIT ψ"] - nmi[BASELINES].max(axis=1)
    )
    yield Claim(7, "All three UCIT variants beat all seven baselines, significantly", ahead, lead)
    for rival, claim in {
        "UCIT avg": "The inferred ψ beats the followees' average, significantly",
        "UCIT avg+ψ": "ψ alone beats ψ with the average, significantly",
    }.items():
        difference = _format_range("Difference in NMI", nmi["UCIT ψ"] - nmi[rival])
        yield Claim(7, claim, is_significant("UCIT ψ", rival), difference)
    yield Claim(7, "GSDMM is the best baseline", nmi[BASELINES].idxmax(axis=1) == "GSDMM")


def _judge_paper_size(results: pd.DataFrame) -> Iterator[Claim]:
    largest = results[results["posts"] == results["posts"].max()]
    means = {
        d: rq1.filter_by_distance(largest, d).groupby("method")["nmi"].mean() for d in DISTANCES
    }
    nmi = pd.DataFrame(means).T.rename_axis("distance")
    yield _claim_above(
        7,
        "With as many posts as the paper had, all three variants are ahead of all seven baselines",
        "One simulated run. NMI of the worst variant less the best baseline's",
        nmi[VARIANTS].min(axis=1) - nmi[BASELINES].max(axis=1),
    )


def _judge_rq2(results: pd.DataFrame) -> Iterator[Claim]:
    nmi = results.pivot_table("nmi", ["window", "data"], "method")[BASELINES + VARIANTS]
    yield _claim_above(
        8,
        "The UCIT variants beat the baselines at every period length",
        "NMI of the worst variant less the best baseline's",
        nmi[VARIANTS].min(axis=1) - nmi[BASELINES].max(axis=1),
    )
    gain = (nmi.loc["month"] - nmi.loc["week"]).stack().dropna()
    yield _claim_above(8, "Every method improves from a week to a month", "Gain in NMI", gain)
    later = nmi.drop(["week", "month"]).sub(nmi.loc["month"], level="data").stack()
    meaning = f"A plateau here is an NMI within {PLATEAU} of the month's."
    yield Claim(8, "Beyond a month, scores reach a plateau", later.abs() <= PLATEAU, meaning)


def _judge_rq3(results: pd.DataFrame) -> Iterator[Claim]:
    nmi = rq3.select_lambda_curves(results).pivot_table(
        "nmi", ["mix", "data", "distance"], "method"
    )
    best = nmi.loc[rq3.PAPER_LAMBDA]
    gain = best - nmi.loc[0.0]
    yield _claim_above(
        9,
        "With followees (λ = 0.6), UCIT ψ and UCIT avg beat UCT (λ = 0)",
        "The smaller gain in NMI",
        gain[["UCIT ψ", "UCIT avg"]].min(axis=1),
    )
    yield _claim_above(9, "GSDMM also gains as λ goes from 0 to 0.6", "Gain in NMI", gain["GSDMM"])
    yield _claim_above(
        9,
        "At λ = 0.6, UCIT ψ beats both UCIT avg and GSDMM",
        "NMI of ψ less the better one's",
        best["UCIT ψ"] - best[["UCIT avg", "GSDMM"]].max(axis=1),
    )


def _judge_rq4(results: pd.DataFrame) -> Iterator[Claim]:
    results = results[(results["method"] != DEFAULT) & (results["mix"] == rq3.PAPER_LAMBDA)]
    for measure, claim in {
        "h_score": "UCIT has a lower H-score than the other topic models (GSDMM aside)",
        "perplexity": "UCIT has a lower perplexity than every topic model but GSDMM",
    }.items():
        scores = results.pivot_table(measure, "data", "method").drop(columns="GSDMM")
        ranks = scores.rank(axis=1)["UCIT published"]
        listed = "; ".join(f"{rank:.0f} on {data}" for data, rank in ranks.items())
        yield Claim(10, claim, ranks == 1, f"Its rank among six: {listed}.")
    lowest = results.pivot_table("perplexity", "data", "method").idxmin(axis=1)
    yield Claim(10, "GSDMM has the lowest perplexity", lowest == "GSDMM")


def _judge_cbtc_steps(scores: pd.DataFrame, premises: pd.DataFrame) -> Iterator[Claim]:
    nmi = cbtc_results.compute_mean_nmi(scores)
    change = cbtc_results.compute_changes(scores)
    facts = premises.groupby("data").mean(numeric_only=True).loc[nmi.index]
    tuned = change.filter(regex="^[sγ] =").assign(unchanged=0.0)
    yield _claim_above(
        12,
        "The automaton's two parameters are hard to tune",
        "Range of NMI over five settings of s and γ",
        tuned.max(axis=1) - tuned.min(axis=1),
        0.05,
    )
    share = facts["bursts' share of time"]
    yield _claim_above(
        12, "Detecting bursts is costly", "Its share of a fit's time here", share, 0.25
    )
    yield _claim_above(
        13,
        "Weighting by bursts improves k-means from a random initialization",
        "NMI of XB average less X average",
        nmi["XB average"] - nmi["X average"],
    )
    yield _claim_above(
        14,
        "Documents that share a term in a burst tend to share an event",
        "Probability of the same class in bursts, less that at any time",
        facts["agreement in bursts"] - facts["agreement at any time"],
    )
    yield _claim_above(
        15,
        "Bursty terms point to the documents most typical of a topic",
        "Rank correlation of a document's bursty share with its cosine to its class centroid",
        facts["bursty is typical"],
    )
    yield _claim_above(
        15,
        "A synthetic prototype favours its cluster's dominant class",
        "That class's share of the similarity to it, less the same for the centroid",
        facts["dominant share, synthetic"] - facts["dominant share, centroid"],
    )
    merging = "It pays to make k' > k groups and then merge them"
    yield _claim_above(15, merging, "NMI at k' = 2k less that at k' = k", -change["k' = k"])
    runs = scores[scores["data"].isin(DATED)].query("method == 'X-2k' and timeline == 'default'")
    spread = runs.groupby("data")["nmi"].agg(lambda nmi: nmi.max() - nmi.min())
    detail = "Its spectral step needs a seed. Range of NMI over seeds (should be under 0.01)"
    yield Claim(
        15, "The initialization is deterministic", spread < 0.01, _format_range(detail, spread)
    )


def _judge_cbtc_results(scores: pd.DataFrame, data: pd.DataFrame) -> Iterator[Claim]:
    timelines = "default", "mixed", "shuffled"
    nmi, mixed, shuffled = (
        cbtc_results.compute_mean_nmi(scores, timeline) for timeline in timelines
    )
    gain = nmi["X-2k"] - nmi["X average"]
    yield _claim_above(
        16,
        "Either X or XB can serve for the final clustering",
        "NMI of the worse of X-2k and XB-2k, less X average",
        nmi[["X-2k", "XB-2k"]].min(axis=1) - nmi["X average"],
    )
    error = data.pivot_table("H_S", "data", "timeline").loc[mixed.index, "default"] - 3.03
    detail = _format_range("Our H_S less theirs (should be within 0.2)", error)
    yield Claim(
        16, "The timeline parameters give streams with H_S = 3.03", error.abs() < 0.2, detail
    )
    yield _claim_above(
        16,
        "The generator can adjust how hard a stream is",
        "NMI of X-2k on default timelines less that on mixed ones",
        nmi["X-2k"][mixed.index] - mixed["X-2k"],
    )
    yield _claim_above(
        16, "CBTC's initialization beats the average random one", "Gain in NMI of X-2k", gain
    )
    over_best = nmi["X-2k"] - nmi["X best"]
    yield _claim_above(
        16, "CBTC's initialization beats the best of 100 random restarts", "Gain in NMI", over_best
    )
    yield _claim_above(
        16,
        "At H_S = 3.03, CBTC gains 0.18 to 0.23 NMI on newsgroups",
        "Gain of X-2k on mixed timelines",
        (mixed["X-2k"] - mixed["X average"]).filter(like="newsgroups"),
        0.18,
    )
    lost = nmi["X-2k"] - shuffled["X-2k"]
    detail = _format_range(
        "NMI that X-2k loses with shuffled times (should be over half its gain)", lost
    )
    yield Claim(16, "The gain comes from when terms are used", lost > gain.abs() / 2, detail)


def _judge_cbtc(tables: dict[str, pd.DataFrame]) -> Iterator[Claim]:
    yield from _judge_cbtc_steps(tables["scores"], tables["premises"])
    yield from _judge_cbtc_results(tables["scores"], tables["data"])


_UCIT = {
    "rq1": _judge_rq1,
    "paper_size": _judge_paper_size,
    "rq2": _judge_rq2,
    "rq3": _judge_rq3,
    "rq4": _judge_rq4,
}
_CLAIMS: dict[str, Callable[[Any], Iterator[Claim]]] = {**_UCIT, "cbtc_tables": _judge_cbtc}


def judge_study(study: str, results: Any) -> pd.DataFrame:
    """source, claim, evidence, verdict, chapter: the claims that one study's results bear on."""
    return pd.DataFrame(
        {
            "source": "UCIT" if study in _UCIT else "CBTC",
            "claim": claim.claim,
            "evidence": _format_evidence(claim),
            "verdict": get_verdict(claim.holds),
            "chapter": claim.chapter,
        }
        for claim in _CLAIMS[study](results)
    )


def judge_all_studies() -> pd.DataFrame:
    """`judge` for every study, from the stored results."""
    results: dict[str, Any] = {study: read_stored_table(study) for study in _UCIT}
    parts = "scores", "premises", "data"
    results["cbtc_tables"] = {part: read_stored_table(f"cbtc_tables_{part}") for part in parts}
    return pd.concat([judge_study(*item) for item in results.items()], ignore_index=True)
