"""Execute the chapter scripts into their paired notebooks.

python notebooks/build.py                  every chapter
python notebooks/build.py 03 12            those chapters
python notebooks/build.py 03 --figures DIR also write the figures to DIR, to look at
python notebooks/build.py 03 --no-run      carry edited prose over, keeping the saved outputs
python notebooks/build.py 03 --test        also try its solutions, sliders and reruns; save nothing
python notebooks/build.py 03 --no-data     run as if no real data set were in reach; save nothing
python notebooks/build.py 03 --read        also print the prose and outputs, in reading order
python notebooks/build.py --check          fail if a script and its notebook disagree
"""

import argparse
import base64
import hashlib
import io
import json
import os
import re
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import jupytext
import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbformat import NotebookNode
from PIL import Image

from course import driver

NOTEBOOK_DIRECTORY = Path(__file__).resolve().parent
MAX_BYTES = 700_000
WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "jupytext": {"cell_metadata_filter": "tags,-all", "notebook_metadata_filter": "-all"},
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python"},
}
LOCAL_PATH = re.compile(r"(?<![\w.:/])/(home|Users|root|tmp|work|var|opt|usr)/|\b[A-Z]:\\\\")
MATPLOTLIB_REPR = re.compile(r"\[?(<matplotlib|<Axes|Text\()")
# Run in the notebook's kernel after its last cell; ru_maxrss is in bytes on macOS, else in kB.
USAGE_PROBE = """\
import resource, sys, time
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
peak *= 1 if sys.platform == "darwin" else 1024
print(f"{time.process_time():.0f} s of CPU, peak {peak / 1e6:.0f} MB")"""


def read_script(script: Path) -> NotebookNode:
    """Return the script's cells, with prose cells folded, and ids derived from their text."""
    notebook = jupytext.read(script, fmt="py:percent")
    notebook.metadata = nbformat.from_dict(METADATA)
    notebook.nbformat_minor = 5
    occurrences: Counter[str] = Counter()
    for cell in notebook.cells:
        if "prose" in cell.metadata.get("tags", []):
            cell.metadata["jupyter"] = {"source_hidden": True}
            # JupyterLab's Run All then goes on after an error in the folded code.
            cell.metadata["tags"] = sorted({*cell.metadata["tags"], "raises-exception"})
        occurrences[cell.source] += 1
        cell.id = hashlib.sha256(f"{occurrences[cell.source]}{cell.source}".encode()).hexdigest()[
            :8
        ]
        cell.metadata = dict(sorted(cell.metadata.items()))  # the order in a saved notebook
    return notebook


def iter_outputs(notebook: NotebookNode) -> Iterator[NotebookNode]:
    for cell in notebook.cells:
        yield from cell.get("outputs", [])


def get_code_cells(notebook: NotebookNode) -> list[NotebookNode]:
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def build_offline_environment(empty_directory: Path | str) -> dict[str, str]:
    """Return the environment of a reader who has no network and no cache."""
    return {
        "STREAMLAB_DATA": str(empty_directory),
        "STREAMLAB_OFFLINE": "1",
        "STREAMLAB_REQUIRE_DATA": "",
    }


def execute_notebook(
    notebook: NotebookNode, env: Mapping[str, str] | None = None, then: Sequence[str] = ()
) -> str:
    """Fill in the outputs, run the code in `then`, and return the chapter's time and memory."""
    probe = 'print("memory not measured")' if sys.platform == "win32" else USAGE_PROBE
    length = len(notebook.cells)
    notebook.cells += [nbformat.v4.new_code_cell(source) for source in (probe, *then)]
    env = {**os.environ, "STREAMLAB_STRICT": "1", **(env or {})}
    start = time.perf_counter()
    NotebookClient(
        notebook,
        timeout=900,
        force_raise_errors=True,
        record_timing=False,
        store_widget_state=False,
        coalesce_streams=True,
        extra_arguments=["--log-level=ERROR"],
        resources={"metadata": {"path": NOTEBOOK_DIRECTORY}},
    ).execute(env=env)
    usage = notebook.cells[length].outputs[-1].text.strip()
    del notebook.cells[length:]
    notebook.metadata = nbformat.from_dict(METADATA)
    # The saved notebook holds no widget, so it needs no fallback for one, or for a progress bar.
    for cell in get_code_cells(notebook):
        cell.outputs = [output for output in cell.outputs if not is_widget_fallback(output)]
    for output in iter_outputs(notebook):
        data = output.get("data", {})
        data.pop(WIDGET_VIEW, None)
        if "image/png" in data:
            data["image/png"] = quantize_png(data["image/png"])
    return f"{time.perf_counter() - start:.0f} s, {usage}"


def is_widget_fallback(output: NotebookNode) -> bool:
    data = output.get("data", {})
    is_progress_bar = WIDGET_VIEW in data and "%|" in data.get("text/plain", "")
    return is_progress_bar or "streamlab-still" in data.get("text/html", "")


def quantize_png(png: str) -> str:
    """Return the base64 `png` in 256 colours, which takes a third of the space."""
    image = Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB")
    buffer = io.BytesIO()
    image.quantize(method=Image.Quantize.MAXCOVERAGE, dither=Image.Dither.NONE).save(
        buffer, format="png", optimize=True
    )
    return base64.b64encode(buffer.getvalue()).decode()


def copy_outputs(notebook: NotebookNode, saved: NotebookNode) -> None:
    new, old = ([c.source for c in get_code_cells(n)] for n in (notebook, saved))
    if new != old:
        raise ValueError("the code has changed, so the notebook must be run")
    for cell, saved_cell in zip(get_code_cells(notebook), get_code_cells(saved), strict=True):
        cell.outputs, cell.execution_count = saved_cell.outputs, saved_cell.execution_count


def find_output_faults(notebook: NotebookNode) -> Iterator[str]:
    """Yield each error, warning, local path or stray object in the saved outputs."""
    for cell in get_code_cells(notebook):
        where = f"cell {cell.execution_count}"
        if cell.execution_count is None:
            yield "a cell was not run"
        for output in cell.outputs:
            data = {k: v for k, v in output.get("data", {}).items() if k != "image/png"}
            text = json.dumps([output.get("text", ""), data], ensure_ascii=False)
            if output.output_type == "error" or output.get("name") == "stderr":
                yield f"{where} warns or fails: {output.get('text') or output.get('evalue')}"
            elif len(output.get("data", {})) == 1 and MATPLOTLIB_REPR.match(
                data.get("text/plain", "")
            ):
                yield f"{where} prints {data['text/plain'][:40]}; end it with plt.show()"
            elif found := LOCAL_PATH.search(text):
                yield f"{where} shows a local path: {text[found.start() :][:60]}"
    if (size := len(nbformat.writes(notebook).encode())) > MAX_BYTES:
        yield f"{size // 1000} kB is more than {MAX_BYTES // 1000} kB"


def check_saved_notebook(script: Path) -> list[str]:
    """Return each way in which the saved notebook differs from its script, executed."""
    if not (path := script.with_suffix(".ipynb")).exists():
        return ["there is no paired notebook"]
    saved = nbformat.read(path, as_version=4)
    same = jupytext.writes(saved, fmt="py:percent") == script.read_text("utf-8")
    problems = [] if same else ["the script and the notebook differ"]
    if "formats" in saved.metadata.get("jupytext", {}):
        problems.append("JupyterLab would save a reader's edits to the script; build with --no-run")
    return problems + list(find_output_faults(saved))


def write_figures(notebook: NotebookNode, directory: Path, stem: str) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    images = [
        o.data["image/png"] for o in iter_outputs(notebook) if "image/png" in o.get("data", {})
    ]
    for number, png in enumerate(images, 1):
        (directory / f"{stem}_{number:02}.png").write_bytes(base64.b64decode(png))


def iter_readable_text(notebook: NotebookNode) -> Iterator[str]:
    """Yield the prose and the outputs in reading order."""
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            yield cell.source
        for output in cell.get("outputs", []):
            yield ">>> " + (output.get("text") or output.data["text/plain"]).rstrip()


def build_chapter(script: Path, options: argparse.Namespace) -> list[str]:
    notebook, path = read_script(script), script.with_suffix(".ipynb")
    save = not (options.no_save or options.test or options.no_data)
    if save:  # spell the cell markers as jupytext does
        script.write_text(jupytext.writes(notebook, fmt="py:percent"), "utf-8", newline="\n")
    sources = [cell.source for cell in get_code_cells(notebook)]
    if options.test and (reused := list(driver.find_reused_names(sources))):
        return reused
    try:
        if options.no_run:
            copy_outputs(notebook, nbformat.read(path, as_version=4))
        else:
            then = list(driver.build_trials(script.name, sources).values()) if options.test else []
            with tempfile.TemporaryDirectory() as empty_directory:
                env = build_offline_environment(empty_directory) if options.no_data else {}
                if options.reset:  # a claim that fails on the reader's machine must not stop it
                    env["STREAMLAB_STRICT"] = ""
                cost = execute_notebook(notebook, env, then)
            print(f"{script.stem}: {cost}", flush=True)
    except (CellExecutionError, ValueError) as error:
        return [re.sub(r"\x1b\[[\d;]*m", "", str(error))]
    if save:
        nbformat.write(notebook, path)
    if options.figures:
        write_figures(notebook, options.figures, script.stem)
    if options.read:
        print(*iter_readable_text(notebook), sep="\n\n")
    return [] if options.reset else list(find_output_faults(notebook))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("chapters", nargs="*", help="how the scripts' names start; default: all")
    parser.add_argument("--figures", type=Path, metavar="DIR", help="write the figures here")
    parser.add_argument("--no-run", action="store_true", help="keep the saved outputs")
    parser.add_argument("--no-save", action="store_true", help="leave the notebooks as they are")
    parser.add_argument("--test", action="store_true", help="try solutions, sliders and reruns")
    parser.add_argument("--no-data", action="store_true", help="run without the real data sets")
    parser.add_argument("--read", action="store_true", help="print the prose and the outputs")
    parser.add_argument("--check", action="store_true", help="only compare each pair")
    parser.add_argument("--reset", action="store_true", help="rebuild for a reader, unchecked")
    args = parser.parse_args(arguments)
    if args.reset and not args.chapters:
        parser.error("name the chapter to reset, such as 03")

    scripts = []
    for chapter in args.chapters or ["[0-9][0-9]_"]:
        if not (found := sorted(NOTEBOOK_DIRECTORY.glob(f"{Path(chapter).stem:0>2}*.py"))):
            parser.error(f"no script starts with {chapter}")
        scripts += found
    failed = False
    for script in scripts:
        for problem in check_saved_notebook(script) if args.check else build_chapter(script, args):
            failed = True
            print(f"{script.stem}: FAILED: {problem}", flush=True)
    return failed


if __name__ == "__main__":
    sys.exit(main())
