"""Small operations on the rows of dense and sparse matrices."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from streamlab.jit import inplace_kernel
from streamlab.kernels.threads import map_in_threads, split_range

type Matrix = Any  # a NumPy array or any SciPy sparse matrix

MIN_PARALLEL_ENTRIES = 300_000  # a smaller sum takes less time than starting threads


def to_csr_float32(X: Matrix) -> sparse.csr_array:
    """Return `X` as a float32 CSR array, the format of every step."""
    return sparse.csr_array(X, dtype=np.float32)


def replace_values(X: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """Return a copy of `X` with `values` as its stored entries, and no stored zeros."""
    result = sparse.csr_array((values, X.indices, X.indptr), X.shape, np.float32, copy=True)
    if not values.all():
        result.eliminate_zeros()
    return result


def select_entries(
    X: sparse.csr_array, mask: np.ndarray, values: np.ndarray | None = None
) -> sparse.csr_array:
    """Return the stored entries of `X` where `mask` holds, taken from `values` if given."""
    entries = np.flatnonzero(mask)
    indptr = entries.searchsorted(X.indptr).astype(X.indptr.dtype)
    values = X.data if values is None else values
    return sparse.csr_array((values.take(entries), X.indices.take(entries), indptr), X.shape)


def sum_rows_by_label(X: Matrix, labels: ArrayLike, n_labels: int) -> Matrix:
    """Return the sum of the rows of `X` for each label, (n_labels, columns), ignoring label -1.

    The sum of a sparse `X` is a float32 CSR array with unsorted indices.
    """
    labels = np.asarray(labels, np.int32)
    is_labelled = labels >= 0
    offsets = np.r_[0, np.cumsum(is_labelled)].astype(np.int32)
    indicator_arrays = np.ones(offsets[-1], np.float32), labels[is_labelled], offsets
    indicator = sparse.csc_array(indicator_arrays, shape=(n_labels, X.shape[0]))
    if not sparse.issparse(X):
        return indicator @ X
    X = to_csr_float32(X)
    rows = get_csr_arrays(X)
    member_offsets, members, _ = get_csr_arrays(indicator.tocsr())

    def sum_part(bounds: tuple[int, int]) -> sparse.csr_array:
        start, stop = bounds
        indptr = np.zeros(stop - start + 1, np.int64)
        columns = np.empty(X.nnz + 1, np.int32)
        values = np.empty(X.nnz, np.float32)
        workspace = np.zeros(X.shape[1], np.float32), np.full(X.shape[1], -1, np.int32)
        _sum_rows(rows, member_offsets[start:], members, workspace, (indptr, columns, values))
        arrays = values[: indptr[-1]], columns[: indptr[-1]], indptr.astype(X.indptr.dtype)
        return sparse.csr_array(arrays, (stop - start, X.shape[1]))

    if X.nnz < MIN_PARALLEL_ENTRIES:
        return sum_part((0, n_labels))
    parts = map_in_threads(sum_part, split_range(0, n_labels))
    return parts[0] if len(parts) == 1 else sparse.vstack(parts, format="csr")


@inplace_kernel
def _sum_rows(
    rows: tuple, member_offsets: np.ndarray, members: np.ndarray, workspace: tuple, result: tuple
) -> None:
    """Sum each label's rows in one pass, where SciPy's product takes two."""
    indptr, columns, values = rows
    sums, last_labels = workspace
    result_indptr, result_columns, result_values = result
    size = np.uint64(0)  # unsigned indices skip numba's test for negative ones
    for label in range(len(result_indptr) - 1):
        start = size
        for member in range(member_offsets[label], member_offsets[label + 1]):
            row = members[member]
            for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
                column = np.uint32(columns[entry])
                result_columns[size] = column
                size += np.uint64(last_labels[column] != label)
                last_labels[column] = label
                sums[column] += values[entry]
        for entry in range(start, size):
            column = np.uint32(result_columns[entry])
            result_values[entry] = sums[column]
            sums[column] = 0
        result_indptr[label + 1] = size


def sum_columns(X: sparse.csr_array, values: np.ndarray) -> np.ndarray:
    """Return the sum of each column of `X`, with `values` as its entries."""
    transposed = sparse.csc_array((values, X.indices, X.indptr), X.shape[::-1])
    return transposed @ np.ones(X.shape[0], values.dtype)


def compute_row_norms(X: sparse.csr_array, values: np.ndarray | None = None) -> np.ndarray:
    """Return the Euclidean norm of each row of `X`, with `values` as its entries if given."""
    values = X.data if values is None else values
    squares = sparse.csr_array((values**2, X.indices, X.indptr), X.shape)
    return np.sqrt(squares @ np.ones(X.shape[1], np.float32))


def normalize_rows(X: Matrix) -> Matrix:
    """Scale each row to unit norm, leaving rows of zeros as they are."""
    if not sparse.issparse(X):
        norms = np.linalg.norm(X, axis=-1, keepdims=True)
        return X / np.where(norms > 0, norms, 1)
    X = to_csr_float32(X)
    norms = compute_row_norms(X)
    return replace_values(X, X.data / np.repeat(np.where(norms > 0, norms, 1), np.diff(X.indptr)))


def get_row_indices(X: sparse.csr_array) -> np.ndarray:
    """Return the row index of each stored value."""
    return np.repeat(np.arange(X.shape[0], dtype=np.int32), np.diff(X.indptr))


def get_csr_arrays(X: Matrix) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return `indptr`, `indices` and `data`, in the dtypes that the kernels are compiled for."""
    return X.indptr.astype(np.int64), X.indices.astype(np.int32, copy=False), X.data


def pad_matrix(matrix: sparse.csr_array, shape: tuple[int, int]) -> sparse.csr_array:
    """Return `matrix` with empty rows and columns added, up to `shape`. Its data is shared."""
    indptr = pad_rows(matrix.indptr, shape[0] + 1, matrix.nnz)
    return sparse.csr_array((matrix.data, matrix.indices, indptr), shape)


def stack_rows(earlier: sparse.csr_array, later: sparse.csr_array) -> sparse.csr_array:
    """Stack rows from before the vocabulary grew above rows from after."""
    widened = pad_matrix(earlier, (earlier.shape[0], later.shape[1]))
    return sparse.vstack([widened, later], format="csr")


def pad_rows(values: np.ndarray, row_count: int, fill: Any = 0) -> np.ndarray:
    """Return a copy of `values`, extended to `row_count` rows with `fill`."""
    padding = np.full((row_count - len(values), *values.shape[1:]), fill, values.dtype)
    return np.concatenate([values, padding])
