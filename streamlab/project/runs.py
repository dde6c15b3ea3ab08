"""The saved form of a run: format version 2, and the reader of version 1."""

import hashlib
import io
import json
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from streamlab.estimators import CBTC, UCIT
from streamlab.project.analysis import Analysis
from streamlab.project.batches import concatenate_tables
from streamlab.project.fitting import get_used_settings
from streamlab.project.naming import choose_automatic_names
from streamlab.project.settings import AUTO, Settings, choose_period
from streamlab.project.store import (
    Store,
    list_numbered_directories,
    make_ignored_directory,
    verify_json,
    write_json,
)
from streamlab.stream import Stream

FORMAT = "streamlab.Project"
VERSION = 2
VERSION_1_FILES = (
    *("posts.parquet", "left_out.parquet", "follows.parquet", "placed.parquet"),
    *("users.npz", "events.npz", "names.json"),
)

# The names of the store's objects that hold each table and model of a run.
type ObjectNames = dict[str, list[str]]


@dataclass(frozen=True, kw_only=True)
class RunInfo:
    """What is known of a run without loading its posts and models.

    Attributes:
        summary, description: what the run did, and the user's own words for it.
        created: in UTC; None for a run of format 1.
        settings, used: the settings as requested, and the values in force.
        messages: sentences on refits, and on names and corrections that matched nothing.
        options: the options of `read_stream` that the next update starts from.
        group_names: the user's names, by group.
        has_renames: whether the user has named these groups, or removed their names.
        lineage: a unique id for this run and each earlier one whose event ids it continues.
    """

    number: int
    summary: str
    description: str = ""
    created: pd.Timestamp | None = None
    settings: Settings
    used: dict[str, Any]
    messages: tuple[str, ...] = ()
    options: dict[str, Any]
    group_names: dict[int, str] = field(default_factory=dict)
    has_renames: bool = False
    lineage: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class StoredAnalysis:
    """An analysis and the objects that hold it, of which a run of format 1 has none."""

    analysis: Analysis
    objects: ObjectNames = field(default_factory=dict)


def list_runs(project_directory: Path) -> dict[int, Path]:
    """Return the directory of each run, by ascending number."""
    return list_numbered_directories(project_directory, "run")


def write_analysis(store: Store, analysis: Analysis, base: StoredAnalysis | None) -> StoredAnalysis:
    """Write the objects of `analysis`, sharing with `base` whatever that already holds."""
    base_objects = base.objects if base else {}
    base_tables = _get_row_tables(base.analysis) if base else {}
    objects = {}
    for name, table in _get_row_tables(analysis).items():
        segments = base_objects.get(name, [])
        if segments and _starts_with(table, base_tables[name]):
            table = table.iloc[len(base_tables[name]) :]
        else:
            segments = []
        if len(table) or not segments:
            segments = [*segments, store.write_object(_encode_table(table, "zstd"))]
        objects[name] = segments
    contents = {
        "follows": _encode_table(analysis.stream.follows, None),
        "automatic_names": _encode_table(analysis.automatic_names, None),
    }
    for name, model in {"users": analysis.users, "events": analysis.events}.items():
        if model is not None:
            contents[name] = _encode_model(model)
    with ThreadPoolExecutor(len(contents)) as pool:  # Zstandard releases the GIL
        base_chains = (base_objects.get(name, []) for name in contents)
        objects |= zip(
            contents, pool.map(store.write_chain, contents.values(), base_chains), strict=True
        )
    return StoredAnalysis(analysis=analysis, objects=objects)


def build_record(info: RunInfo, stored: StoredAnalysis) -> dict[str, Any]:
    """Return the content of a run's run.json."""
    stream = stored.analysis.stream
    return {
        "format": FORMAT,
        "version": VERSION,
        "info": _encode_info(info),
        "files": stream.files,
        "notes": stream.notes,
        "left_out": stream.left_out,
        "includes_private": stream.includes_private,
        "new_post_count": stored.analysis.new_post_count,
        "objects": stored.objects,
    }


def write_record(directory: Path, record: dict[str, Any]) -> None:
    """Write the run.json that makes a run visible. The caller holds the write lock."""
    make_ignored_directory(directory)
    write_json(directory / "run.json", record)


def delete_unused_files(project_directory: Path) -> None:
    """Delete what no run refers to. The caller holds the write lock."""
    try:
        records = {path: read_record(path) for path in list_runs(project_directory).values()}
    except ValueError:
        return  # an unreadable run may refer to any object
    referenced_names: set[str] = set()
    for directory, record in records.items():
        if record["version"] == VERSION:
            referenced_names.update(*record["objects"].values())
            for name in VERSION_1_FILES:
                (directory / name).unlink(missing_ok=True)
    for path in project_directory.glob("run-*/.run.json.*"):
        path.unlink()
    Store(project_directory).delete_unreferenced(referenced_names)


def read_record(directory: Path) -> dict[str, Any]:
    """Return the verified content of a run's run.json."""
    with _translate_read_errors(directory):
        record = json.loads((directory / "run.json").read_bytes())
        is_newer = record["format"] == FORMAT and record["version"] > VERSION
        if not is_newer and (record["version"] != 1 or "objects" in record):
            record = verify_json(record, "run.json")
    if is_newer:
        raise ValueError(f"{directory.name} was saved by a newer streamlab, so upgrade to open it.")
    return record


def compute_file_signature(directory: Path) -> list[Any]:
    """Return a value that changes when any file with the run's posts or models does."""
    record = read_record(directory)
    if record["version"] == 1:
        paths = sorted(directory.glob("[!.]*"))
    else:
        store_directory = Store(directory.parent).directory
        paths = [store_directory / name for names in record["objects"].values() for name in names]
    with _translate_read_errors(directory):
        return [directory, *((path, path.stat().st_mtime_ns) for path in paths)]


def read_run_stream(directory: Path) -> Stream:
    """Load the posts and follows of a run of either version."""
    record = read_record(directory)
    with _translate_read_errors(directory):
        if record["version"] == 1:
            posts = pd.read_parquet(directory / "posts.parquet")
            left_out_rows = pd.read_parquet(directory / "left_out.parquet")
            follows = pd.read_parquet(directory / "follows.parquet")
        else:
            store = Store(directory.parent)
            posts = _read_segments(store, record["objects"]["posts"])
            left_out_rows = _read_segments(store, record["objects"]["left_out_rows"])
            follows = _decode_table(store.read_chain(record["objects"]["follows"]))
        return Stream(
            posts=concatenate_tables([posts]),
            follows=follows,
            left_out=record["left_out"],
            left_out_rows=concatenate_tables([left_out_rows]),
            files=tuple(record["files"]),
            notes=tuple(record["notes"]),
            includes_private=record.get("includes_private", False),
        )


def read_analysis(directory: Path) -> StoredAnalysis:
    """Load the posts and models of a run of either version."""
    record = read_record(directory)
    stream = read_run_stream(directory)
    with _translate_read_errors(directory):
        if record["version"] == 1:
            return StoredAnalysis(analysis=_read_version_1_analysis(directory, record, stream))
        store = Store(directory.parent)
        objects = record["objects"]
        has_user_model = "users" in objects
        analysis = Analysis(
            stream=stream,
            users=_decode_model(store.read_chain(objects["users"]), UCIT)
            if has_user_model
            else None,
            events=_decode_model(store.read_chain(objects["events"]), CBTC),
            assignments=_read_segments(store, objects["assignments"]),
            automatic_names=_decode_table(store.read_chain(objects["automatic_names"])),
            new_post_count=record["new_post_count"],
        )
        return StoredAnalysis(analysis=analysis, objects=objects)


def read_info(directory: Path, load_analysis: Callable[[], Analysis]) -> RunInfo:
    """Return the `RunInfo` of a run. Only format 1 needs `load_analysis`."""
    record = read_record(directory)
    number = int(directory.name.removeprefix("run-"))
    if record["version"] == 1:
        analysis = load_analysis()
        with _translate_read_errors(directory):
            return _infer_version_1_info(directory, number, record, analysis)
    info = record["info"]
    return RunInfo(
        number=number,
        summary=info["summary"],
        description=info["description"],
        created=info["created"] and pd.Timestamp(info["created"]),
        settings=Settings().override(info["settings"]),
        used=info["used"],
        messages=tuple(info["messages"]),
        options=info["options"],
        group_names={int(group): name for group, name in info["group_names"].items()},
        has_renames=info["has_renames"],
        lineage=tuple(info["lineage"]),
    )


def has_group_names(directory: Path) -> bool:
    """Return whether a run has names for groups, or the user has removed them from it."""
    record = read_record(directory)
    if record["version"] == 1:
        return (directory / "names.json").exists()
    return bool(record["info"]["group_names"] or record["info"]["has_renames"])


def _encode_info(info: RunInfo) -> dict[str, Any]:
    fields = asdict(info) | {"created": info.created and info.created.isoformat()}
    del fields["number"]  # the directory's name holds it
    return fields


def _read_version_1_analysis(directory: Path, record: dict[str, Any], stream: Stream) -> Analysis:
    assignments = pd.read_parquet(directory / "placed.parquet")
    events = CBTC.load(directory / "events.npz")
    return Analysis(
        stream=stream,
        users=UCIT.load(directory / "users.npz") if record["has_users"] else None,
        events=events,
        assignments=assignments.assign(story=-1)[["event", "story", "similarity"]],
        automatic_names=choose_automatic_names(events),
        new_post_count=int(assignments["new"].sum()),
    )


def _infer_version_1_info(
    directory: Path, number: int, record: dict[str, Any], analysis: Analysis
) -> RunInfo:
    assert analysis.events is not None
    values = {"stop_words": analysis.events.stop_words}
    posts = analysis.stream.posts
    if analysis.users:
        # Format 1 does not say whether the period was automatic; it was if the data implies it.
        first_file_times = posts["time"][posts["source_file"] == posts["source_file"].iloc[0]]
        automatic_periods = {choose_period(posts["time"]), choose_period(first_file_times)}
        period = analysis.users.period_
        values["period"] = AUTO if period in automatic_periods else period
        values["n_groups"] = analysis.users.n_clusters
    names_path = directory / "names.json"
    names = json.loads(names_path.read_bytes()) if names_path.exists() else {}
    return RunInfo(
        number=number,
        summary=f"{len(posts):,} posts from {describe_files(analysis.stream.files)}",
        settings=Settings().override(values),
        used=get_used_settings(analysis),
        options=record["options"],
        group_names={int(group): name for group, name in names.items()},
        has_renames=names_path.exists(),
        lineage=(hashlib.sha256((directory / "events.npz").read_bytes()).hexdigest()[:32],),
    )


def describe_files(files: Sequence[str]) -> str:
    """Return a short phrase that names `files`."""
    return " and ".join(files) if len(files) <= 2 else f"{files[0]} and {len(files) - 1:,} more"


def _get_row_tables(analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Return the tables that an update only appends to, which are stored in segments."""
    return {
        "posts": analysis.stream.posts,
        "left_out_rows": analysis.stream.left_out_rows,
        "assignments": analysis.assignments,
    }


def _starts_with(table: pd.DataFrame, prefix: pd.DataFrame) -> bool:
    return concatenate_tables([prefix, table.iloc[len(prefix) :]]).equals(table)


def _read_segments(store: Store, names: Sequence[str]) -> pd.DataFrame:
    return concatenate_tables(_decode_table(store.read_object(name)) for name in names)


def _encode_table(table: pd.DataFrame, compression: str | None) -> bytes:
    return concatenate_tables([table]).to_parquet(compression=compression)


def _decode_table(content: bytes) -> pd.DataFrame:
    return pd.read_parquet(io.BytesIO(content))


def _encode_model(model: UCIT | CBTC) -> bytes:
    """Return the model's file with uncompressed entries, in which a delta can find matches."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "model.npz")
        model.save(path, compress=False)
        return path.read_bytes()


def _decode_model(content: bytes, estimator: Any) -> Any:
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "model.npz")
        path.write_bytes(content)
        return estimator.load(path)


@contextmanager
def _translate_read_errors(directory: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ValueError(
            f"{directory.name} of {directory.parent.name} cannot be read ({error}). Restore the "
            "project from a backup, or move that directory away to go back to the run before it."
        ) from error
