"""Sampling a topic inside a jitted Gibbs sweep: shared by UCIT and the baselines.

Topic z has the weight `rows[first + z] · rows[second + z] · coefficient[z]`, where `first` and
`second` are the offsets of two padded float32 rows.
"""

from typing import Any

import numpy as np
from numba import float32, int64, uint64

from streamlab.jit import inline_helper
from streamlab.kernels.simd import (
    LANES,
    compute_prefix_sum,
    count_below,
    get_last_lane,
    load,
    prefetch,
    shift_lanes,
    splat,
    store,
)

ONE_HOT = np.eye(LANES, dtype=np.float32).ravel()
PREFETCH_DISTANCE = 6  # draws between the prefetch of a word's row and its use


def compute_search_order(n_topics: int, width: int) -> np.ndarray:
    """Return the topic at each position of `search_topic`'s cumulative sum, shape (width + 1,).

    The sum runs lane by lane. Rounding can select padding or the position after the end, so those
    positions repeat a real topic.
    """
    topics = np.arange(width).reshape(-1, LANES).T.ravel()
    real_positions = np.where(topics < n_topics, np.arange(width), 0)
    return topics[np.maximum.accumulate(np.append(real_positions, 0))].astype(np.int32)


@inline_helper
def draw_uniforms(state: int) -> tuple[int, float, float]:
    """Return SplitMix64's next state, and two uniforms in (0, 1] from 24 output bits each."""
    state += uint64(0x9E3779B97F4A7C15)
    bits = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> uint64(27))) * uint64(0x94D049BB133111EB)
    bits ^= bits >> uint64(31)
    high = int64(bits >> uint64(40)) + 1
    low = int64(bits & uint64(0xFFFFFF)) + 1
    return state, float32(high) * float32(2**-24), float32(low) * float32(2**-24)


@inline_helper
def prefetch_row(rows: np.ndarray, word: int, width: int) -> None:
    """Prefetch each cache line of the row of `word`, as a rare word's row is not in the cache."""
    for block in range(0, width, 2 * LANES):
        prefetch(rows, word * width + block)


@inline_helper
def accumulate_weights(
    rows: np.ndarray, first: int, second: int, coefficient: np.ndarray, sums: np.ndarray
) -> Any:
    """Fill `sums` with each lane's cumulative sum of the weights, and return the lanes' totals."""
    same_word = splat(first == second)
    lane_sums = splat(0)
    for block in range(0, len(sums), LANES):
        words = load(rows, first + block) * (load(rows, second + block) + same_word)
        lane_sums = lane_sums + words * load(coefficient, block)
        store(sums, block, lane_sums)
    return lane_sums


@inline_helper
def search_topic(
    sums: np.ndarray, lane_sums: Any, search_order: np.ndarray, uniform: float
) -> tuple[int, float]:
    """Return the topic at the quantile `uniform`, and the total weight. It reads no count."""
    prefix_sums = compute_prefix_sum(lane_sums)
    total_weight = get_last_lane(prefix_sums)
    limits = splat(uniform * total_weight) - shift_lanes(prefix_sums)
    position = 0
    for block in range(0, len(sums), LANES):
        position += count_below(load(sums, block), limits)
    return int64(search_order[uint64(position)]), total_weight
