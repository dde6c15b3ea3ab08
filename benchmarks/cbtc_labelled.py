"""The default CBTC beside the single-pass baseline, on any directory of labelled tables.

    python benchmarks/cbtc_labelled.py DIRECTORY [NAME ...]

A table is NAME.parquet or NAME.csv with the columns time, text and label, and optionally user. A
table with a `block` column is fitted block by block, and its scores are the means. Tables with no
label are skipped. The baseline has the setting that did best on the eight streams of chapter 18.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import streamlab as sl

sys.path.insert(0, str(Path(__file__).parents[1] / "notebooks"))

import studies
from studies import beyond_cbtc, event_rivals, streams

READERS = frozendict({".parquet": pd.read_parquet, ".csv": pd.read_csv})


def score_block(posts: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """Yield one row per method. The baseline has one level, which stands for both."""
    model = sl.CBTC().fit(sl.Stream(posts))
    scores = beyond_cbtc.score_levels(posts["label"], model.labels_, model.story_labels_)
    yield {"method": "CBTC"} | scores

    baseline_scores = studies.read_stored_table("event_rivals")
    setting = event_rivals.select_best_setting(baseline_scores, streams.EVENT_STREAMS).iloc[0]
    X = event_rivals.compute_tfidf(posts["text"])
    labels = event_rivals.run_single_pass(
        X, posts["time"], "day", setting["threshold"], setting["horizon"]
    )
    yield {"method": "single pass"} | beyond_cbtc.score_levels(posts["label"], labels, labels)


def score_directory(directory: Path, names: list[str]) -> pd.DataFrame:
    """Return the mean scores by table and method, for `names` or else for every labelled table."""
    rows = []
    for path in sorted(directory.iterdir()):
        if path.suffix not in READERS or (names and path.stem not in names):
            continue
        posts = READERS[path.suffix](path)
        if not {"time", "text", "label"} <= set(posts):
            continue
        times = pd.to_datetime(posts["time"], utc=True, format="mixed").dt.tz_localize(None)
        posts = posts.assign(time=times, block=posts.get("block", 0))
        for _, block in posts.groupby("block"):
            rows += [{"table": path.stem} | row for row in score_block(block)]
    if not rows:
        raise ValueError(f"{directory} has no such table with the columns time, text and label.")
    return pd.DataFrame(rows).groupby(["table", "method"]).mean()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path)
    parser.add_argument("names", nargs="*", help="the tables to score (default: all)")
    options = parser.parse_args()
    print(score_directory(options.directory, options.names).round(3).to_string())
