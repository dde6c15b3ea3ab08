"""Sorting and selection within groups of rows, in a fraction of the time of `np.lexsort`."""

import numpy as np
from scipy import sparse

from streamlab.jit import inline_helper, inplace_kernel
from streamlab.kernels.matrices import get_csr_arrays

_INDEX_BITS = 32
_INDEX_MASK = 2**_INDEX_BITS - 1


def argsort_by_label(
    labels: np.ndarray, scores: np.ndarray | None = None, *, tie_order: np.ndarray | None = None
) -> np.ndarray:
    """Return the order by ascending `labels`, then by descending `scores`, compared as float32.

    Rows that are still equal keep their order in the permutation `tie_order`, or else in the input.
    """
    order = np.arange(len(labels)) if tie_order is None else tie_order
    if scores is not None:
        order = order[_argsort_int32(_encode_descending(scores[order]))]
    return order[_argsort_int32(labels[order])]


def find_top_columns(scores: np.ndarray, count: int) -> np.ndarray:
    """Return the columns of the `count` largest `scores` in each row, compared as float32.

    Equal scores are in column order. With fewer columns than `count`, all are returned.
    """
    keys = _append_indices(_encode_descending(scores))
    if count < keys.shape[1]:
        keys.partition(count)
    return np.sort(keys[:, :count]) & _INDEX_MASK


def _encode_descending(scores: np.ndarray) -> np.ndarray:
    """Return int32 keys that ascend as `scores` descend."""
    bits = np.ascontiguousarray(scores, np.float32).view(np.int32)
    return ~(bits ^ (bits >> 31 & 0x7FFFFFFF))  # a negative float's magnitude bits are flipped


def _append_indices(keys: np.ndarray) -> np.ndarray:
    """Put each key's index in its low bits: NumPy vectorizes only its unstable sort."""
    packed = np.left_shift(keys, _INDEX_BITS, dtype=np.int64)
    packed |= np.arange(keys.shape[-1])
    return packed


def _argsort_int32(keys: np.ndarray) -> np.ndarray:
    return np.sort(_append_indices(keys)) & _INDEX_MASK


def find_ties(sorted_keys: np.ndarray) -> np.ndarray:
    """Return the indices of the keys that equal a neighbor."""
    equals_next = sorted_keys[1:] == sorted_keys[:-1]
    return np.flatnonzero(np.append(equals_next, False) | np.append(False, equals_next))


def argsort_with_ties(keys: np.ndarray, *tie_breakers: np.ndarray) -> np.ndarray:
    """Return the stable order by `keys`, and by each of `tie_breakers` among equal keys."""
    order = np.argsort(keys, kind="stable")
    tied = find_ties(keys[order])
    rows = order[tied]
    order[tied] = rows[np.lexsort([values[rows] for values in (*tie_breakers[::-1], keys)])]
    return order


def select_top_entries(X: sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the columns and values, both (rows, `count`), of each row's largest positive entries.

    Equal values are in column order. A shorter row is padded with -1 and 0.
    """
    columns = np.full((X.shape[0], count), -1, np.int32)
    values = np.zeros(columns.shape)
    _select_top_entries(get_csr_arrays(X), columns, values)
    return columns, values


@inplace_kernel
def _select_top_entries(rows: tuple, top_columns: np.ndarray, top_values: np.ndarray) -> None:
    indptr, columns, values = rows
    last = top_values.shape[1] - 1
    for row in range(len(top_values)):
        for entry in range(indptr[row], indptr[row + 1]):
            value = np.float64(values[entry])
            if value >= top_values[row, last]:
                insert_by_value(top_columns, top_values, row, columns[entry], value)


@inline_helper
def insert_by_value(
    top_columns: np.ndarray, top_values: np.ndarray, row: int, column: int, value: float
) -> None:
    """Insert an entry into a row that is sorted by descending value and then by column."""
    for rank in range(top_values.shape[1] - 1, -1, -1):
        other_value = top_values[row, rank]
        other_column = top_columns[row, rank]
        if value < other_value or (value == other_value and column > other_column):
            break
        top_values[row, rank] = value
        top_columns[row, rank] = column
        if rank + 1 < top_values.shape[1]:
            top_values[row, rank + 1] = other_value
            top_columns[row, rank + 1] = other_column
