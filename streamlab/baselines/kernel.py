"""The baselines' jitted Gibbs sweeps: one topic per token, or one per post."""

import numpy as np
from numba import float32, int64, uint64

from streamlab.jit import inline_helper, inplace_kernel, kernel
from streamlab.kernels.draws import (
    ONE_HOT,
    PREFETCH_DISTANCE,
    accumulate_weights,
    draw_uniforms,
    prefetch_row,
    search_topic,
)
from streamlab.kernels.simd import LANES, load, mark_unlikely, splat, store

_RESCALE_INTERVAL = 24  # tokens; a product of this many factors stays within float64's range


@inline_helper
def _update_counts(state: tuple, word_offset: int, topic: int, change: float) -> None:
    """Add `change` to one token's counts under `topic`, and recompute that coefficient."""
    rows, document_offset, totals, factors, factor_offset, coefficient, word_count_weight = state
    block = topic & -LANES
    step = load(ONE_HOT, (topic - block) * LANES) * splat(change)
    store(rows, document_offset + block, load(rows, document_offset + block) + step)
    step = step * splat(word_count_weight)
    store(rows, word_offset + block, load(rows, word_offset + block) + step)
    total = load(totals, block) + step
    store(totals, block, total)
    store(coefficient, block, load(factors, factor_offset + block) / total)


@inline_helper
def _update_token(
    state: tuple, tokens: np.ndarray, topics: np.ndarray, token: int, end: int, change: float
) -> None:
    """Apply `_update_counts` to `token` under its stored topic, if it is before `end`."""
    if token < end:
        width = len(state[2])
        _update_counts(state, tokens[uint64(token)] * width, int64(topics[uint64(token)]), change)


@inplace_kernel
def sweep_tokens(
    tokens: np.ndarray,
    offsets: np.ndarray,
    topics: np.ndarray,
    rows: np.ndarray,
    scratch: tuple,
    priors: np.ndarray,
    factors: np.ndarray,
    word_count_weight: float,
    search_order: np.ndarray,
    seed: int,
) -> None:
    """Resample every token from (word row) · (document row) · factor / total, in place.

    `rows` has a row per word, then one for the current document. `priors` and `factors` have a row
    per document, or one for all. If `word_count_weight` is 0, the word rows and totals are fixed.
    As in UCIT's kernel, a token is drawn while the previous one is still pending, that is, not yet
    added to the counts, and the draw is then corrected.
    """
    totals, coefficient, sums = scratch
    width = len(totals)
    document_offset = len(rows) - width
    rng_state = uint64(seed)
    for document in range(len(offsets) - 1):
        start = offsets[document]
        end = offsets[document + 1]
        prior_offset = document * width * (len(priors) > 1)
        factor_offset = document * width * (len(factors) > 1)
        for block in range(0, width, LANES):
            store(rows, document_offset + block, load(priors, prior_offset + block))
            store(coefficient, block, load(factors, factor_offset + block) / load(totals, block))
        for index in range(uint64(start), uint64(end)):
            rows[uint64(document_offset + topics[index])] += float32(1)
        state = (
            rows,
            document_offset,
            totals,
            factors,
            factor_offset,
            coefficient,
            word_count_weight,
        )

        pending_word = pending_topic = int64(0)  # a literal would compile the helper twice
        pending_count = float32(0)
        _update_token(state, tokens, topics, start, end, float32(-1))
        for token in range(start, end):
            word_offset = tokens[uint64(token)] * width
            upcoming_token = min(token + PREFETCH_DISTANCE, len(tokens) - 1)
            prefetch_row(rows, tokens[uint64(upcoming_token)], width)
            rng_state, uniform, correction_uniform = draw_uniforms(rng_state)
            lane_sums = accumulate_weights(rows, word_offset, document_offset, coefficient, sums)

            word_cell = uint64(word_offset + pending_topic)
            document_cell = uint64(document_offset + pending_topic)
            topic_cell = uint64(pending_topic)
            stale_weight = rows[word_cell] * rows[document_cell] * coefficient[topic_cell]
            _update_counts(state, pending_word, pending_topic, pending_count)
            gain = rows[word_cell] * rows[document_cell] * coefficient[topic_cell] - stale_weight
            _update_token(state, tokens, topics, token + 1, end, float32(-1))

            topic, total_weight = search_topic(sums, lane_sums, search_order, uniform)
            if mark_unlikely(correction_uniform * stale_weight < -gain) and topic == pending_topic:
                _update_token(state, tokens, topics, token + 1, end, float32(1))
                rng_state, uniform, _ = draw_uniforms(rng_state)
                lane_sums = accumulate_weights(
                    rows, word_offset, document_offset, coefficient, sums
                )
                topic, _ = search_topic(sums, lane_sums, search_order, uniform)
                _update_token(state, tokens, topics, token + 1, end, float32(-1))
            elif mark_unlikely(correction_uniform * (total_weight + gain) < gain):
                topic = pending_topic
            topics[uint64(token)] = topic
            pending_word = word_offset
            pending_topic = topic
            pending_count = float32(1)
        _update_counts(state, pending_word, pending_topic, pending_count)


@inplace_kernel
def add_topic_counts(keys: np.ndarray, topics: np.ndarray, counts: np.ndarray) -> None:
    """Add 1 to `counts[key, topic]` for each pair of `keys` and `topics`."""
    for index in range(len(keys)):
        counts[keys[index], topics[index]] += 1


@kernel
def sweep_posts(
    tokens: np.ndarray,
    offsets: np.ndarray,
    topics: np.ndarray,
    word_counts: np.ndarray,
    alpha: float,
    beta: float,
    uniforms: np.ndarray,
) -> None:
    """Resample each post's one topic, in place. `word_counts` has shape (n_words, n_topics)."""
    n_words, n_topics = word_counts.shape
    post_counts = np.zeros(n_topics)
    token_counts = np.zeros(n_topics)
    for post in range(len(topics)):
        post_counts[topics[post]] += 1
        token_counts[topics[post]] += offsets[post + 1] - offsets[post]
    numerators = np.empty(n_topics)
    denominators = np.empty(n_topics)
    repeat_counts = np.zeros(n_words, np.int32)
    for post in range(len(topics)):
        start = offsets[post]
        end = offsets[post + 1]
        topic = int64(topics[post])
        post_counts[topic] -= 1
        token_counts[topic] -= end - start
        for token in range(start, end):
            word_counts[tokens[token], topic] -= 1
        for z in range(n_topics):
            numerators[z] = post_counts[z] + alpha
            denominators[z] = 1.0
        for token in range(start, end):
            word = uint64(tokens[token])
            word_prior = beta + repeat_counts[word]
            total_prior = n_words * beta + (token - start)
            repeat_counts[word] += 1
            for z in range(n_topics):
                numerators[z] *= word_counts[word, z] + word_prior
                denominators[z] *= token_counts[z] + total_prior
            if (token - start) % _RESCALE_INTERVAL == _RESCALE_INTERVAL - 1:
                max_weight = 0.0
                for z in range(n_topics):
                    numerators[z] /= denominators[z]
                    denominators[z] = 1.0
                    max_weight = max(max_weight, numerators[z])
                for z in range(n_topics):
                    numerators[z] /= max_weight
        cumulative_weights = numerators
        total_weight = 0.0
        for z in range(n_topics):
            total_weight += numerators[z] / denominators[z]
            cumulative_weights[z] = total_weight
        threshold = uniforms[post] * total_weight
        topic = 0
        for z in range(n_topics - 1):
            topic += cumulative_weights[z] <= threshold
        topics[post] = topic
        post_counts[topic] += 1
        token_counts[topic] += end - start
        for token in range(start, end):
            word_counts[tokens[token], topic] += 1
            repeat_counts[tokens[token]] = 0
