"""The sorting and summing helpers, against NumPy on random input with many ties."""

import numpy as np
import pytest
from scipy import sparse

from streamlab.kernels import matrices
from streamlab.kernels.matrices import select_entries, sum_rows_by_label
from streamlab.kernels.sorting import (
    argsort_by_label,
    argsort_with_ties,
    find_top_columns,
    select_top_entries,
)
from streamlab.kernels.sums import sum_column_ranges
from streamlab.kernels.threads import use_threads


@pytest.fixture(params=[0, 1, 2, 40, 300])
def row_count(request):
    return request.param


@pytest.fixture
def rng(row_count):
    return np.random.default_rng(row_count)


@pytest.fixture
def dense_matrix(rng, row_count):
    return rng.integers(-3, 4, (row_count, 9)).clip(0).astype(np.float32)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_sums_by_label_equal_dense_sums(rng, dense_matrix, n_jobs, monkeypatch):
    monkeypatch.setattr(matrices, "MIN_PARALLEL_ENTRIES", 0)
    signed = dense_matrix * rng.choice(
        [-1, 1], dense_matrix.shape
    )  # a partial sum may pass through 0
    labels = rng.integers(-1, 5, len(dense_matrix))
    expected = [signed[labels == label].sum(axis=0) for label in range(6)]
    with use_threads(n_jobs):
        sums = sum_rows_by_label(sparse.csr_array(signed), labels, 6)
    assert np.array_equal(sums.toarray(), expected)
    assert sums.nnz == sum(signed[labels == label].any(axis=0).sum() for label in range(6))
    assert np.array_equal(sum_rows_by_label(signed, labels, 6), expected)


def test_selected_entries_equal_a_dense_mask(dense_matrix):
    X = sparse.csr_array(dense_matrix)
    assert np.array_equal(
        select_entries(X, X.data > 1).toarray(), dense_matrix * (dense_matrix > 1)
    )


def test_column_ranges_equal_slices(rng, dense_matrix):
    starts, stops = np.sort(rng.integers(len(dense_matrix) + 1, size=(2, 30)), axis=0)
    columns = rng.integers(9, size=30)
    expected = [dense_matrix[i:j, k].sum() for i, j, k in zip(starts, stops, columns, strict=True)]
    assert (
        sum_column_ranges(sparse.csr_array(dense_matrix), columns, starts, stops).tolist()
        == expected
    )


def test_sorts_equal_lexsort(rng, row_count):
    labels, first, second = rng.integers(-1, 6, (3, row_count))
    scores = rng.integers(-2, 5, size=row_count) / 7
    assert np.array_equal(argsort_by_label(labels), np.lexsort([labels]))
    assert np.array_equal(argsort_by_label(labels, scores), np.lexsort([-scores, labels]))
    tie_order = np.argsort(first, kind="stable")
    assert np.array_equal(
        argsort_by_label(labels, scores, tie_order=tie_order), np.lexsort([first, -scores, labels])
    )
    assert np.array_equal(
        argsort_with_ties(labels, first, second), np.lexsort([second, first, labels])
    )


@pytest.mark.parametrize("count", [1, 4, 9, 30])
def test_top_columns_equal_a_stable_sort(rng, row_count, count):
    scores = rng.integers(-3, 4, (row_count, 9)) / 7
    expected = np.argsort(-scores, kind="stable")[:, :count]
    assert np.array_equal(find_top_columns(scores, count), expected)


def test_top_entries_equal_a_stable_sort_in_any_storage_order(dense_matrix):
    X = sparse.csr_array(dense_matrix[:, ::-1])
    X = sparse.csr_array((X.data, 8 - X.indices, X.indptr), X.shape)
    columns, values = select_top_entries(X, 4)
    expected = np.argsort(-dense_matrix, kind="stable")[:, :4]
    assert np.array_equal(values, np.take_along_axis(dense_matrix, expected, axis=1))
    assert np.array_equal(columns, np.where(values > 0, expected, -1))
