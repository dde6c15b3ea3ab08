"""Posts as vectors: TF-IDF, and the slides' eight burst-weighted representations."""

import numpy as np
from scipy import sparse

from streamlab.kernels.matrices import (
    Matrix,
    get_row_indices,
    normalize_rows,
    replace_values,
    sum_columns,
    to_csr_float32,
)

# d_ij where tf_ij > 0, from x = tf idf, the burst weight w (0 outside bursts), w_bar = w scaled to
# [0, 1], and whether the word has any burst.
_SCHEMES = {
    "TF-IDF": lambda x, w, w_bar, is_bursty: x,
    "B-VSM": lambda x, w, w_bar, is_bursty: 1 + w,
    "SAB": lambda x, w, w_bar, is_bursty: x + w_bar,
    "SMB": lambda x, w, w_bar, is_bursty: np.where(is_bursty, x * w, x),
    "BAB": lambda x, w, w_bar, is_bursty: (x + w_bar) * is_bursty,
    "BMB": lambda x, w, w_bar, is_bursty: x * w,
    "BT": lambda x, w, w_bar, is_bursty: x * is_bursty,
    "Burst-VSM": lambda x, w, w_bar, is_bursty: x * (w > 0),
    "employed B-VSM": lambda x, w, w_bar, is_bursty: np.where(w > 0, x * w, x),
}
REPRESENTATIONS = tuple(_SCHEMES)


def compute_document_frequency(counts: Matrix) -> np.ndarray:
    """Return df (V,): the number of posts in `counts` (N, V) that contain each word."""
    counts = to_csr_float32(counts)
    return sum_columns(counts, (counts.data > 0).astype(np.int32)).astype(np.int64)


def compute_idf(counts: Matrix) -> np.ndarray:
    """Return idf = ln((N + 1) / df) (V,). The 1 keeps it positive for a word in every post."""
    return np.log((np.shape(counts)[0] + 1) / np.maximum(compute_document_frequency(counts), 1))


def compute_tfidf(counts: Matrix, idf: np.ndarray | None = None) -> sparse.csr_array:
    """Return d_ij = tf_ij idf_j (N, V), not normalized. `idf` defaults to that of `counts`."""
    counts = to_csr_float32(counts)
    idf = compute_idf(counts) if idf is None else idf
    return replace_values(counts, counts.data * np.asarray(idf, np.float32)[counts.indices])


def build_representation(
    X: Matrix, weights: Matrix, scheme: str = "employed B-VSM"
) -> sparse.csr_array:
    """Return unit rows (N, V) in one of `REPRESENTATIONS`, from TF-IDF and burst weights (N, V).

    The schemes that keep only bursty words give a zero row to a post that has none.
    """
    if scheme not in _SCHEMES:
        raise ValueError(f"scheme must be one of {REPRESENTATIONS}, not {scheme!r}.")
    X = to_csr_float32(X)
    weights = to_csr_float32(weights)
    w = weights[get_row_indices(X), X.indices] if X.nnz else X.data
    is_bursty = compute_document_frequency(weights)[X.indices] > 0
    values = _SCHEMES[scheme](X.data, w, w / (w.max(initial=0) or 1), is_bursty)
    return normalize_rows(replace_values(X, values))
