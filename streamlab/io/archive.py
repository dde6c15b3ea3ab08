"""A fitted model as one `.npz` file: a JSON header and plain arrays, never a pickle.

The header holds the format's name and version, and the contents. Wherever those have an array or
a table, the header names the entries that hold it.
"""

import io
import json
import os
import zlib
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
import pandas as pd
from scipy import sparse

from streamlab.io.atomic import write_atomically

# What zipfile, NumPy and json raise on a truncated or altered file; each zip entry has a checksum.
_CORRUPTION_ERRORS = (
    BadZipFile,
    zlib.error,
    EOFError,
    OSError,
    KeyError,
    TypeError,
    ValueError,
    RuntimeError,
)


def write_archive(
    path: str | os.PathLike[str],
    kind: str,
    version: int,
    contents: dict[str, Any],
    compress: bool = True,
) -> None:
    """Save JSON values, arrays, CSR arrays and tables (without their index), atomically."""
    arrays: dict[str, np.ndarray] = {}

    def encode_value(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, pd.DataFrame):
            return {"$table": {name: column.to_numpy() for name, column in value.items()}}
        if isinstance(value, sparse.csr_array):
            return {"$sparse": [value.data, value.indices, value.indptr, value.shape]}
        if not isinstance(value, np.ndarray):
            raise TypeError(f"Cannot save {value!r}: ids and settings must be text or numbers.")
        if value.dtype == object:
            return {"$objects": value.tolist()}
        name = f"array{len(arrays)}"
        arrays[name] = value
        return {"$array": name}

    header = json.dumps(
        {"format": f"streamlab.{kind}", "version": version} | contents, default=encode_value
    )
    arrays["header"] = np.frombuffer(header.encode(), np.uint8)
    # savez_compressed has no level, and its default takes several times as long.
    with (
        write_atomically(path) as temporary_path,
        ZipFile(
            temporary_path, "w", ZIP_DEFLATED if compress else ZIP_STORED, compresslevel=1
        ) as archive,
    ):
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array, allow_pickle=False)


def read_archive(
    path: str | os.PathLike[str], kind: str, max_version: int
) -> tuple[int, dict[str, Any]]:
    """Return the version and the contents that `write_archive` stored for a model of `kind`."""
    with Path(path).expanduser().open("rb") as file:
        try:
            entries = ZipFile(file)
            text = _read_array(entries, "header").tobytes()
            header = json.loads(text)
            file_format = header["format"]
            version = header["version"]
            if file_format == f"streamlab.{kind}" and 1 <= version <= max_version:
                contents = json.loads(text, object_hook=lambda value: _decode_value(value, entries))
                del contents["format"], contents["version"]
                return version, contents
        except _CORRUPTION_ERRORS as error:
            raise ValueError(f"{path} is damaged, or is not a saved {kind} model.") from error
    raise ValueError(
        f"{path} has format {file_format} {version}, and {kind}.load reads streamlab.{kind} up to "
        f"{max_version}. If a newer release saved it, upgrade streamlab."
    )


def _read_array(entries: ZipFile, name: str) -> np.ndarray:
    """Read the entry whole, which verifies its checksum before NumPy trusts its stated shape."""
    return np.load(io.BytesIO(entries.read(f"{name}.npy")), allow_pickle=False)


def _decode_value(value: dict[str, Any], entries: ZipFile) -> Any:
    match value:
        case {"$array": name}:
            return _read_array(entries, name)
        case {"$objects": items}:
            return np.array(items, object)
        case {"$sparse": [data, indices, offsets, shape]}:
            return sparse.csr_array((data, indices, offsets), shape=tuple(shape))
        case {"$table": columns}:
            return pd.DataFrame(columns)
    return value
