"""The study behind the README's event scores."""

import numpy as np
import pandas as pd
import pytest

from streamlab.events import constants
from studies import beyond_cbtc, read_stored_table, streams


def test_the_two_level_f1_takes_the_better_level_for_each_event():
    truth = pd.Series([*"aaaabb", None])
    clusters = np.array([0, 0, 1, 1, 2, 2, -1])
    scores = beyond_cbtc.score_levels(truth, clusters, stories=np.array([0, 0, 0, 0, 1, 1, 1]))
    assert scores["f1"] == pytest.approx((2 / 3 + 1) / 2)
    assert scores["two_level_f1"] == 1 and scores["story_ari"] == 1


@pytest.mark.parametrize(
    ("data", "variant"),
    [
        (beyond_cbtc.SIMULATED, "default"),
        ("headlines", "default"),
        ("headlines", "window by window"),
    ],
)
def test_a_stored_score_is_current(data, variant):
    if not streams.filter_available(data):
        pytest.skip(f"{data} is not cached")
    expected = (
        read_stored_table("beyond_cbtc_scores").set_index(["data", "variant"]).loc[data, variant]
    )
    actual = beyond_cbtc.score_variant(data, variant)
    for name in ("f1", "two_level_f1", "story_ari"):
        assert actual[name] == pytest.approx(expected[name], abs=0.02)


def test_every_constant_has_its_ablation_rows():
    table = read_stored_table("beyond_cbtc_ablation").pivot(
        index="name", columns="side", values="value"
    )
    for name in filter(str.isupper, vars(constants)):
        assert table["low"][name] < getattr(constants, name) < table["high"][name]
