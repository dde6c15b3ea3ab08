"""Time streamlab beside its peers, and print the tables of docs/performance.md.

    pip install -e ".[benchmark]"
    python benchmarks/run.py [PART ...] [--quick]

The parts are ucit, baselines, cbtc, reading, text, platforms, project, scale, startup, sliders
and book.

Run it on an idle machine. Everything is on one thread unless its row says otherwise.
"""

import argparse
import json
import os
import platform
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module, metadata
from pathlib import Path
from time import perf_counter
from typing import Any

import pandas as pd

ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
PEER_COMPARISONS = {
    "ucit": "ucit_speed",
    "baselines": "baseline_speed",
    "cbtc": "cbtc_speed",
    "reading": "reading_speed",
    "text": "text_speed",
}
MEASUREMENT_TEMPLATE = """
import json, resource, sys, time
{setup}
start = time.perf_counter()
result = {call}
seconds = time.perf_counter() - start
unit = 1 if sys.platform == "darwin" else 1024
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
print(json.dumps(dict(result if isinstance(result, dict) else (), seconds=seconds, GB=peak / 1e9)))
"""


def measure_in_new_process(setup: str, call: str, **environment: str) -> dict[str, Any]:
    """Return the seconds that `call` takes after `setup`, the peak memory, and its dict result."""
    output = subprocess.check_output(
        [sys.executable, "-c", MEASUREMENT_TEMPLATE.format(setup=setup, call=call)],
        cwd=Path(__file__).parent,
        env=os.environ | dict.fromkeys(ONE_THREAD, "1") | environment,
        text=True,
    )
    return json.loads(output.splitlines()[-1])


def compare_with_peers(module: str, quick: bool) -> Iterator[dict[str, Any]]:
    from threadpoolctl import threadpool_limits

    measure_rows = import_module(module).measure_rows
    import_module("sklearn.cluster")  # the limit reaches only libraries that are loaded
    with threadpool_limits(1):
        for row in measure_rows(quick):
            yield {name: row[name] for name in ("work", "size", "k", "peer")} | {
                "ours, ms": 1e3 * row["ours_seconds"],
                "peer, ms": 1e3 * row["peer_seconds"],
                "ratio": row["peer_seconds"] / row["ours_seconds"],
                "quality": row["quality"],
                "ours": row["ours_quality"],
                "peer's": row["peer_quality"],
            }


def measure_scale(quick: bool) -> Iterator[dict[str, Any]]:
    jobs = {
        "UCIT, 7.5M posts at once": "ucit_scale.run",
        "UCIT, 7.5M posts by month": "ucit_scale.run_by_period",
        "CBTC, 1M posts at once": "cbtc_scale.run",
        "CBTC, 1M posts at once, two threads": "cbtc_scale.run_on_two_threads",
        "CBTC, 1M posts by day": "cbtc_scale.run_by_day",
    }
    for work, function in jobs.items():
        call = f"{function}({0.01 if quick else 1})"
        yield {"work": work} | measure_in_new_process(f"import {function.split('.')[0]}", call)


def measure_startup(quick: bool) -> Iterator[dict[str, Any]]:
    libraries = "numba, pandas, pyarrow.compute, regex, sklearn.cluster, tqdm.auto"
    for work, statement in {
        "import the libraries that the estimators use": f"import {libraries}",
        "import streamlab": "import streamlab",
        "import streamlab and both estimators": "from streamlab import CBTC, UCIT",
    }.items():
        times = [measure_in_new_process("", f"exec({statement!r})")["seconds"] for _ in range(3)]
        yield {"work": work, "seconds": min(times)}
    for name, stream in (("UCIT", "simulate_users(30, 300, 2)"), ("CBTC", "simulate_news(300)")):
        setup = f"from streamlab import {name}, datasets; stream = datasets.{stream}"
        with tempfile.TemporaryDirectory() as cache:
            for state in ("cold", "warm"):
                fit = measure_in_new_process(setup, f"{name}().fit(stream)", NUMBA_CACHE_DIR=cache)
                yield {"work": f"a tiny {name} fit, {state} cache", "seconds": fit["seconds"]}
    for name in ("senate",) if quick else ("senate", "acl", "crisis", "health"):
        loads = [
            measure_in_new_process("from streamlab.datasets import load", f"load({name!r})")
            for _ in "12"
        ]
        yield {"work": f"second load of {name}", "seconds": loads[1]["seconds"]}


def measure_sliders(quick: bool) -> Iterator[dict[str, Any]]:
    scripts = sorted((Path(__file__).parents[1] / "notebooks").glob("[0-9][0-9]_*.py"))
    for script in scripts[1:2] if quick else scripts:
        call = f"sliders.measure_slowest_redraw({script.name!r})"
        redraw = measure_in_new_process("import sliders", call)["slowest redraw, s"]
        yield {"chapter": script.stem, "slowest redraw, s": redraw}


def measure_project(quick: bool) -> Iterator[dict[str, Any]]:
    for post_count in (2_000,) if quick else (15_000, 150_000):
        result = measure_in_new_process(
            "import project_speed", f"project_speed.measure_jobs({post_count})"
        )
        del result["seconds"]
        for job, value in result.items():
            yield {"posts": post_count, "job": job, "seconds, or GB": value}


def measure_platforms(quick: bool) -> Iterator[dict[str, Any]]:
    for post_count in (2_000,) if quick else (20_000, 200_000):
        with tempfile.TemporaryDirectory() as directory:
            call = f"platform_speed.write_platform_files({post_count}, {directory!r})"
            measure_in_new_process("import platform_speed", call)
            for path in sorted(Path(directory).iterdir()):
                call = f"{{'read': len(read_stream({str(path)!r}, links=True).posts)}}"
                result = measure_in_new_process("from streamlab.io import read_stream", call)
                yield {"platform": path.name, "posts": post_count} | result


def measure_book(quick: bool) -> Iterator[dict[str, Any]]:
    start = perf_counter()
    subprocess.check_output([sys.executable, Path(__file__).parents[1] / "start.py", "book"])
    yield {"work": "the HTML edition", "seconds": perf_counter() - start}


def format_markdown(table: pd.DataFrame) -> str:
    def format_cell(value: Any) -> str:
        if not isinstance(value, float):
            return str(value)
        return "" if pd.isna(value) else f"{value:,.0f}" if value >= 100 else f"{value:.3g}"

    lines = [table.columns, ["---"] * table.shape[1], *table.itertuples(index=False)]
    return "\n".join("| " + " | ".join(map(format_cell, line)) + " |" for line in lines)


def main() -> None:
    others = {
        "scale": measure_scale,
        "startup": measure_startup,
        "sliders": measure_sliders,
        "project": measure_project,
        "platforms": measure_platforms,
        "book": measure_book,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="default: all")
    parser.add_argument("--quick", action="store_true", help="toy sizes, to check that it runs")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - {*PEER_COMPARISONS, *others}:
        parser.error(f"unknown parts: {', '.join(unknown)}")
    packages = ("numba", "scikit-learn", "topica", "bitermplus", "tomotopy")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    print(
        f"{platform.machine()}, {os.cpu_count()} cores, Python {sys.version.split()[0]}, {versions}"
    )
    # A new process inherits its parent's peak memory, so the comparisons come last.
    for part in sorted(
        arguments.parts or [*others, *PEER_COMPARISONS], key=lambda name: name in PEER_COMPARISONS
    ):
        quick = arguments.quick
        rows = (
            compare_with_peers(PEER_COMPARISONS[part], quick)
            if part in PEER_COMPARISONS
            else others[part](quick)
        )
        print(f"\n## {part}\n\n{format_markdown(pd.DataFrame(rows))}", flush=True)


if __name__ == "__main__":
    main()
