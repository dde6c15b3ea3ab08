"""Sums over ranges of rows of a sparse matrix."""

import numpy as np
from scipy import sparse

from streamlab.jit import inplace_kernel
from streamlab.kernels.matrices import get_csr_arrays


def sum_column_ranges(
    X: sparse.csr_array, columns: np.ndarray, starts: np.ndarray, stops: np.ndarray
) -> np.ndarray:
    """Return the sum of `X[start:stop, column]` for each triple, in one pass over the rows."""
    bounds = np.concatenate([starts, stops], dtype=np.int64)
    order = np.argsort(bounds)
    queries = bounds, np.tile(columns, 2).astype(np.int64), order
    prefix_sums = np.empty(len(bounds))
    first_row = bounds.min(initial=X.shape[0])
    _compute_prefix_sums(get_csr_arrays(X), first_row, queries, np.zeros(X.shape[1]), prefix_sums)
    return prefix_sums[len(starts) :] - prefix_sums[: len(starts)]


@inplace_kernel
def _compute_prefix_sums(
    rows: tuple, first_row: int, queries: tuple, column_sums: np.ndarray, prefix_sums: np.ndarray
) -> None:
    indptr, indices, values = rows
    bounds, columns, order = queries
    row = first_row
    for query in order:
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[bounds[query]])):
            column_sums[np.uint32(indices[entry])] += values[entry]
        row = bounds[query]
        prefix_sums[query] = column_sums[columns[query]]
