"""Removing users from a project directory: the plan, and its execution."""

import copy
import shutil
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from streamlab.progress import ProgressCallback
from streamlab.project import exports, runs
from streamlab.project.accounts import (
    find_aliases,
    list_accounts,
    normalize_name,
    read_registry,
    write_registry,
)
from streamlab.project.analysis import compute_post_keys
from streamlab.project.corrections import read_corrections, write_corrections
from streamlab.project.erasure import Eraser, erase_analysis, find_edited_posts
from streamlab.project.fitting import get_used_settings
from streamlab.project.naming import transfer_group_names
from streamlab.project.report import format_count
from streamlab.project.store import Store
from streamlab.stream import Stream
from streamlab.text import encode

MAX_WORDLESS_POST_COUNT = 1_000


@dataclass(frozen=True, kw_only=True)
class RemovalPlan:
    """What `Project.remove_users` will delete. `str` gives it in sentences.

    Attributes:
        users, unknown_users: the requested users of whom the project has a trace, and the others.
        post_count, follow_count: their posts, and the follows from or to them.
        edited_post_count: others' posts in which their name or a reposted text is replaced.
        ambiguous_post_count: others' posts that keep a name which could be an ordinary word.
        runs: the runs whose posts and models change.
        empty_runs: the runs that have no other post with a word, and are deleted.
        exports: the export directories whose report, spreadsheets and network are deleted.
        foreign_files: files in those directories that streamlab did not write, and leaves.
    """

    users: tuple[str, ...]
    unknown_users: tuple[str, ...]
    post_count: int
    follow_count: int
    edited_post_count: int
    ambiguous_post_count: int
    runs: tuple[int, ...]
    empty_runs: tuple[int, ...]
    exports: tuple[Path, ...]
    foreign_files: tuple[Path, ...]

    def __str__(self) -> str:
        sentences = [
            f"Removing {_join_names(self.users)} deletes "
            f"{format_count(self.post_count, 'post')} and "
            f"{format_count(self.follow_count, 'link')}, and takes their names and reposted words "
            f"out of {format_count(self.edited_post_count, 'post')} by others.",
            f"The models of {format_count(len(self.runs), 'run')} are rebuilt without them.",
        ]
        if self.ambiguous_post_count:
            sentences.append(
                f"A name stays in {format_count(self.ambiguous_post_count, 'post')} where it could "
                "be an ordinary word or someone else."
            )
        if self.empty_runs:
            sentences.append(
                f"Runs with nothing else to analyse are deleted: {_join_names(self.empty_runs)}."
            )
        if self.exports:
            names = _join_names(path.name for path in self.exports)
            sentences.append(f"These exports are deleted, with any edits in them: {names}.")
        if self.foreign_files:
            names = _join_names(f"{path.parent.name}/{path.name}" for path in self.foreign_files)
            sentences.append(f"These files of yours are neither checked nor deleted: {names}.")
        if self.unknown_users:
            sentences.append(f"The project has no trace of {_join_names(self.unknown_users)}.")
        return " ".join([*sentences, "This cannot be undone."])


def _join_names(items: Iterable[Any], max_count: int = 10) -> str:
    names = [str(item) for item in items]
    suffix = f" and {len(names) - max_count:,} more" if len(names) > max_count else ""
    return ", ".join(names[:max_count]) + suffix


def _build_eraser(project_directory: Path, users: Collection[Any]) -> tuple[Eraser, set[str]]:
    """Return the eraser of `users` for all runs, and the accounts of those runs."""
    run_directories = runs.list_runs(project_directory).values()
    accounts: set[str] = set()
    aliases: dict[str, str] = {}
    has_anonymous_posts = False
    for stream in map(runs.read_run_stream, run_directories):
        accounts |= list_accounts(stream)
        aliases |= find_aliases(stream)
        has_anonymous_posts |= "user" not in stream.posts or stream.posts["user"].hasnans
    users = _resolve_users([users] if isinstance(users, str) else users, accounts, aliases)
    post_keys: set[int] = set()
    if has_anonymous_posts:  # another run may know their authors
        for stream in map(runs.read_run_stream, run_directories):
            for rows in (stream.posts, stream.left_out_rows):
                if "user" in rows:
                    post_keys.update(compute_post_keys(rows[rows["user"].isin(users)]))
    own_aliases = [alias for alias, user in aliases.items() if user in users]
    return Eraser(users, own_aliases, accounts, post_keys), accounts


def prepare_removal(project_directory: Path, users: Collection[Any]) -> tuple[RemovalPlan, Eraser]:
    """Return the plan to remove `users` from every run, and the eraser that carries it out."""
    run_directories = runs.list_runs(project_directory)
    eraser, accounts = _build_eraser(project_directory, users)
    requested = eraser.users
    ambiguous_names = "|".join(map(normalize_name, eraser.ambiguous_names))
    # Runs share posts and follows, so each is counted once: `|` keeps the larger count.
    deleted_posts: Counter[int] = Counter()
    edited_posts: Counter[int] = Counter()
    ambiguous_posts: Counter[int] = Counter()
    deleted_follows: set[tuple[str, str]] = set()
    changed_runs = []
    empty_runs = []
    for number, directory in run_directories.items():
        stream = runs.read_run_stream(directory)
        erased = eraser.erase_stream(stream)
        edited_index = erased.posts.index[find_edited_posts(stream.posts, erased.posts)]
        deleted_posts |= Counter(compute_post_keys(stream.posts.drop(erased.posts.index)))
        edited_posts |= Counter(compute_post_keys(stream.posts.loc[edited_index]))
        deleted_follows |= _list_follow_pairs(stream) - _list_follow_pairs(erased)
        if ambiguous_names:
            pattern = rf"(^|[^\pL\d_])({ambiguous_names})([^\pL\d_]|$)"
            has_name = pc.match_substring_regex(
                pa.array(erased.posts["text"]), pattern, ignore_case=True
            )
            ambiguous_posts |= Counter(compute_post_keys(erased.posts[np.asarray(has_name)]))
        if not _has_words(erased.posts["text"]):
            empty_runs.append(number)
        elif not (erased.posts.equals(stream.posts) and len(erased.follows) == len(stream.follows)):
            changed_runs.append(number)

    matched_names = eraser.replacer.matched_names
    found = [
        user for user in requested if user in accounts or normalize_name(user) in matched_names
    ]
    if not found:
        raise ValueError(
            f"The project has no trace of {_join_names(requested) or 'any such user'}."
        )
    export_directories = tuple(exports.list_exports(project_directory).values())
    plan = RemovalPlan(
        users=tuple(found),
        unknown_users=tuple(user for user in requested if user not in found),
        post_count=deleted_posts.total(),
        follow_count=len(deleted_follows),
        edited_post_count=edited_posts.total(),
        ambiguous_post_count=ambiguous_posts.total(),
        runs=tuple(changed_runs),
        empty_runs=tuple(empty_runs),
        exports=export_directories,
        foreign_files=tuple(exports.list_foreign_files(project_directory)),
    )
    return plan, eraser


def _resolve_users(users: Iterable[Any], accounts: set[str], aliases: dict[str, str]) -> list[str]:
    """Spell each of `users` as the stream does. An exact match takes precedence."""
    by_normalized_name: dict[str, list[str]] = {}
    for account in sorted(accounts):
        by_normalized_name.setdefault(normalize_name(account), []).append(account)
    for alias, user in aliases.items():
        by_normalized_name.setdefault(normalize_name(alias), [user])
    resolved = []
    for user in filter(normalize_name, map(str, users)):
        spellings = by_normalized_name.get(normalize_name(user), [user.strip()])
        resolved += [user] if user in accounts else spellings
    return list(dict.fromkeys(resolved))


def _has_words(texts: pd.Series) -> bool:
    """Return whether a model can be fitted on `texts`. Only a short stream is tokenized."""
    return len(texts) > MAX_WORDLESS_POST_COUNT or bool(len(texts) and len(encode(texts).tokens))


def _list_follow_pairs(stream: Stream) -> set[tuple[str, str]]:
    return set(zip(stream.follows["follower"], stream.follows["followee"], strict=True))


def execute_removal(
    project_directory: Path, plan: RemovalPlan, eraser: Eraser, progress: ProgressCallback
) -> None:
    """Carry out `plan`. The caller holds the export and write locks.

    Nothing is replaced or deleted until all new objects are written. After that each run is
    replaced atomically, so a removal that was killed is completed by repeating it.
    """
    store = Store(project_directory)
    log = read_corrections(store)
    registry = read_registry(store)
    run_directories = runs.list_runs(project_directory)
    records = {}
    new_keys: dict[int, int] = {}
    remaining_keys: set[int] = set()
    stored = None
    for position, (number, directory) in enumerate(run_directories.items()):
        if number in plan.empty_runs:
            continue
        progress(f"Rebuilding run {number}", position / len(run_directories))
        old = runs.read_analysis(directory).analysis
        info = runs.read_info(directory, lambda analysis=old: analysis)  # type: ignore[misc]
        info = _erase_info(info, eraser)
        new = copy.replace(old, stream=eraser.erase_stream(old.stream))
        if number in plan.runs:
            new = erase_analysis(old, new.stream, info.settings)
            group_names = transfer_group_names(info.group_names, old, new, is_continuation=False)
            info = copy.replace(info, group_names=group_names, used=get_used_settings(new))
        if log:
            old_keys = pd.Series(old.post_keys, old.stream.posts.index)[new.stream.posts.index]
            new_keys.update(zip(old_keys.tolist(), new.post_keys.tolist(), strict=True))
            remaining_keys.update(new.post_keys.tolist())
        # An unchanged run is rewritten too, since its deltas may build on a changed one.
        stored = runs.write_analysis(store, new, stored)
        records[directory] = runs.build_record(info, stored)

    progress("Deleting the old files", 1.0)
    for index, correction in enumerate(log):
        keys = (new_keys.get(value, value) for value in correction.post_keys.tolist())
        log[index] = copy.replace(
            correction,
            name=eraser.replacer.replace(correction.name),
            post_keys=np.fromiter(filter(remaining_keys.__contains__, keys), np.uint64),
        )
    removed_hashes = sorted({*registry.removed_hashes, *eraser.compute_hashes(registry)})
    write_registry(store, copy.replace(registry, removed_hashes=removed_hashes))
    write_corrections(store, log)
    exports.delete_exports(project_directory)
    for directory, record in records.items():
        runs.write_record(directory, record)
    for number in plan.empty_runs:
        shutil.rmtree(run_directories[number])
    runs.delete_unused_files(project_directory)


def _erase_info(info: runs.RunInfo, eraser: Eraser) -> runs.RunInfo:
    replace_names = eraser.replacer.replace
    return copy.replace(
        info,
        summary=replace_names(info.summary),
        description=replace_names(info.description),
        messages=tuple(map(replace_names, info.messages)),
        group_names={group: replace_names(name) for group, name in info.group_names.items()},
    )
