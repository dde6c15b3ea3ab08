"""The loops of burst detection: Viterbi decoding, and the lookup of a word's burst."""

import numpy as np
from scipy import sparse

from streamlab.jit import inplace_kernel

TIE_TOLERANCE = 1e-9  # paths whose costs differ by less are tied


def decode_bursts(
    counts: sparse.csc_array, totals: np.ndarray, p0: np.ndarray, p1: np.ndarray, up_cost: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the column, first window, last window and weight of each burst in `counts` (T, V).

    `totals` has shape (T,), and the rates `p0` and `p1` (V,). `up_cost` is the cost of a transition
    from state 0 to state 1. Ties go to state 0, so a burst never ends in a window with no posts.
    """
    spans = np.empty((counts.nnz, 3), np.int64)
    weights = np.empty(counts.nnz)
    columns = counts.indptr.astype(np.int64), counts.indices.astype(np.int64), counts.data
    log_ratios = np.log(p1 / p0), np.log1p(-p1) - np.log1p(-p0)
    workspace = np.empty(len(totals)), np.empty(len(totals))
    burst_count = _run_viterbi(columns, totals, log_ratios, up_cost, workspace, spans, weights)
    column, start, end = spans[:burst_count][::-1].T
    return column, start, end, weights[:burst_count][::-1]


@inplace_kernel
def _run_viterbi(
    columns: tuple,
    totals: np.ndarray,
    log_ratios: tuple,
    up_cost: float,
    workspace: tuple,
    spans: np.ndarray,
    weights: np.ndarray,
) -> int:
    """Write the bursts to `spans` and `weights` from last to first, and return their number."""
    indptr, windows, counts = columns
    present_log_ratio, absent_log_ratio = log_ratios
    # `saving` is sigma(0) - sigma(1), in which the binomial coefficient cancels. `margin` is the
    # least cost of a path that ends in state 0, minus that of state 1.
    saving, margin = workspace
    burst_count = 0
    for word in range(len(present_log_ratio) - 1, -1, -1):
        for t in range(len(totals)):
            saving[t] = totals[t] * absent_log_ratio[word]
        log_odds_ratio = present_log_ratio[word] - absent_log_ratio[word]
        for entry in range(indptr[word], indptr[word + 1]):
            saving[windows[entry]] += counts[entry] * log_odds_ratio
        previous_margin = -up_cost
        for t in range(len(totals)):
            margin[t] = min(max(previous_margin, -up_cost), 0.0) + saving[t]
            previous_margin = margin[t]
        in_burst = False
        for t in range(len(totals) - 1, -1, -1):
            next_in_burst = in_burst
            in_burst = margin[t] > (-up_cost if next_in_burst else 0.0) + TIE_TOLERANCE
            if in_burst and not next_in_burst:
                spans[burst_count, 0] = word
                spans[burst_count, 2] = t
                weights[burst_count] = 0.0
                burst_count += 1
            if in_burst:
                spans[burst_count - 1, 1] = t
                weights[burst_count - 1] += saving[t]
    return burst_count


@inplace_kernel
def search_bursts(
    rows: tuple, windows: np.ndarray, offsets: np.ndarray, bursts: np.ndarray, indices: np.ndarray
) -> None:
    """Set `indices` for each entry of `rows` whose word has a burst in that row's window.

    Rows `offsets[j]` to `offsets[j + 1]` of `bursts` hold the index, start and end of word j's,
    which are sorted and do not overlap.
    """
    indptr, words = rows
    for row in range(len(windows)):
        for entry in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            word = np.uint32(words[entry])
            burst = offsets[word]
            size = offsets[word + 1] - burst
            while size > 1:  # a binary search by start, with no branch
                half = size >> 1
                burst += half * (bursts[np.uint64(burst + half), 1] <= windows[row])
                size -= half
            if size and bursts[burst, 1] <= windows[row] <= bursts[burst, 2]:
                indices[entry] = bursts[burst, 0]
