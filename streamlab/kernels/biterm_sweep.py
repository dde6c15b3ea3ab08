"""The jitted Gibbs sweep of UCIT's Eq. 5. Chapter 6 derives it.

A topic's weight for the biterm (i, j) is `rows[i, z] · rows[j, z] · coefficient[z]`. `rows` holds
n + prior, one padded row per word, and the coefficient caches all that does not depend on the
words: the user's mixed topic proportion over the two denominators.

Each draw depends on the one before it, which stalls the processor's pipeline. Here a biterm is
drawn before its predecessor is added back to the counts, so that the two overlap. Adding it back
changes the weight of a single topic, and `resample_runs` corrects the draw for that change exactly.
The search for the drawn topic reads no count, so the next biterm is removed before it.
"""

import numpy as np
from numba import float32, int64, uint64

from streamlab.jit import inline_helper, inplace_kernel
from streamlab.kernels.draws import (
    ONE_HOT,
    PREFETCH_DISTANCE,
    accumulate_weights,
    draw_uniforms,
    prefetch_row,
    search_topic,
)
from streamlab.kernels.simd import LANES, load, mark_unlikely, splat, store


@inline_helper
def _update_counts(state: tuple, first: int, second: int, topic: int, change: float) -> None:
    """Add `change` biterms to a topic's counts, and recompute that topic's coefficient.

    `first` and `second` are the offsets of the two words' rows. Whole vectors are written because
    a vector load stalls on a recent store of one element.
    """
    rows, totals, total_changes, m, user_offset, own_weight, constant_term, coefficient = state
    block = topic & -LANES
    step = load(ONE_HOT, (topic - block) * LANES) * splat(change)
    store(rows, first + block, load(rows, first + block) + step)
    store(rows, second + block, load(rows, second + block) + step)
    own_counts = load(m, user_offset + block) + step
    total_change = load(total_changes, block) + step + step
    store(m, user_offset + block, own_counts)
    store(total_changes, block, total_change)
    total = load(totals, block) + total_change
    proportion = own_counts * splat(own_weight) + load(constant_term, block)
    store(coefficient, block, proportion / (total * total + total))


@inline_helper
def _update_biterm_counts(
    state: tuple, words: np.ndarray, topics: np.ndarray, biterm: int, end: int, change: float
) -> None:
    """Call `_update_counts` for `biterm` under its stored topic, if `biterm < end`."""
    if biterm < end:
        index = uint64(biterm)
        width = len(state[1])
        first = words[index, 0] * width
        second = words[index, 1] * width
        _update_counts(state, first, second, int64(topics[index]), change)


@inplace_kernel
def resample_runs(
    runs: np.ndarray,
    words: np.ndarray,
    topics: np.ndarray,
    counts: tuple,
    user_terms: tuple,
    graph: tuple,
    search_order: np.ndarray,
    scratch: tuple,
    seed: int,
) -> None:
    """Resample, in place, the topics of each run (user, start, end) of biterms."""
    rows, totals, m = counts
    own_weights, followee_weights, prior_terms = user_terms
    edge_offsets, followees, edge_weights = graph
    constant_term, coefficient, sums, total_changes = scratch
    width = len(totals)
    rng_state = uint64(seed)
    for run in range(len(runs)):
        user = runs[run, 0]
        start = runs[run, 1]
        end = runs[run, 2]
        user_offset = user * width
        own_weight = own_weights[user]
        # The followees' counts o are constant while this user's biterms are resampled.
        for block in range(0, width, LANES):
            o = splat(0)
            for edge in range(edge_offsets[user], edge_offsets[user + 1]):
                o = o + load(m, followees[edge] * width + block) * splat(edge_weights[edge])
            constant = o * splat(followee_weights[user]) + load(prior_terms, user_offset + block)
            store(constant_term, block, constant)
            proportion = load(m, user_offset + block) * splat(own_weight) + constant
            total = load(totals, block) + load(total_changes, block)
            store(coefficient, block, proportion / (total * total + total))
        state = rows, totals, total_changes, m, user_offset, own_weight, constant_term, coefficient

        # The pending biterm has its new topic, but is not yet back in the counts.
        pending_first = pending_second = pending_topic = int64(0)  # a literal would compile twice
        pending_count = float32(0)
        _update_biterm_counts(state, words, topics, start, end, float32(-1))
        for biterm in range(start, end):
            index = uint64(biterm)  # unsigned indices skip numba's test for negative ones
            first = words[index, 0] * width
            second = words[index, 1] * width
            prefetch_row(rows, words[uint64(min(biterm + PREFETCH_DISTANCE, end - 1)), 1], width)
            rng_state, uniform, correction_uniform = draw_uniforms(rng_state)
            lane_sums = accumulate_weights(rows, first, second, coefficient, sums)

            i = uint64(first + pending_topic)
            j = uint64(second + pending_topic)
            z = uint64(pending_topic)
            same_word = float32(first == second)
            stale_weight = rows[i] * (rows[j] + same_word) * coefficient[z]
            _update_counts(state, pending_first, pending_second, pending_topic, pending_count)
            gain = rows[i] * (rows[j] + same_word) * coefficient[z] - stale_weight
            _update_biterm_counts(state, words, topics, biterm + 1, end, float32(-1))

            topic, total_weight = search_topic(sums, lane_sums, search_order, uniform)
            if mark_unlikely(correction_uniform * stale_weight < -gain) and topic == pending_topic:
                # Rejection: the topic has lost weight, so draw again from the current counts.
                _update_biterm_counts(state, words, topics, biterm + 1, end, float32(1))
                rng_state, uniform, _ = draw_uniforms(rng_state)
                lane_sums = accumulate_weights(rows, first, second, coefficient, sums)
                topic, _ = search_topic(sums, lane_sums, search_order, uniform)
                _update_biterm_counts(state, words, topics, biterm + 1, end, float32(-1))
            elif mark_unlikely(correction_uniform * (total_weight + gain) < gain):
                topic = pending_topic
            topics[index] = topic
            pending_first = first
            pending_second = second
            pending_topic = topic
            pending_count = float32(1)
        _update_counts(state, pending_first, pending_second, pending_topic, pending_count)
    # Adding one biterm to a large float32 total can round to no change, so changes accumulate.
    for block in range(0, width, LANES):
        store(totals, block, load(totals, block) + load(total_changes, block))
        store(total_changes, block, splat(0))


@inplace_kernel
def accumulate_counts(
    words: np.ndarray, offsets: np.ndarray, topics: np.ndarray, m: np.ndarray, n: np.ndarray
) -> None:
    """Add every biterm to the counts `m`, (n_users, n_topics), and `n`, (n_words, n_topics)."""
    for user in range(len(offsets) - 1):
        for biterm in range(uint64(offsets[user]), uint64(offsets[user + 1])):
            topic = topics[biterm]
            m[user, topic] += 1
            n[uint64(words[biterm, 0]), topic] += 1
            n[uint64(words[biterm, 1]), topic] += 1


@inplace_kernel
def merge_tables(tables: np.ndarray) -> None:
    """Set every row to the last row plus the sum of all other rows' differences from it."""
    table_count, size = tables.shape
    snapshot = (table_count - 1) * size
    for cell in range(0, size, LANES):
        merged = load(tables, cell)
        for start in range(size, snapshot, size):
            merged = merged + (load(tables, start + cell) - load(tables, snapshot + cell))
        for start in range(0, snapshot + 1, size):
            store(tables, start + cell, merged)
