"""Burst detection with Kleinberg's batched two-state automaton."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from streamlab.kernels.bursts import decode_bursts, search_bursts
from streamlab.kernels.matrices import (
    Matrix,
    get_csr_arrays,
    replace_values,
    sum_rows_by_label,
    to_csr_float32,
)

MAX_RATE = 0.9999  # at p1 = 1, one post without the word would have infinite cost


def count_posts_by_window(
    counts: Matrix, windows: ArrayLike
) -> tuple[sparse.csr_array, np.ndarray]:
    """Return `|s_tj|` (T, V), the posts of window t with word j, and `|s_t|` (T,), all its posts.

    `counts` has shape (N, V), and `windows` (N,) holds window indices from 0.
    """
    counts = to_csr_float32(counts)
    totals = np.bincount(np.asarray(windows))
    return sum_rows_by_label(replace_values(counts, counts.data > 0), windows, len(totals)), totals


def detect_bursts(
    counts: Matrix | pd.DataFrame,
    totals: ArrayLike,
    s: float = 2.0,
    gamma: float = 1.0,
    *,
    rates: ArrayLike | None = None,
) -> pd.DataFrame:
    """Return the bursts of every word: term, start, end (inclusive) and weight.

    `counts[t, j]` of the `totals[t]` posts in window t contain word j. State i has the cost
    sigma(i) = -ln Binomial(counts[t, j]; totals[t], p_i), where p0 is the word's overall rate, or
    its entry in `rates` (V,), and p1 = s p0. A transition up costs gamma ln T; down is free.
    A burst is a run of state 1 on the least-cost path, with weight w = sum(sigma(0) - sigma(1)).
    The column "term" holds column indices, or a DataFrame's column names.
    """
    if not (s > 1 and gamma >= 0):
        raise ValueError(f"Bursts need s > 1 and gamma >= 0, not s={s} and gamma={gamma}.")
    is_vector = not sparse.issparse(counts) and np.ndim(counts) == 1
    table = sparse.csc_array(np.reshape(counts, (-1, 1)) if is_vector else counts, dtype=np.float64)
    sizes = np.array(totals, np.float64)
    if sizes.shape != table.shape[:1]:
        raise ValueError(f"counts has {table.shape[0]} windows (rows), but totals {sizes.size}.")
    is_in_range = (table.data >= 0) & (table.data <= sizes[table.indices])
    if not (np.all(sizes >= 0) and is_in_range.all()):
        raise ValueError("Each counts[t, j] must lie between 0 and totals[t].")
    df = table.sum(axis=0)
    p0 = df / max(sizes.sum(), 1) if rates is None else np.asarray(rates, np.float64)
    if p0.shape != df.shape or not np.all((p0 > 0) | (df == 0)):
        raise ValueError(f"rates must have shape {df.shape}, and be > 0 for each word that occurs.")

    up_cost = gamma * np.log(max(len(sizes), 1))
    # One post saves at most ln s, so most words are too rare to repay the transition.
    words = np.flatnonzero((df * np.log(s) > up_cost) & (p0 < MAX_RATE))
    p1 = np.minimum(s * p0, MAX_RATE)
    column, start, end, weight = decode_bursts(
        table[:, words], sizes, p0[words], p1[words], up_cost
    )
    term = counts.columns[words[column]] if isinstance(counts, pd.DataFrame) else words[column]
    return pd.DataFrame({"term": term, "start": start, "end": end, "weight": weight})


def compute_burst_weights(
    counts: Matrix, windows: ArrayLike, bursts: pd.DataFrame
) -> sparse.csr_array:
    """Return w_j^(t) (N, V): the burst's weight wherever a post has word j during its burst.

    The nonzero rows of column j are the slides' D_j. A window index of -1 lies in no burst.
    """
    counts = to_csr_float32(counts)
    weights = np.append(bursts["weight"].to_numpy(np.float32), 0)
    indices = find_burst_indices(counts, windows, bursts)
    return replace_values(counts, weights[indices] * (counts.data > 0))


def find_burst_indices(
    counts: sparse.csr_array, windows: ArrayLike, bursts: pd.DataFrame
) -> np.ndarray:
    """Test t in tau_j: return the row of `bursts` for each stored entry of `counts`, or -1."""
    word, start, end = bursts[["term", "start", "end"]].to_numpy(np.int64).T
    order = np.lexsort((start, word))
    offsets = np.searchsorted(word[order], np.arange(counts.shape[1] + 1))
    table = np.column_stack([order, start[order], end[order]])
    indices = np.full(counts.nnz, -1, np.int32)
    search_bursts(get_csr_arrays(counts)[:2], np.array(windows, np.int64), offsets, table, indices)
    return indices


def compute_temporal_entropy(labels: ArrayLike, windows: ArrayLike) -> pd.Series:
    """Return the class entropy in bits of each nonempty window. H_S (appendix 1) is its mean."""
    pairs = pd.DataFrame({"window": np.asarray(windows), "label": np.asarray(labels)})
    proportions = pairs.groupby("window")["label"].value_counts(normalize=True)
    return (proportions * np.log2(1 / proportions)).groupby("window").sum().rename("entropy")
