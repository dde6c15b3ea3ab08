"""The export directories of a project."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd

from streamlab.io.export import export_table, fits_in_worksheet
from streamlab.progress import ProgressCallback
from streamlab.project.report import PSEUDONYM_NOTICE, render_report
from streamlab.project.results import Results
from streamlab.project.spreadsheets import TABLE_NAMES, write_network
from streamlab.project.store import list_numbered_directories, make_ignored_directory

# Format 1 gave incomplete runs and exports this prefix too.
INCOMPLETE_PREFIX = ".streamlab-draft-"
NOTICE_FILE_NAME = "README.txt"
FILE_NAMES = {
    *(".gitignore", "report.html", "network.graphml", NOTICE_FILE_NAME),
    *(f"{name}.{suffix}" for name in TABLE_NAMES for suffix in ("xlsx", "csv")),
}


def list_exports(project_directory: Path) -> dict[int, Path]:
    """Return the directory of each export, by ascending number."""
    return list_numbered_directories(project_directory, "export")


def is_pseudonymized(export_directory: Path) -> bool:
    """Return whether an export has codes in place of user names."""
    return (export_directory / NOTICE_FILE_NAME).exists()


def write_export(
    project_directory: Path, results: Results, has_codes: bool, progress: ProgressCallback
) -> Path:
    """Write a new export, which appears only once complete. The caller holds the export lock."""
    _delete_incomplete_directories(project_directory)
    directory = project_directory / f"{INCOMPLETE_PREFIX}export"
    try:
        make_ignored_directory(directory)
        tables = results.tables()
        # Arrow and zlib release the GIL, so the spreadsheets are written beside the report.
        with ThreadPoolExecutor(1) as executor:
            spreadsheets = executor.submit(_write_spreadsheets, directory, tables)
            progress("Writing the report", 0.3)
            title = project_directory.name
            report = render_report(results, title, is_pseudonymized=has_codes)
            (directory / "report.html").write_text(report, "utf-8")
            if results.users:
                progress("Writing the network", 0.6)
                write_network(directory / "network.graphml", results)
            progress("Writing the spreadsheets", 0.8)
            spreadsheets.result()
        if has_codes:
            (directory / NOTICE_FILE_NAME).write_text(f"{PSEUDONYM_NOTICE}\n", "utf-8")
        number = max(list_exports(project_directory), default=0) + 1
        while (target := project_directory / f"export-{number:03}").exists():
            number += 1
        return directory.rename(target)
    finally:
        _delete_incomplete_directories(project_directory)


def _write_spreadsheets(directory: Path, tables: dict[str, pd.DataFrame]) -> None:
    for name, table in tables.items():
        suffix = "xlsx" if fits_in_worksheet(table) else "csv"
        export_table(table, directory / f"{name}.{suffix}")


def list_foreign_files(project_directory: Path) -> list[Path]:
    """Return the files in export directories that `write_export` does not write."""
    directories = list_exports(project_directory).values()
    paths = (path for directory in directories for path in sorted(directory.iterdir()))
    return [path for path in paths if path.name not in FILE_NAMES]


def delete_exports(project_directory: Path) -> None:
    """Delete every export, except its foreign files. The caller holds the export lock."""
    _delete_incomplete_directories(project_directory)
    directories_to_keep = {path.parent for path in list_foreign_files(project_directory)}
    for directory in list_exports(project_directory).values():
        for name in FILE_NAMES - {".gitignore"}:
            (directory / name).unlink(missing_ok=True)
        if directory not in directories_to_keep:
            shutil.rmtree(directory)


def _delete_incomplete_directories(project_directory: Path) -> None:
    for directory in project_directory.glob(f"{INCOMPLETE_PREFIX}*/"):
        shutil.rmtree(directory)
