import numpy as np
import pytest
from scipy import sparse

from figures.cbtc import format_top_words
from streamlab import cbtc
from studies import cbtc_tables, read_stored_table, tables, verdicts


@pytest.mark.parametrize("method", ["X-2k", "CBTC default", "LSA + k-means"])
@pytest.mark.parametrize("data", ["simulated news", "newsgroups A"])
def test_a_stored_score_is_current(data, method, real_stream):
    if data != "simulated news":
        real_stream("newsgroups")
    expected = read_stored_table("cbtc_tables_scores").query(
        "timeline == 'default' and method == @method"
    )
    expected = expected[expected["data"] == data].set_index("seed")["nmi"]
    actual = cbtc_tables.METHODS[method](data, "default", 0)["nmi"]
    assert actual == pytest.approx(expected[0], abs=max(expected.std(), 0.01)), (
        "Regenerate cbtc_tables."
    )


def test_a_stored_row_of_the_data_table_can_be_recomputed():
    expected = read_stored_table("cbtc_tables_data").query("data == 'simulated news'").iloc[0]
    for column, value in cbtc_tables.describe_stream("simulated news").items():
        assert value == pytest.approx(expected[column], rel=0.01)


def test_random_starts_get_the_matrix_that_the_estimator_clusters():
    case = "simulated news", "default", 0
    stream = cbtc_tables.load_stream(*case)
    docs = cbtc_tables.load_documents(*case)
    model = cbtc_tables.make_published_model(n_clusters=10, window="day").fit(stream)
    X = cbtc.normalize_rows(cbtc.compute_tfidf(docs.counts))
    assert list(model.vocabulary_) == list(docs.words)
    assert len(model.bursts_) == len(docs.detect_bursts())
    assert cbtc.compute_cohesion(X, model.labels_[model.labels_ >= 0]) == pytest.approx(
        model.cohesion_, 1e-4
    )


def test_agreement_counts_pairs_of_documents():
    members = sparse.csr_array(np.array([[1, 1], [1, 0], [1, 1], [0, 0]]))
    assert cbtc_tables.compute_class_agreement(members, np.array([0, 0, 1, 1])) == pytest.approx(
        [1 / 3, 0]
    )


@pytest.mark.parametrize(("nmi", "expected"), [(1.0, "held"), (0.6, "partly"), (0.0, "not held")])
def test_verdicts_follow_the_results(nmi, expected):
    results = tables("cbtc_tables")
    results["scores"].loc[results["scores"]["method"] == "X-2k", "nmi"] = nmi
    judged = verdicts.judge_study("cbtc_tables", results).set_index("claim")
    assert judged["verdict"]["CBTC's initialization beats the average random one"] == expected


def test_top_words_omit_zero_weights():
    words = np.array(["calm", "storm", "wind"])
    assert format_top_words(np.array([0, 0.6, 0.8]), words) == "wind, storm"
