"""Install streamlab into .venv, then open the notebooks or run a task.

python start.py [JupyterLab options]   open the first notebook in JupyterLab
python start.py test [pytest options]  run the tests and every notebook
python start.py book                   build the HTML edition into book/_build/html
python start.py reset 03               discard your edits to a chapter, and run it afresh
python start.py rerun rq1 [--jobs 2]   recompute a study's stored tables, or with no name all
python start.py install                only install, with the test and book extras
"""

# Older Pythons must be able to parse this file, so that they reach the version check.
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

REQUIRED_VERSION = (3, 15)
ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
FIRST_NOTEBOOK = "--LabApp.default_url=/lab/tree/notebooks/00_start_here.ipynb"
SPHINX_OPTIONS = "--conf-dir book --fail-on-warning --fresh-env --quiet"

# For each command: the extras that it needs, and the arguments that it passes to Python.
COMMANDS = {
    "lab": ("", ["-m", "jupyterlab", FIRST_NOTEBOOK]),
    "test": ("test", ["-m", "pytest", "-n", "2"]),
    "book": ("book", ["-m", "sphinx", "-M", "html", ".", "book/_build", *SPHINX_OPTIONS.split()]),
    "reset": ("", ["notebooks/build.py", "--reset"]),
    "rerun": ("", ["notebooks/regenerate.py"]),
    "install": ("book,test", ["-c", ""]),
}


def install_project(extras: str) -> None:
    """Run pip, unless it has installed `extras` for this directory, Python and pyproject.toml."""
    expected = f"{ROOT}\n{sys.version}\n".encode() + (ROOT / "pyproject.toml").read_bytes()
    markers = [VENV / f"installed-{extra or 'base'}" for extra in {"", *extras.split(",")}]
    if all(marker.exists() and marker.read_bytes() == expected for marker in markers):
        return
    # An environment that another Python made cannot be reused.
    version = ".".join(map(str, sys.version_info[:2]))
    config = VENV / "pyvenv.cfg"
    is_outdated = config.exists() and f"version = {version}." not in config.read_text("utf-8")
    venv.create(VENV, clear=is_outdated, with_pip=True, symlinks=os.name != "nt")
    target = f".[{extras}]" if extras else "."
    if subprocess.call([PYTHON, "-m", "pip", "install", "--editable", target], cwd=ROOT):
        sys.exit("The install failed; pip's message is above.")
    subprocess.call([PYTHON, "notebooks/compile_kernels.py"], cwd=ROOT)
    for marker in markers:
        marker.write_bytes(expected)


def run_python(*arguments: str) -> int:
    """Run the Python of .venv in the project's root, and return its exit status."""
    path = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", "")])
    child = subprocess.Popen([PYTHON, *arguments], cwd=ROOT, env=dict(os.environ, PATH=path))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the child, which handles it
    signal.signal(signal.SIGTERM, lambda *_: child.terminate())
    return child.wait()


def main(*arguments: str) -> int:
    if sys.version_info < REQUIRED_VERSION:
        required = ".".join(map(str, REQUIRED_VERSION))
        sys.exit(f"streamlab needs Python {required} or later, not {sys.version.split()[0]}.")
    if arguments in (("-h",), ("--help",)):
        print(__doc__)
        return 0
    if not arguments or arguments[0].startswith("-"):
        arguments = ("lab", *arguments)
    command, *options = arguments
    if command not in COMMANDS:
        print(f"Unknown command {command!r}.\n\n{__doc__}", file=sys.stderr)
        return 2
    extras, python_arguments = COMMANDS[command]
    install_project(extras)
    status = run_python(*python_arguments, *options)
    if command == "book" and status == 0:
        print(f"Open {(ROOT / 'book/_build/html/index.html').as_uri()}")
    return status


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
