"""Reposts and templated posts, which repeat one statement and so are subsampled."""

import numpy as np
from numpy.typing import ArrayLike

from streamlab.events import constants
from streamlab.jit import inplace_kernel
from streamlab.kernels.matrices import Matrix, get_csr_arrays, to_csr_float32
from streamlab.kernels.sorting import argsort_by_label

_HASH_COUNT = 4  # MinHash signatures per post
_MAX_HASH = 2**62


def find_near_duplicates(counts: Matrix, days: ArrayLike) -> np.ndarray:
    """Return, for each row of `counts` (N, V), an earlier row that it repeats, or its own index.

    Two posts of the same day are near-duplicates if they share `MIN_DUPLICATE_OVERLAP` of the
    longer one's words. Under a random order of the words, they probably have the same first two
    (MinHash), so each post is compared with a few others only.
    """
    counts = to_csr_float32(counts)
    indptr, words, _ = get_csr_arrays(counts)
    post_count, word_count = counts.shape
    originals = np.arange(post_count)
    _find_originals(
        indptr,
        words,
        np.asarray(days, np.int64),
        np.random.default_rng(0).integers(_MAX_HASH, size=(word_count, _HASH_COUNT)),
        constants.MIN_DUPLICATE_OVERLAP,
        np.full(4 * _HASH_COUNT * post_count + 1, -1, np.int32),
        np.full(word_count, -1),
        np.zeros(_HASH_COUNT, np.int64),
        originals,
    )
    return originals


@inplace_kernel
def _find_originals(
    indptr: np.ndarray,
    words: np.ndarray,
    days: np.ndarray,
    word_hashes: np.ndarray,
    min_overlap: float,
    post_by_bucket: np.ndarray,
    last_post_by_word: np.ndarray,
    buckets: np.ndarray,
    originals: np.ndarray,
) -> None:
    for post in range(len(days)):
        entries = range(np.uint64(indptr[post]), np.uint64(indptr[post + 1]))
        for entry in entries:  # unsigned indices skip numba's test for negative ones
            last_post_by_word[np.uint32(words[entry])] = post
        for signature in range(_HASH_COUNT):
            smallest = _MAX_HASH
            second_smallest = _MAX_HASH
            for entry in entries:
                word_hash = word_hashes[np.uint32(words[entry]), signature]
                second_smallest = min(second_smallest, max(smallest, word_hash))
                smallest = min(smallest, word_hash)
            buckets[signature] = ((smallest ^ second_smallest) + days[post]) % len(post_by_bucket)
        for signature in range(_HASH_COUNT):
            other = post_by_bucket[buckets[signature]]
            if other < 0 or days[other] != days[post]:
                continue
            shared_count = 0
            for entry in range(indptr[other], indptr[other + 1]):
                shared_count += last_post_by_word[words[entry]] == post
            length = max(indptr[post + 1] - indptr[post], indptr[other + 1] - indptr[other])
            if shared_count >= min_overlap * length:
                originals[post] = other
                break
        if originals[post] == post:
            for signature in range(_HASH_COUNT):
                post_by_bucket[buckets[signature]] = post


def subsample_duplicates(originals: np.ndarray) -> np.ndarray:
    """Return the mask of each original's 1st, 2nd, 8th, 32nd, ... post: about log4 n of n."""
    order = argsort_by_label(originals)
    ranks = np.empty(len(originals), np.int64)
    ranks[order] = 1 + np.arange(len(order)) - np.searchsorted(originals[order], originals[order])
    return np.isin(ranks, [1, *2 * 4 ** np.arange(16)])
