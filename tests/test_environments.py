"""Every way to install agrees with pyproject.toml on the versions."""

import ast
import tomllib
from pathlib import Path

import pytest
import yaml

import start

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHON_VERSION = (ROOT / ".python-version").read_text("utf-8").strip()


def read_yaml(name):
    return yaml.safe_load((ROOT / name).read_text("utf-8"))


def test_every_file_requires_the_same_python():
    assert PROJECT["requires-python"] == f">={PYTHON_VERSION}"
    assert ".".join(map(str, start.REQUIRED_VERSION)) == PYTHON_VERSION
    dependencies = read_yaml("environment.yml")["dependencies"]
    assert dependencies == [f"python={PYTHON_VERSION}", "pip", {"pip": ["-e .[test]"]}]


def test_the_binder_server_has_the_front_end_of_every_widget_library():
    *_, pip_section = read_yaml("binder/environment.yml")["dependencies"]
    names = {requirement.partition(">")[0] for requirement in PROJECT["dependencies"]}
    assert {name for name in names if "widget" in name} <= set(pip_section["pip"])


def test_the_citation_names_this_version():
    assert read_yaml("CITATION.cff")["version"] == PROJECT["version"]


def test_an_older_python_is_told_which_version_it_needs(monkeypatch):
    ast.parse((ROOT / "start.py").read_text("utf-8"), feature_version=(3, 7))
    monkeypatch.setattr(start.sys, "version_info", (3, 14, 2))
    with pytest.raises(SystemExit, match=f"needs Python {PYTHON_VERSION}"):
        start.main("test")


def test_start_installs_once_for_each_extra(tmp_path, monkeypatch):
    targets = []
    monkeypatch.setattr(start, "VENV", tmp_path)
    monkeypatch.setattr(start.venv, "create", lambda *_, **__: None)
    monkeypatch.setattr(start.subprocess, "call", lambda command, cwd: targets.append(command[-1]))
    for extras in ("test", "", "test", "book,test", "book"):
        start.install_project(extras)
    compile_script = "notebooks/compile_kernels.py"
    assert targets == [".[test]", compile_script, ".[book,test]", compile_script]
