"""Word profiles: each user's exponentially decayed word counts."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy import sparse

from streamlab.kernels.matrices import pad_matrix

MIN_COUNT = 0.05  # a count that has decayed below this is dropped, which bounds the memory
WORD_INDEX_BITS = 32  # of a token key; the higher bits hold the user's index


def scale_rows(counts: sparse.csr_array, factors: np.ndarray) -> sparse.csr_array:
    """Return `counts` with row u times `factors[u]`, and no count below `MIN_COUNT`."""
    scaled = counts.copy()
    scaled.data *= np.repeat(factors.astype(np.float32), np.diff(scaled.indptr))
    scaled.data[scaled.data < MIN_COUNT] = 0
    scaled.eliminate_zeros()
    return scaled


def find_nonempty_rows(matrix: sparse.csr_array) -> np.ndarray:
    """Return whether each row of `matrix` has a stored value."""
    return np.diff(matrix.indptr) > 0


def decay_profiles(
    profiles: sparse.csr_array, new_counts: sparse.csr_array, decay: float
) -> sparse.csr_array:
    """Return `profiles` in the shape of `new_counts`, times `decay` for users with new counts."""
    factors = np.where(find_nonempty_rows(new_counts), decay, 1)
    return scale_rows(pad_matrix(profiles, new_counts.shape), factors)


@dataclass(frozen=True, kw_only=True, eq=False)
class WordProfiles:
    """All users' word counts. The matrices are (n_users, n_words), as of the last refit.

    A user's counts are `recent` from their most probable change of cluster on, and `earlier`
    before it. Tokens since the last refit are held as one integer key each, which is cheaper than
    a sparse sum in every period. The keys are sorted, so they do not reveal the posts.
    """

    earlier: sparse.csr_array
    recent: sparse.csr_array
    pending_keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    # The first uses of words that entered the vocabulary later, with their second user.
    deferred_keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    @classmethod
    def from_counts(cls, counts: sparse.csr_array) -> Self:
        """Return profiles in which all `counts` are earlier ones."""
        return cls(earlier=counts, recent=sparse.csr_array(counts.shape, dtype=np.float32))

    def add_tokens(self, users: np.ndarray, words: np.ndarray, first_uses: np.ndarray) -> Self:
        """Return these profiles with one period's (n_tokens,) tokens and (2, n) `first_uses`."""
        pending_keys = _encode_keys(users, words)
        if len(self.pending_keys):  # a long period has none, and is spared the copy
            pending_keys = np.concatenate([self.pending_keys, pending_keys])
        pending_keys.sort()
        deferred_keys = self.deferred_keys
        if first_uses.size:
            first_keys = _encode_keys(first_uses[0], first_uses[1])
            positions = np.searchsorted(pending_keys, first_keys).clip(max=len(pending_keys) - 1)
            first_keys = first_keys[pending_keys[positions] != first_keys]
            deferred_keys = np.sort(np.concatenate([deferred_keys, first_keys]))
        return replace(self, pending_keys=pending_keys, deferred_keys=deferred_keys)

    def count_pending_tokens(self, shape: tuple[int, int]) -> sparse.csr_array:
        """Return the counts of the tokens since the last refit, deferred ones included."""
        return _count_keys(np.sort(np.concatenate([self.pending_keys, self.deferred_keys])), shape)

    def apply_pending_tokens(self, shape: tuple[int, int], decay: float) -> Self:
        """Return profiles of this `shape`, in which the pending tokens are recent counts."""
        counts = _count_keys(self.pending_keys, shape)
        deferred_counts = _count_keys(self.deferred_keys, shape)
        return type(self)(
            earlier=decay_profiles(self.earlier, counts, decay) + deferred_counts,
            recent=decay_profiles(self.recent, counts, decay) + counts,
        )

    def close_segments(self, is_open: np.ndarray, has_switched: np.ndarray) -> Self:
        """Return profiles in which the recent counts are earlier ones, except where `is_open`.

        They replace the earlier counts where `has_switched`. Both masks are (n_users,).
        """
        earlier = scale_rows(self.earlier, ~has_switched) if has_switched.any() else self.earlier
        return type(self)(
            earlier=earlier + scale_rows(self.recent, ~is_open),
            recent=scale_rows(self.recent, is_open),
        )


def _encode_keys(users: np.ndarray, words: np.ndarray) -> np.ndarray:
    keys = np.left_shift(users, WORD_INDEX_BITS, dtype=np.int64)
    keys |= words
    return keys


def _count_keys(sorted_keys: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    is_first = np.ones(len(sorted_keys), bool)
    is_first[1:] = sorted_keys[1:] != sorted_keys[:-1]
    starts = np.flatnonzero(is_first)
    users, words = np.divmod(sorted_keys[starts], 1 << WORD_INDEX_BITS)
    counts = np.diff(starts, append=len(sorted_keys)).astype(np.float32)
    offsets = np.searchsorted(users, np.arange(shape[0] + 1))
    return sparse.csr_array((counts, words.astype(np.int32), offsets.astype(np.int32)), shape)
