"""The padded float32 tables of `biterm_sweep`, and the division of a sweep among threads."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy import sparse

from streamlab.kernels.biterm_sweep import accumulate_counts, merge_tables, resample_runs
from streamlab.kernels.draws import compute_search_order
from streamlab.kernels.simd import LANES, aligned_zeros, get_padded_width

MAX_COUNT = 2**24  # the largest count to which float32 can still add one
MAX_WEIGHTS_PER_CALL = 100_000_000  # Python handles an interrupt only between kernel calls


def get_word_dtype(n_words: int) -> type:
    """Return the smaller of the kernel's two word index types that can index `n_words` words."""
    return np.uint16 if n_words <= 2**16 else np.int32


class SweepTables:
    """One period's biterms, topics and counts, in the memory layout that the kernel reads.

    Args:
        words: (n_biterms, 2) word indices, sorted by user.
        offsets: (n_users + 1,) index of each user's first biterm.
        topics: (n_biterms,) uint16 topic of each biterm. `sweep` updates it in place.
        graph: (n_users, n_users) weight of each followee's counts.
        n_jobs: number of threads. Each has a copy of the counts, merged after every sweep.
    """

    def __init__(
        self,
        *,
        words: np.ndarray,
        offsets: np.ndarray,
        topics: np.ndarray,
        graph: sparse.csr_array,
        n_topics: int,
        n_words: int,
        n_jobs: int,
    ) -> None:
        # The kernel does no bounds checking.
        n_users = len(offsets) - 1
        if graph.shape != (n_users, n_users):
            raise ValueError(f"graph.shape is {graph.shape}, but biterms has {n_users} users.")
        if not len(topics) == len(words) == offsets[-1]:
            raise ValueError(
                f"len(topics) is {len(topics)}, len(biterms.words) is {len(words)} and "
                f"biterms.offsets[-1] is {offsets[-1]}, but all three must be equal."
            )
        _check_index_range("biterms.words", words, n_words)
        _check_index_range("topics", topics, n_topics)
        width = get_padded_width(n_topics)
        self._words: np.ndarray = np.ascontiguousarray(words, get_word_dtype(n_words))
        self._offsets = offsets
        self._topics = topics
        self._n_topics = n_topics
        self._n_words = n_words
        self._search_order = compute_search_order(n_topics, width)
        self._edges = (
            graph.indptr.astype(np.int64),
            graph.indices.astype(np.int64),
            graph.data.astype(np.float32),
        )
        self._calls = _partition_biterms(offsets, n_jobs, MAX_WEIGHTS_PER_CALL // width)
        # Each thread's word rows, topic totals and m are contiguous, to be merged as one array.
        # With several threads, one more copy is a snapshot of the counts before the sweep.
        self._tables = aligned_zeros(n_jobs + (n_jobs > 1), n_words + 1 + n_users, width)
        self._scratch = [tuple(aligned_zeros(4, width)) for _ in range(n_jobs)]

    def count_topics(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the exact counts m, (n_users, n_topics), and n, (n_topics, n_words)."""
        m = np.zeros((len(self._offsets) - 1, self._n_topics), np.int32)
        n = np.zeros((self._n_words, self._n_topics), np.int32)
        accumulate_counts(self._words, self._offsets, self._topics, m, n)
        return m, n.T

    def set_terms(
        self,
        *,
        m: np.ndarray,
        word_terms: np.ndarray,
        topic_totals: np.ndarray,
        own_weights: np.ndarray,
        followee_weights: np.ndarray,
        prior_terms: np.ndarray,
    ) -> None:
        """Load the terms of Eq. 5.

        User u's proportion of topic z is `own_weights[u] · m[u, z] + followee_weights[u] · o[u, z]
        + prior_terms[u, z]`. `word_terms`, (n_topics, n_words), is n + prior, and `topic_totals`,
        (n_topics,), is its sum over the whole vocabulary.
        """
        rows, totals, padded_m = self._get_views(0)
        rows[:, : self._n_topics] = word_terms.T
        totals[:] = 1  # keeps the padding's weight at 0 / 2
        totals[: self._n_topics] = topic_totals
        padded_m[:, : self._n_topics] = m
        padded_prior_terms = np.zeros(padded_m.shape, np.float32)
        padded_prior_terms[:, : self._n_topics] = prior_terms
        self._user_terms = (
            own_weights.astype(np.float32),
            followee_weights.astype(np.float32),
            padded_prior_terms,
        )

    def sweep(self, n_sweeps: int, rng: np.random.Generator) -> None:
        """Resample every biterm's topic `n_sweeps` times."""
        jobs = range(len(self._scratch))
        tables = self._tables.reshape(len(self._tables), -1)
        tables[1:] = tables[0]
        all_seeds = rng.integers(2**63, size=(n_sweeps, len(self._calls), len(jobs)))
        with ThreadPoolExecutor(len(jobs)) as pool:
            for seeds_by_call in all_seeds:
                for runs_by_job, seeds in zip(self._calls, seeds_by_call, strict=True):
                    other_jobs = [
                        pool.submit(self._run_kernel, job, runs_by_job[job], seeds[job])
                        for job in jobs[1:]
                    ]
                    self._run_kernel(0, runs_by_job[0], seeds[0])
                    for other_job in other_jobs:
                        other_job.result()
                if len(jobs) > 1:
                    merge_tables(tables)

    def compute_weights(self, biterm: int) -> np.ndarray:
        """Return the kernel's (n_topics,) weights for one biterm, and restore its state."""
        user = np.searchsorted(self._offsets, biterm, side="right") - 1
        table = self._tables[0].copy()
        topic = self._topics[biterm]
        self._run_kernel(0, np.array([[user, biterm, biterm + 1]]), np.int64(0))
        self._tables[0] = table
        self._topics[biterm] = topic
        _, _, sums, _ = self._scratch[0]
        lane_sums = sums.reshape(-1, LANES).astype(float)
        return np.diff(lane_sums, axis=0, prepend=0).ravel()[: self._n_topics]

    def _get_views(self, job: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return one thread's word rows, topic totals and m."""
        table = self._tables[job]
        return table[: self._n_words], table[self._n_words], table[self._n_words + 1 :]

    def _run_kernel(self, job: int, runs: np.ndarray, seed: np.int64) -> None:
        rows, totals, m = self._get_views(job)
        resample_runs(
            runs,
            self._words,
            self._topics,
            (rows.ravel(), totals, m),
            self._user_terms,
            self._edges,
            self._search_order,
            self._scratch[job],
            seed,
        )


def check_count_limit(m: np.ndarray, n: np.ndarray) -> None:
    """Raise ValueError if a sweep could raise a user's or a word's count above `MAX_COUNT`."""
    largest_count = max(m.sum(axis=1).max(), n.sum(axis=0).max(initial=0))
    if largest_count > MAX_COUNT:
        raise ValueError(
            f"One user or word is in {largest_count:,} of a period's biterms, and the limit is "
            f"{MAX_COUNT:,}. Use a shorter period or a smaller biterm_window."
        )


def _check_index_range(name: str, indices: np.ndarray, size: int) -> None:
    if indices.size and not 0 <= indices.min() <= indices.max() < size:
        raise ValueError(
            f"{name} ranges from {indices.min()} to {indices.max()}, "
            f"but the priors allow only 0 to {size - 1}."
        )


def _partition_biterms(offsets: np.ndarray, n_jobs: int, max_size: int) -> list[list[np.ndarray]]:
    """Return equal parts of at most `max_size` biterms, by kernel call and then by job.

    Each part is an (n_runs, 3) array of runs (user, start, end).
    """
    if n_jobs == 1 and offsets[-1] <= max_size:  # a short period should not pay for the rest
        users = np.flatnonzero(offsets[1:] > offsets[:-1])
        return [[np.column_stack([users, offsets[users], offsets[users + 1]])]]
    call_count = max(math.ceil(offsets[-1] / (max_size * n_jobs)), 1)
    part_bounds = np.linspace(0, offsets[-1], call_count * n_jobs + 1).astype(np.int64)
    run_bounds = np.union1d(offsets, part_bounds)
    users = np.searchsorted(offsets, run_bounds[:-1], side="right") - 1
    runs = np.column_stack([users, run_bounds[:-1], run_bounds[1:]])
    parts = np.split(runs, np.searchsorted(run_bounds, part_bounds[1:-1]))
    return [parts[call::call_count] for call in range(call_count)]
