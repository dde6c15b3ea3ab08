"""The project directory: formats, damage, failed writes, kills and concurrent writers."""

import errno
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import streamlab as sl
from streamlab.project import runs, store
from tests.project.helpers import get_event, get_group, read_files
from tests.project.simulation import make_month, make_months, write_months


def count_stored_posts(project):
    records = map(runs.read_record, runs.list_runs(project.directory).values())
    names = {name for record in records for name in record["objects"]["posts"]}
    return sum(len(pd.read_parquet(project.directory / store.STORE_NAME / name)) for name in names)


def test_each_post_is_stored_once_even_if_every_file_repeats_all_earlier_ones(project):
    project.update(make_months(1, 2, 3)).fit(resolution=2)
    project.update(make_months(1, 2, 3, 4).assign(likes="many"))
    project.update(make_month(5).drop(columns="likes"))
    assert count_stored_posts(project) == len(make_months(1, 2, 3, 4, 5))
    assert project.results().stream.left_out_rows.empty


def test_a_loaded_run_equals_the_run_that_was_saved(project):
    march = make_month(3).assign(likes="many", mood=pd.Categorical(["calm"] * 244))
    march.loc[0, "time"] = pd.NaT
    follows = pd.DataFrame({"follower": ["cook1"], "followee": ["cook2"]})
    saved = project.update(march, follows).results()
    loaded = sl.Project("trades").results()
    for name, table in loaded.tables().items():
        pd.testing.assert_frame_equal(table, saved.tables()[name])
    pd.testing.assert_frame_equal(loaded.stream.follows, saved.stream.follows)


def test_chains_restore_every_version_and_store_only_differences(tmp_path):
    object_store = store.Store(tmp_path)
    rng = np.random.default_rng(0)
    content = rng.bytes(100_000)
    chain = []
    with object_store.acquire_lock("write"):
        for _ in range(store.MAX_CHAIN_LENGTH + 2):
            offset = rng.integers(len(content))
            content = content[:offset] + rng.bytes(100) + content[offset:]
            chain = object_store.write_chain(content, chain)
            assert object_store.read_chain(chain) == content
    assert len(chain) == 2
    assert sum(map(len, read_files(tmp_path).values())) < 2.2 * len(content)


def test_any_run_can_be_deleted(project):
    expected = project.update(make_month(3)).results().posts
    project.update(make_month(4))
    for name in ("run-001", "run-003"):
        shutil.rmtree(project.directory / name)
    object_count = len(read_files(project.directory))
    project.describe_run("any write deletes the unused objects")
    assert len(read_files(project.directory)) < object_count
    pd.testing.assert_frame_equal(sl.Project("trades").results().posts, expected)


def test_a_flipped_bit_in_any_file_is_detected(project):
    project.hide_event(get_event(project, "volcano"))
    rng = np.random.default_rng(0)
    for path, content in read_files(project.directory).items():
        for _ in range(2):
            damaged = bytearray(content)
            # White space in JSON has no meaning.
            offset = rng.choice([index for index, byte in enumerate(content) if byte > 32])
            damaged[offset] ^= 1 << rng.integers(8)
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match="damaged|cannot be read|newer"):
                project.results()
        path.write_bytes(content)
    assert len(project.results().corrections) == 1


def test_a_newer_run_is_refused_by_name(project):
    path = project.directory / "run-001/run.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | {"version": 3}))
    with pytest.raises(ValueError, match="run-001 was saved by a newer streamlab"):
        project.results()


@pytest.mark.parametrize(
    ("owner", "name", "error"),
    [
        (sl.UCIT, "partial_fit", KeyboardInterrupt()),
        (sl.CBTC, "save", KeyboardInterrupt()),
        (runs, "write_json", OSError(errno.ENOSPC, "No space left on device")),
    ],
)
def test_a_failed_update_changes_nothing(project, monkeypatch, owner, name, error):
    def raise_error(*_, **_options):
        raise error

    files_before = read_files(project.directory)
    with monkeypatch.context() as patch, pytest.raises(type(error)):
        patch.setattr(owner, name, raise_error)
        project.update(make_month(3))
    assert read_files(project.directory) == files_before
    assert project.update(make_month(3)).runs == [1, 2]
    assert len(project.results().posts) == len(make_months(1, 2, 3))


def test_a_killed_update_leaves_files_that_are_ignored_and_then_deleted(project):
    path = write_months(Path.cwd() / "march.csv", 3)
    script = f"""
import os, pathlib, streamlab
replace = pathlib.Path.replace
pathlib.Path.replace = lambda old, new: os._exit(9) if new.name == "run.json" else replace(old, new)
streamlab.Project({str(project.directory)!r}).update({str(path)!r})
"""
    paths_before = read_files(project.directory).keys()
    process = subprocess.run([sys.executable, "-c", script], cwd=Path(sl.__file__).parents[1])
    assert process.returncode == 9
    assert project.runs == [1]
    assert read_files(project.directory).keys() > paths_before
    assert read_files(project.describe_run("after the kill").directory).keys() == paths_before
    assert project.update(path).runs == [1, 2]


def test_of_two_concurrent_updates_the_slower_is_refused(project):
    def run_other_update(stage, _):
        if stage == "Saving":
            sl.Project("trades").update(write_months("march.csv", 3))

    with pytest.raises(ValueError, match="changed from elsewhere"):
        project.update(make_month(3)[:50], progress=run_other_update)
    assert project.results().stream.files == ("winter.csv", "march.csv")


def test_concurrent_corrections_are_all_kept(project):
    event = get_event(project, "volcano")
    names = [f"name {index}" for index in range(4)]
    with ThreadPoolExecutor(4) as executor:
        list(executor.map(lambda name: sl.Project("trades").rename_event(event, name), names))
    assert project.results().corrections.index.tolist() == [1, 2, 3, 4]


@pytest.mark.skipif(not shutil.which("git"), reason="no git")
def test_git_ignores_a_project_but_not_other_files_beside_it(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "notes.txt").touch()
    posts = make_month(1).drop(columns="user")
    sl.Project(tmp_path / "deep/project").fit(posts)
    sl.Project(tmp_path).fit(posts).export()
    (tmp_path / "deep/project/upload.csv").touch()
    status = subprocess.check_output(["git", "status", "--short", "-uall"], cwd=tmp_path, text=True)
    assert status == "?? notes.txt\n"


def test_format_1_opens_whole_and_can_be_continued(unpack_fixture):
    project = unpack_fixture(1)
    files_before = read_files(project.directory)
    results = project.results()
    saved_labels = pd.read_parquet(project.directory / "run-001/placed.parquet")["event"]
    assert results.stream.files == ("winter.csv",)
    assert results.stream.posts["id"].iloc[0] == "1000000000000000000"
    assert results.posts["event"].tolist() == saved_labels.tolist()
    assert results.names == {get_group(project, "cook7"): "Cooks"}
    assert get_group(project, "cook7") != get_group(project, "sailor7")
    volcano = get_event(project, "volcano")
    assert "volcano" in results.event_table["terms"][volcano]

    updated = project.rename_event(volcano, "Eruption").update(make_month(3)).results()
    assert list(updated.users.periods_.month) == [1, 2, 3]
    assert updated.names == results.names
    assert updated.event_table["name"][volcano] == "Eruption"
    assert files_before.items() <= read_files(project.directory).items()


def test_a_change_to_a_run_of_format_1_migrates_it_without_loss(unpack_fixture):
    project = unpack_fixture(1)
    expected = project.hide_event(get_event(project, "volcano")).results().tables()
    project.describe_run("migrated")
    assert [path.name for path in project.directory.glob("run-001/[!.]*")] == ["run.json"]
    for name, table in sl.Project(project.directory).results().tables().items():
        pd.testing.assert_frame_equal(table, expected[name])


def test_format_2_opens_whole_and_can_be_continued(unpack_fixture):
    """The fixture: January, then February; sailor7 removed; a rename and a hidden event."""
    project = unpack_fixture(2)
    results = project.results()
    expected_posts = make_months(1, 2).query("user != 'sailor7'")
    assert project.runs == [1, 2]
    assert results.stream.posts["id"].tolist() == expected_posts["id"].tolist()
    assert results.posts["new"].equals(results.posts["time"] >= "2024-02")
    assert len(results.stream.follows) == 1
    assert results.names == {get_group(project, "cook1"): "Cooks"}
    assert project.get_run_info(1).description == "January alone"
    assert project.get_run_info().settings.extra_stop_words == ("crater",)
    project.update(make_month(3)).fit()
    assert project.results().event_table["name"][get_event(project, "volcano")] == "Eruption"
    assert get_event(project, "museum") == -1
    assert "sailor7" not in set(project.results().posts["user"])
