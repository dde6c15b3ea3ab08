"""The steps of a project: fit, update, correct, remove users and export."""

import copy
import os
import uuid
from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from streamlab.progress import ProgressCallback, show_progress
from streamlab.project import exports, runs
from streamlab.project.accounts import read_registry, write_registry
from streamlab.project.analysis import Analysis, compute_post_keys
from streamlab.project.batches import remember_options
from streamlab.project.corrections import (
    Correction,
    apply_corrections,
    read_corrections,
    write_corrections,
)
from streamlab.project.fitting import (
    find_refit_reasons,
    fit_analysis,
    get_used_settings,
    update_analysis,
)
from streamlab.project.ingestion import extend_stream
from streamlab.project.naming import transfer_group_names
from streamlab.project.pseudonyms import pseudonymize_results
from streamlab.project.removal import RemovalPlan, execute_removal, prepare_removal
from streamlab.project.results import Results
from streamlab.project.runs import RunInfo, StoredAnalysis, describe_files
from streamlab.project.settings import Settings, split_options
from streamlab.project.store import Store


class Project:
    """A directory that keeps posts, settings, both models, and the user's corrections.

    Each `fit` or `update` adds a numbered run, whole or not at all. The first fit creates the
    directory, and git ignores it. In every method, `run=None` is the latest run, and `progress` is
    called with the label of each stage and the fraction of the work that is done.
    """

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        self.directory = Path(directory).expanduser().resolve()
        self._store = Store(self.directory)
        self._cached_run: tuple[Any, StoredAnalysis] | None = None
        self._cached_results: tuple[Any, Results] | None = None

    def __repr__(self) -> str:
        return f"<Project {self.directory.name!r}, runs {self.runs}>"

    @property
    def runs(self) -> list[int]:
        """The numbers of the saved runs, oldest first."""
        return list(runs.list_runs(self.directory))

    @property
    def exports(self) -> list[Path]:
        """The directories of the exports, oldest first."""
        return list(exports.list_exports(self.directory).values())

    def results(self, run: int | None = None) -> Results:
        """Return what a run found, with the corrections applied."""
        info = self.get_run_info(run)
        analysis = self._load_run(info.number).analysis
        log = read_corrections(self._store)
        entries = [
            (entry.id, entry.run_id, entry.action, entry.name, entry.events) for entry in log
        ]
        key = analysis, info.group_names, entries
        if self._cached_results is None or self._cached_results[0] != key:
            corrected = apply_corrections(log, analysis, info.lineage)
            results = Results(analysis=analysis, names=info.group_names, corrected_events=corrected)
            self._cached_results = key, results
        return self._cached_results[1]

    def get_run_info(self, run: int | None = None) -> RunInfo:
        """Return a run's description, its settings as requested and as used, and its messages."""
        return runs.read_info(self._find_run(run), lambda: self._load_run(run).analysis)

    def options(self, run: int | None = None) -> dict[str, Any]:
        """Return the options of `read_stream` that an update of this run starts from."""
        return self.get_run_info(run).options

    def names(self, run: int | None = None) -> dict[int, str]:
        """Return the user's names for a run's groups, by number."""
        return self.get_run_info(run).group_names

    def fit(
        self,
        posts: Any = None,
        follows: Any = None,
        *,
        run: int | None = None,
        description: str = "",
        progress: ProgressCallback | None = None,
        **options: Any,
    ) -> Self:
        """Fit both models from scratch, on `posts` alone or else on the posts of `run`.

        Args:
            posts, follows: what `read_stream` takes. `posts` may also be a `Stream`.
            description: the user's own words for the new run.
            progress: takes each stage's label and the fraction done, in place of a progress bar.
            options: fields of `Settings`, and options of `read_stream`. Without `posts`, the
                other settings are those of `run`. With `posts`, only `extra_stop_words` is.
        """
        setting_values, read_options = split_options(options)
        revision = self._wait_for_revision()
        with show_progress(progress) as progress:
            progress("Reading the posts", 0.0)
            parent: RunInfo | None
            if posts is None:
                if follows is not None or read_options:
                    raise ValueError("Give the file of posts too, or add follows with an update.")
                parent = self.get_run_info(run)
                settings = parent.settings
                stream = self._load_run(parent.number).analysis.stream
                read_options = parent.options
                summary = f"Fitted the {len(stream.posts):,} posts of run {parent.number} again"
            else:
                parent = self.get_run_info(run) if self.runs else None
                settings = Settings(
                    extra_stop_words=parent.settings.extra_stop_words if parent else ()
                )
                registry = read_registry(self._store)
                stream, _ = extend_stream(None, posts, follows, read_options, {}, registry)
                read_options = remember_options({}, read_options, follows)
                summary = f"Fitted {len(stream.posts):,} posts from {describe_files(stream.files)}"
            settings = settings.override(setting_values)
            analysis = fit_analysis(stream, settings, progress)
            info = RunInfo(
                number=max(self.runs, default=0) + 1,
                summary=summary,
                description=description,
                settings=settings,
                used=get_used_settings(analysis),
                options=read_options,
            )
            progress("Saving", 0.85)
            self._add_run(info, analysis, parent, revision, continues_groups=False)
        return self

    def update(
        self,
        posts: Any = None,
        follows: Any = None,
        *,
        run: int | None = None,
        description: str = "",
        progress: ProgressCallback | None = None,
        **options: Any,
    ) -> Self:
        """Add posts, follows or both to `run`. A post that it already holds counts once.

        The arguments are those of `fit`, and settings and options default to those of `run`. A
        model is fitted again on all posts if a setting changes or an automatic choice no longer
        suits them; `get_run_info().messages` then says so.
        """
        setting_values, read_options = split_options(options)
        revision = self._wait_for_revision()
        with show_progress(progress) as progress:
            progress("Reading the posts", 0.0)
            parent = self.get_run_info(run)
            old = self._load_run(parent.number).analysis
            settings = parent.settings.override(setting_values)
            stream, batch = extend_stream(
                old.stream, posts, follows, read_options, parent.options, read_registry(self._store)
            )
            reasons = find_refit_reasons(old, parent.settings, stream, batch, settings)
            analysis = update_analysis(old, stream, batch, settings, reasons, progress)
            added = f"{len(batch.posts):,} posts" if len(batch.posts) else "follows or users"
            info = RunInfo(
                number=max(self.runs) + 1,
                summary=f"Added {added} from {describe_files(batch.files) or 'the posts'}",
                description=description,
                settings=settings,
                used=get_used_settings(analysis),
                messages=tuple(reasons.describe()),
                options=remember_options(parent.options, read_options, follows),
                lineage=() if reasons.events else parent.lineage,
            )
            progress("Saving", 0.85)
            self._add_run(info, analysis, parent, revision, continues_groups=not reasons.users)
        return self

    def describe_run(self, description: str, run: int | None = None) -> Self:
        """Replace the user's description of a run."""
        with self._lock_existing_project("write"):
            self._replace_info(self.get_run_info(run), description=description)
        return self

    def rename(self, group: int, name: str, run: int | None = None) -> Self:
        """Name a group in every table and report from now on. An empty `name` undoes that."""
        name = " ".join(name.split())
        with self._lock_existing_project("write"):
            results = self.results(run)
            if group not in results.group_names:
                raise ValueError(f"There is no group {group!r}, only {list(results.group_names)}.")
            names = {other: given for other, given in results.names.items() if other != group}
            if name in names.values():
                raise ValueError(f"Another group is already called {name}.")
            if name:
                names[int(group)] = name
            self._replace_info(self.get_run_info(run), group_names=names, has_renames=True)
        return self

    def rename_event(self, event: int, name: str, run: int | None = None) -> Self:
        """Name an event. An empty `name` restores the automatic one."""
        return self._add_correction("rename", [event], run, " ".join(name.split()))

    def merge_events(self, events: Collection[int], run: int | None = None) -> Self:
        """Merge `events` into the first of them, which keeps its id, name and story."""
        if len(set(events)) < 2:
            raise ValueError(f"Merging takes at least two different events, not {list(events)}.")
        return self._add_correction("merge", events, run)

    def hide_event(self, event: int | Collection[int], run: int | None = None) -> Self:
        """Hide an event, or several. Their posts stay, as posts in no event."""
        return self._add_correction(
            "hide", event if isinstance(event, Collection) else [event], run
        )

    def undo_correction(self, correction: int | None = None) -> Self:
        """Undo a correction, by its id in `Results.corrections`; by default the latest."""
        with self._lock_existing_project("write"):
            log = read_corrections(self._store)
            if not log:
                raise ValueError("There is no correction to undo.")
            ids = [entry.id for entry in log]
            if correction is not None and correction not in ids:
                raise ValueError(f"There is no correction {correction!r}, only {ids}.")
            del log[-1 if correction is None else ids.index(correction)]
            write_corrections(self._store, log)
        return self

    def plan_removal(self, users: Collection[Any]) -> RemovalPlan:
        """Return what `remove_users` would delete, and change nothing."""
        self._find_run(None)
        return prepare_removal(self.directory, users)[0]

    def remove_users(
        self, users: Collection[Any], *, progress: ProgressCallback | None = None
    ) -> Self:
        """Erase the posts, links and names of `users` from every run, and delete the exports.

        The plan is printed first, or passed to `progress`. Other posts keep their event ids.
        Later fits and updates leave these users out too. This cannot be undone.
        """
        with self._lock_existing_project("export"), self._lock_existing_project("write"):
            runs.delete_unused_files(self.directory)  # completes a removal that was killed
            plan, eraser = prepare_removal(self.directory, users)
            if progress:
                progress(str(plan), 0.0)
            else:
                print(plan)
            self._cached_run = None
            self._cached_results = None
            try:
                with show_progress(progress) as report_progress:
                    execute_removal(self.directory, plan, eraser, report_progress)
            finally:
                runs.delete_unused_files(self.directory)
        return self

    def export(
        self,
        run: int | None = None,
        *,
        pseudonymize: bool = False,
        progress: ProgressCallback | None = None,
    ) -> Path:
        """Write the report, spreadsheets and network to a new directory, and return its path.

        `pseudonymize` replaces user names, mentions and ids with codes that are stable within
        the project. Quoted text can still identify its author.
        """
        with show_progress(progress) as progress, self._lock_existing_project("export"):
            progress("Loading the results", 0.0)
            results = self.results(run)
            if pseudonymize:
                progress("Replacing names with codes", 0.1)
                with self._store.acquire_lock("write"):
                    registry = read_registry(self._store)
                    write_registry(self._store, registry)
                results = pseudonymize_results(results, registry)
            return exports.write_export(self.directory, results, pseudonymize, progress)

    def _find_run(self, run: int | None) -> Path:
        directories = runs.list_runs(self.directory)
        if not directories:
            raise ValueError(f"The project {self.directory.name} has no results yet: fit it first.")
        if run is not None and run not in directories:
            raise ValueError(f"There is no run {run!r}, only {list(directories)}.")
        return directories[max(directories) if run is None else run]

    def _lock_existing_project(self, name: str) -> AbstractContextManager[None]:
        self._find_run(None)
        return self._store.acquire_lock(name)

    def _load_run(self, run: int | None) -> StoredAnalysis:
        """Load a run, or reuse the one last loaded if none of its files has changed."""
        directory = self._find_run(run)
        signature = runs.compute_file_signature(directory)
        if self._cached_run is None or self._cached_run[0] != signature:
            self._cached_run = signature, runs.read_analysis(directory)
        return self._cached_run[1]

    def _get_revision(self) -> tuple[list[int], list[str]]:
        """Return a value that changes when a run is added or a user is removed."""
        return self.runs, read_registry(self._store).removed_hashes

    def _wait_for_revision(self) -> tuple[list[int], list[str]]:
        """Return the revision once no removal is under way, so that none is read in part."""
        with self._store.acquire_lock("write") if self.runs else nullcontext():
            return self._get_revision()

    def _add_run(
        self,
        info: RunInfo,
        analysis: Analysis,
        parent: RunInfo | None,
        revision: Any,
        *,
        continues_groups: bool,
    ) -> None:
        """Save a new run, unless the project has left `revision` meanwhile."""
        with self._store.acquire_lock("write"):
            if self._get_revision() != revision:
                raise ValueError("The project was changed from elsewhere meanwhile, so try again.")
            base = self._load_run(parent.number) if parent else None
            info = copy.replace(
                info,
                created=pd.Timestamp.now("UTC").tz_localize(None).floor("s"),
                lineage=(*info.lineage, uuid.uuid4().hex),
            )
            if analysis.users and len(analysis.stream.follows) and not analysis.users.lam:
                message = "No follow links two users who post, so the groups rest on text alone."
                info = copy.replace(info, messages=(*info.messages, message))
            if parent:  # read under the lock, so that corrections made meanwhile count
                info = self._inherit_names(info, analysis, parent, continues_groups)
            try:
                stored = runs.write_analysis(self._store, analysis, base)
                directory = self.directory / f"run-{info.number:03}"
                runs.write_record(directory, runs.build_record(info, stored))
                self._cached_run = runs.compute_file_signature(directory), stored
            finally:
                runs.delete_unused_files(self.directory)

    def _inherit_names(
        self, info: RunInfo, analysis: Analysis, parent: RunInfo, continues_groups: bool
    ) -> RunInfo:
        """Return `info` with the inherited group names, and a message on what matched nothing."""
        parent = self.get_run_info(parent.number)
        source = parent
        if not continues_groups:  # look back past runs that lost every name, as to a wrong file
            named_runs = (
                number
                for number, directory in reversed(runs.list_runs(self.directory).items())
                if number <= parent.number and runs.has_group_names(directory)
            )
            source = self.get_run_info(next(named_runs, parent.number))
        names = {}
        if source.group_names:
            old = self._load_run(source.number).analysis
            names = transfer_group_names(
                source.group_names, old, analysis, is_continuation=continues_groups
            )
        messages = list(info.messages)
        if lost_names := sorted({*parent.group_names.values()} - {*names.values()}):
            messages.append(f"No group now has the same people as {', '.join(lost_names)}.")
        if len(info.lineage) == 1:
            log = read_corrections(self._store)
            matches = apply_corrections(log, analysis, info.lineage).matches
            if count := sum(not events for _, events in matches):
                messages.append(f"Corrections that match no event of this run: {count}.")
        return copy.replace(
            info,
            group_names=names,
            has_renames=parent.has_renames and continues_groups,
            messages=tuple(messages),
        )

    def _replace_info(self, info: RunInfo, **changes: Any) -> None:
        """Rewrite a run's record, which migrates a run of format 1. The caller holds the lock."""
        stored = self._load_run(info.number)
        if not stored.objects:
            stored = runs.write_analysis(self._store, stored.analysis, None)
        record = runs.build_record(copy.replace(info, **changes), stored)
        runs.write_record(self._find_run(info.number), record)
        runs.delete_unused_files(self.directory)

    def _add_correction(
        self, action: str, events: Collection[int], run: int | None, name: str = ""
    ) -> Self:
        with self._lock_existing_project("write"):
            results = self.results(run)
            posts = results.posts[results.posts["event"] >= 0]
            existing_events = set(posts["event"].unique().tolist())
            if not len(events) or not existing_events.issuperset(events):
                missing = [str(event) for event in events if event not in existing_events]
                raise ValueError(
                    f"There is no event {', '.join(missing)}, or it is hidden or merged."
                )
            log = read_corrections(self._store)
            correction = Correction(
                id=max((entry.id for entry in log), default=0) + 1,
                action=action,
                name=name,
                run_id=self.get_run_info(run).lineage[-1],
                events=list(dict.fromkeys(map(int, events))),
                post_keys=np.unique(compute_post_keys(posts[posts["event"].isin(events)])),
                start=results.posts["time"].min(),
                end=results.posts["time"].max(),
            )
            write_corrections(self._store, [*log, correction])
        return self
