"""The full-size experiments behind the notebooks, and their stored results.

A study is a module here with a function `run()`, and `MINUTES`, its rough time on one core. It
returns a DataFrame, stored as `results/<study>.csv`, or a dict of them, stored as
`results/<study>_<key>.csv`.
"""

import importlib
from itertools import takewhile
from pathlib import Path

import pandas as pd

RESULTS = Path(__file__).parent.parent / "results"
type Tables = pd.DataFrame | dict[str, pd.DataFrame]


def format_command(study: str) -> str:
    """Return the shell command that regenerates a study's stored tables."""
    return f"python start.py rerun {study}"


def read_provenance(name: str) -> dict[str, str]:
    """Return the command, seeds, versions and commit that made a stored table."""
    with open(RESULTS / f"{name}.csv", encoding="utf-8") as file:
        header = takewhile(lambda line: line.startswith("# "), file)
        return dict(line[2:].rstrip("\n").split(": ", 1) for line in header)


def read_stored_table(name: str) -> pd.DataFrame:
    """Return the table in `results/<name>.csv`."""
    return pd.read_csv(RESULTS / f"{name}.csv", skiprows=len(read_provenance(name)))


def list_table_names(study: str) -> list[str]:
    """Return the names of the tables that a study has stored."""
    names = sorted(path.stem for path in RESULTS.glob(f"{study}*.csv"))
    return [name for name in names if read_provenance(name)["command"].endswith(f" {study}")]


def tables(study: str, rerun: bool = False) -> Tables:
    """Return what a study's `run()` returns, with each row's `origin`: "stored" or "recomputed".

    A rerun resumes if interrupted, and leaves `results/` unchanged. Streams that are unavailable
    keep their stored rows.
    """
    names = list_table_names(study)
    results = {
        name.removeprefix(study).lstrip("_"): read_stored_table(name).assign(origin="stored")
        for name in names
    }
    if rerun:
        module = importlib.import_module(f"studies.{study}")
        print(f"Recomputing {study}, about {module.MINUTES:g} min. It resumes if interrupted.")
        recomputed = key_tables(module.run())
        results = {key: _merge_rows(recomputed[key], table) for key, table in results.items()}
    else:
        print(
            f"Stored: the study {study}, computed at commit {read_provenance(names[0])['commit']}."
        )
    return results.get("", results)


def describe_origin(rows: pd.DataFrame) -> str:
    """Return the opening words of a caption for these rows of a table from `tables`."""
    is_stored = rows["origin"] == "stored"
    if is_stored.all():
        return "Stored"
    if not is_stored.any():
        return "Recomputed here"
    return f"Recomputed here (but stored for {'; '.join(rows['data'][is_stored].unique())})"


def key_tables(result: Tables) -> dict[str, pd.DataFrame]:
    """Return a study's result as a dict, in which a single table has the empty key."""
    return {"": result} if isinstance(result, pd.DataFrame) else result


def _merge_rows(recomputed: pd.DataFrame, stored_table: pd.DataFrame) -> pd.DataFrame:
    """Return `recomputed`, typed as a stored table, plus the stored rows of missing streams."""
    recomputed = recomputed.astype(dict.fromkeys(recomputed.select_dtypes("datetime"), "str"))
    recomputed = recomputed.assign(origin="recomputed")
    if "data" not in stored_table:
        return recomputed
    missing = stored_table[~stored_table["data"].isin(recomputed.get("data", []))]
    if missing.empty:
        return recomputed
    print(f"Unavailable, so still stored: {'; '.join(missing['data'].unique())}.")
    return pd.concat([recomputed, missing], ignore_index=True)
