import re
from types import SimpleNamespace

import pandas as pd
import pytest

import regenerate
import studies


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """A study whose stored scores are 1 and 2."""
    scores = pd.DataFrame({"data": ["near", "far"], "seed": [3, 4], "nmi": [1, 2]})
    study = SimpleNamespace(run=lambda: {"scores": scores}, MINUTES=2)
    monkeypatch.setattr(studies, "RESULTS", tmp_path)
    monkeypatch.setitem(regenerate.sys.modules, "studies.toy", study)
    regenerate.regenerate_study("toy", study)
    return study


def test_a_result_records_how_it_was_made(toy, capsys):
    header = studies.read_provenance("toy_scores")
    assert header["seeds"] == "3 4" and header["command"].endswith("start.py rerun toy")
    assert re.fullmatch(r"[0-9a-f]{7,}( with edits)?|unknown", header["commit"])
    assert studies.tables("toy")["scores"]["nmi"].tolist() == [1, 2]
    assert "Stored" in capsys.readouterr().out


def test_a_rerun_recomputes_available_streams_and_stores_nothing(toy, capsys):
    toy.run = lambda: {"scores": pd.DataFrame({"data": ["near"], "seed": [3], "nmi": [9]})}
    scores = studies.tables("toy", rerun=True)["scores"]
    assert scores["nmi"].tolist() == [9, 2]
    assert studies.describe_origin(scores[:1]) == "Recomputed here"
    assert studies.describe_origin(scores[1:]) == "Stored"
    assert studies.describe_origin(scores) == "Recomputed here (but stored for far)"
    assert re.search(r"Recomputing.*2 min.*still stored: far", capsys.readouterr().out, re.DOTALL)
    assert studies.read_stored_table("toy_scores")["nmi"].tolist() == [1, 2]
