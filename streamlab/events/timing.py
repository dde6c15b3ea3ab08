"""The online algorithm's windows, and its clock, which runs faster where posts are denser."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from streamlab.events import constants
from streamlab.events.preprocessing import choose_window
from streamlab.stream.periods import get_period_index, get_period_start

_DAY = np.timedelta64(1, "D")
_HOUR = np.timedelta64(1, "h")
_DAYS_PER_WEEK = 7
_SUBDAY_WINDOWS = ("minute", "5min", "15min", "hour")


def get_window_length(window: str) -> np.timedelta64:
    """Return the mean length of a window."""
    return np.diff(get_period_start([0, 12], window))[0] / 12


def convert_to_days(times: Any, window: str) -> np.ndarray:
    """Return `times` as days since 1970, or as windows if those are longer than a day."""
    return (times - np.datetime64(0, "us")) / max(get_window_length(window), _DAY)


def choose_event_window(times: ArrayLike, is_partial: bool = False) -> str:
    """Return a day, unless the stream is dense, short, sparse, or dated by a coarser unit.

    `is_partial` means that `times` are only the first batch of the stream.
    """
    times = np.asarray(times, "datetime64[us]")
    times = np.sort(times.view(np.int64)).view(times.dtype)  # integers sort much faster
    instants = times[np.append(True, times[1:] != times[:-1])]
    for window in ("year", "quarter", "month", "week"):
        if len(instants) >= _DAYS_PER_WEEK and _are_period_starts(instants, window):
            return window
    duration = np.ptp(instants)
    for window in _SUBDAY_WINDOWS:
        if _compute_dense_fraction(times, window) >= constants.DENSE_FRACTION:
            return window
        # A first batch of minutes has too few windows to show a run, so its mean rate decides.
        if is_partial and len(instants) > 1 and duration < _HOUR:
            posts_per_window = len(times) * (get_window_length(window) / duration)
            if min(posts_per_window, len(times)) >= constants.WINDOW_POSTS or window == "hour":
                return window
    day_count = len(np.unique(get_period_index(instants, "day")))
    if day_count < _DAYS_PER_WEEK:
        return "hour" if not is_partial and choose_window(times) == "hour" else "day"
    return "week" if len(times) < 2 * day_count else "day"


def _are_period_starts(instants: np.ndarray, window: str) -> bool:
    """Return whether each of the sorted `instants` is the start of a window."""
    if len(instants) > 1 + np.ptp(instants) / _DAY:
        return False
    return np.array_equal(get_period_start(get_period_index(instants, window), window), instants)


def _compute_dense_fraction(times: np.ndarray, window: str) -> float:
    """Return the fraction of posts in windows that, like both neighbors, have `WINDOW_POSTS`.

    A crawler that stamps many posts with one time fills single windows, and so does not count.
    """
    periods, counts = np.unique(get_period_index(times, window), return_counts=True)
    is_dense = counts >= constants.WINDOW_POSTS
    periods = periods[is_dense]
    is_inside_run = periods[2:] - periods[:-2] == 2
    return counts[is_dense][1:-1][is_inside_run].sum() / len(times)


@dataclass(frozen=True, kw_only=True)
class Clock:
    """Operational time over T nonempty windows: a tick per post, at least `WINDOW_POSTS` a day.

    A few minutes of a live broadcast are then as long as a day of a quiet stream.
    """

    window: str
    periods: np.ndarray  # (T,): the period index of each window, ascending
    centers: np.ndarray  # (T,): the tick at the middle of each window
    densities: np.ndarray  # (T,): posts per tick
    widths: np.ndarray  # (T,): the uncertainty of a post's time, in ticks

    @classmethod
    def from_totals(cls, totals: pd.Series, window: str) -> Self:
        """Build the clock from the post count of each period index, in ascending order."""
        periods = totals.index.to_numpy()
        min_ticks = constants.WINDOW_POSTS * min(get_window_length(window) / _DAY, 1)
        ticks = np.maximum(totals.to_numpy(), min_ticks)
        silences = (np.diff(periods, prepend=periods[:1] - 1) - 1) * min_ticks
        return cls(
            window=window,
            periods=periods,
            centers=np.cumsum(ticks + silences) - ticks / 2,
            densities=totals.to_numpy() / ticks,
            widths=np.maximum(ticks, constants.WINDOW_POSTS),
        )

    def find_windows(self, times: np.ndarray) -> np.ndarray:
        """Return the index in `periods` of each time, or of the next nonempty window."""
        windows = self.periods.searchsorted(get_period_index(times, self.window))
        return windows.clip(max=len(self.periods) - 1)

    def find_nearby_windows(self, times: np.ndarray) -> slice:
        """Return the windows from 2 x `HORIZON` before `times` to `HORIZON` after them."""
        first, last = self.find_windows(np.array([times.min(), times.max()]))
        return slice(max(first - 2 * constants.HORIZON, 0), last + 1 + constants.HORIZON)

    def find_nearest_windows(self, ticks: np.ndarray) -> np.ndarray:
        """Return the index of the window whose center is nearest to each tick."""
        return ((self.centers[:-1] + self.centers[1:]) / 2).searchsorted(ticks)

    def compute_moments(self) -> np.ndarray:
        """Return (T, 3): 1, t and t² + width² for a post in each window, with t in ticks."""
        squares = self.centers**2 + self.widths**2
        return np.column_stack([np.ones(len(squares)), self.centers, squares])
