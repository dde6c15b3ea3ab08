"""Integer indices into tables."""

import numpy as np


def list_distinct_indices(indices: np.ndarray, size: int) -> np.ndarray:
    """Return `np.unique(indices)` for indices below `size`, without sorting."""
    is_present = np.zeros(size, bool)
    is_present[indices] = True
    return np.flatnonzero(is_present)


def compact_indices(indices: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Return `np.unique(indices, return_inverse=True)` for indices below `size`, without sorting.

    The inverse has the shape and dtype of `indices`.
    """
    distinct = list_distinct_indices(indices, size)
    compact_index = np.empty(size, indices.dtype)
    compact_index[distinct] = np.arange(len(distinct))
    return distinct, compact_index[indices]
