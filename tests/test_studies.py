import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import normalized_mutual_info_score

from streamlab import datasets
from studies import (
    paper_size,
    protocol,
    read_stored_table,
    rivals,
    rq1,
    rq3,
    rq4,
    streams,
    verdicts,
)

STALE_MESSAGE = "If the change is meant, regenerate the stored results."


@pytest.fixture(scope="module")
def small_stream():
    return datasets.simulate_users(40, 1200, 3, 4)


def assert_current(recomputed, by_seed, floor):
    """Chains diverge between CPUs. A few seeds can agree by chance, so the spread has a floor."""
    assert abs(recomputed - by_seed.mean()) <= 3 * max(by_seed.std(), floor), STALE_MESSAGE


@pytest.mark.parametrize(("name", "method"), [("GSDMM", "GSDMM"), ("UCIT published", "UCIT ψ")])
def test_table_1_is_current_at_the_selected_setting(name, method):
    rows = rq1.filter_by_distance(read_stored_table("rq1"), "hellinger").query(
        "data == 'simulated' and method == @method"
    )
    selected = [float(value) for value in rows["setting"].iloc[0].split()]
    [params] = [p for p in rivals.get_search_grids(name)[method] if [*p.values()] == selected]
    stream = streams.load("simulated")
    _, test = rivals.select_scored_periods(stream, "month")
    model = rivals.make_model(name, "month", 0, distance="hellinger")
    rivals.fit_scored_periods(model, stream, test).set_params(**params)
    nmi = rivals.score_periods(model, stream, test, 0)["nmi"].mean()
    assert_current(nmi, rows.groupby("seed")["nmi"].mean(), floor=0.005)


@pytest.mark.parametrize("data", ["simulated", "spain"])
def test_the_defaults_row_of_table_1_is_current(data, real_stream):
    if data != "simulated":
        real_stream(data)
    rows = read_stored_table("rq1").query("data == @data and method == @rivals.DEFAULT")
    recomputed = rivals.run_benchmark(
        {0: streams.load(data)}, rivals.DEFAULT, streams.get_period(data)
    )
    assert_current(recomputed["nmi"].mean(), rows.groupby("seed")["nmi"].mean(), floor=0.005)


@pytest.mark.parametrize("method", ["UCIT published", "UCIT default"])
def test_h_scores_and_perplexities_are_current(method):
    stored_rows = read_stored_table("rq4").query(
        "data == 'simulated' and method == @method and mix == 0.6"
    )
    recomputed = rq4.run_job("simulated", method, 0).set_index("mix").loc[0.6]
    for measure in ("h_score", "perplexity"):
        assert_current(recomputed[measure], stored_rows[measure], floor=0.01 * recomputed[measure])


def test_the_shuffled_graph_control_is_current():
    stored_rows = read_stored_table("rq3").query(
        "data == 'simulated' and method == 'UCIT ψ' and graph == 'shuffled'"
    )
    [recomputed] = rq3.run_job("simulated", "UCIT published", 0.6, "shuffled", 0)
    assert_current(
        recomputed["nmi"], stored_rows.query("distance == 'hellinger'")["nmi"], floor=0.01
    )


def test_the_curve_over_posts_per_user_is_current():
    posts = paper_size.SMALLER[0]
    model = "TF-IDF + LSA"
    stored_rows = (
        read_stored_table("paper_size").query("posts == @posts and method == @model")["nmi"].mean()
    )
    recomputed = paper_size.run_job(posts, paper_size.BUDGET.sweeps, model, 0)["nmi"].mean()
    assert recomputed == pytest.approx(stored_rows, abs=0.02), STALE_MESSAGE


def test_chapters_7_and_8_give_a_month_one_value():
    months = (
        read_stored_table("rq2")
        .query("window == 'month'")
        .groupby(["data", "method"])["nmi"]
        .mean()
    )
    table_1 = (
        rq1.filter_by_distance(read_stored_table("rq1"), "hellinger")
        .groupby(["data", "method"])["nmi"]
        .mean()
    )
    differences = (months - table_1).dropna()
    assert len(differences) == 24 and differences.abs().max() < 1e-3


@pytest.mark.parametrize("name", ["TF-IDF k-means", "GSDMM"])
def test_settings_are_selected_without_the_test_periods(name, small_stream):
    late = small_stream.posts["time"] >= "2024-03-01"
    shuffled = small_stream.select(np.arange(len(small_stream.posts)))
    shuffled.posts.loc[late, "text"] = small_stream.posts.loc[late, "text"].to_numpy()[::-1]
    first, second = (
        rivals.run_benchmark({0: s}, name, "month", ("hellinger",))
        for s in (small_stream, shuffled)
    )
    assert first["period"].dt.month.tolist() == [3, 4]
    assert first["setting"].equals(second["setting"])
    assert first["nmi"].mean() > second["nmi"].mean()


def test_every_tuned_row_has_six_settings():
    rows = {
        row: grid for name in rivals.MODELS for row, grid in rivals.get_search_grids(name).items()
    }
    assert [*rows, rivals.DEFAULT] == rivals.ROWS
    assert {len(grid) for grid in rows.values()} == {6}


@pytest.mark.parametrize("name", ["LDA", "author-topic", "topics over time", "GSDMM", "TTM"])
def test_skipping_unscored_periods_changes_no_scored_one(name, small_stream):
    scored = pd.DatetimeIndex(["2024-02", "2024-04"])
    whole = rivals.make_model(name, "month", 0).fit(small_stream)
    skipping = rivals.fit_scored_periods(rivals.make_model(name, "month", 0), small_stream, scored)
    for start in scored:
        pd.testing.assert_frame_equal(skipping.points(start), whole.points(start))


def test_the_default_is_scored_by_its_own_labels(small_stream):
    row = rivals.run_benchmark({3: small_stream}, rivals.DEFAULT, "month").iloc[-1]
    labels = protocol.fit_default(small_stream, "month", 3).labels_
    labels = labels[labels["period"] == row["period"]]
    truth = labels["user"].map(small_stream.labels_at(row["period"]))
    assert row["nmi"] == pytest.approx(normalized_mutual_info_score(truth, labels["cluster"]))


def test_held_out_posts_are_not_fitted(small_stream):
    train, test = rq4.split_posts(small_stream, 0)
    assert sorted([*train.posts.index, *test.posts.index]) == sorted(small_stream.posts.index)


def test_marks_follow_the_paired_t_test():
    base = pd.Series([0.1, 0.5, 0.9, 0.3])
    noise = pd.Series([-1, 1, -1, 1]) * 0.01
    # t = shift / 0.00577 on 3 degrees of freedom, where 0.05 needs 3.18 and 0.01 needs 5.84.
    marks = [
        rq1.format_significance(base + noise + shift, base)
        for shift in (0.04, 0.02, 0.01, -0.02, -0.04)
    ]
    assert marks == ["▲", "△", "", "▽", "▼"]
    assert rq1.format_significance(base, base) == ""


@pytest.mark.parametrize(
    ("true", "cases", "expected"),
    [(6, 8, "held"), (5, 6, "held"), (4, 6, "partly"), (1, 3, "partly"), (2, 8, "not held")],
)
def test_one_rule_gives_every_verdict(true, cases, expected):
    assert verdicts.get_verdict(pd.Series(np.arange(cases) < true)) == expected


def test_each_verdict_follows_from_its_own_count():
    table = verdicts.judge_all_studies()
    counts = table["evidence"].str.extract(r"True in (\d+) of (\d+)").astype(int)
    share = counts[0] / counts[1]
    assert set(table["source"]) == {"UCIT", "CBTC"}
    assert (table["verdict"] == "held").equals(share >= 0.75)
    assert (table["verdict"] == "not held").equals(share <= 0.25)


def test_the_papers_claims_hold_on_scores_like_its_own():
    results = read_stored_table("rq1")
    results["nmi"] = results["method"].map(rivals.ROWS.index) / len(rivals.ROWS)
    assert set(verdicts.judge_study("rq1", results)["verdict"]) == {"held"}
