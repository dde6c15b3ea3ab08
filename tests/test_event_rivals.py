import numpy as np
import pandas as pd
import pytest

import streamlab as sl
from studies import event_rivals, read_stored_table


def run_reference_single_pass(rows, days, threshold, horizon):
    sums, last, labels = [], [], np.full(len(rows), -1)
    for post in np.flatnonzero(rows.any(axis=1)):
        cosines = [
            rows[post] @ total / np.linalg.norm(total) * (days[post] - day <= horizon)
            for total, day in zip(sums, last, strict=True)
        ]
        if max(cosines, default=0) > threshold:
            labels[post] = np.argmax(cosines)
        else:
            labels[post] = len(sums)
            sums.append(0)
            last.append(0)
        sums[labels[post]] += rows[post]
        last[labels[post]] = days[post]
    return labels


@pytest.mark.parametrize(("threshold", "horizon"), [(0.1, 0), (0.2, 2), (0.3, 50)])
def test_the_single_pass_equals_its_reference_in_any_row_order(threshold, horizon):
    posts = sl.datasets.simulate_news(300, 4, 20, chatter=0.3).posts
    posts.loc[5, "text"] = ""
    rows, time = event_rivals.compute_tfidf(posts["text"]), posts["time"]
    expected = run_reference_single_pass(rows.toarray(), time.dt.day, threshold, horizon)
    actual = event_rivals.run_single_pass(rows[::-1], time[::-1], "day", threshold, horizon)
    assert list(actual[::-1]) == list(expected)


def test_tuning_sees_only_the_named_streams():
    scores = {"f1": [0.6, 0.5, 0.0, 1.0], "ari": 0.5}
    table = pd.DataFrame({"data": [*"aabb"], "threshold": [0.1, 0.2] * 2, "horizon": 1} | scores)
    assert list(event_rivals.select_best_setting(table, ["a"])["f1"]) == [0.6, 0.0]


def test_a_stored_score_is_current():
    recomputed = pd.DataFrame(event_rivals.score_settings("simulated chatter"))
    stored_rows = read_stored_table("event_rivals").query("data == 'simulated chatter'")
    assert np.allclose(recomputed["f1"], stored_rows["f1"], atol=0.02)
