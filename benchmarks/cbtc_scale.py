"""CBTC with no k on a million simulated posts: a year of chatter, with thousands of events.

python benchmarks/cbtc_scale.py [FRACTION]
"""

import sys
from time import perf_counter

import numpy as np

import streamlab as sl

POST_COUNT = 1_000_000
LARGE_EVENT_COUNT = 100
SMALL_EVENT_COUNT = 4_000
DAY_COUNT = 365
DAYS_PER_MONTH = 30


def simulate_stream(fraction: float) -> sl.Stream:
    """Return a stream with this fraction of the posts and of the small events."""
    post_count = round(fraction * POST_COUNT)
    small_count = round(fraction * SMALL_EVENT_COUNT)
    stream = sl.datasets.simulate_news(
        post_count, LARGE_EVENT_COUNT, DAY_COUNT, chatter=0.7, n_small=small_count
    )
    sl.CBTC().fit(stream.select(range(1000)))  # compiling is not timed
    return stream


def run(fraction: float, n_jobs: int = 1) -> dict[str, float]:
    """Time one fit of the whole stream, with its table of events."""
    stream = simulate_stream(fraction)
    start = perf_counter()
    model = sl.CBTC(n_jobs=n_jobs, progress=False).fit(stream)
    event_count = int((model.events_["kind"] == "event").sum())
    seconds = perf_counter() - start
    scores = sl.metrics.score_events(stream.posts["label"], model.labels_)
    return {"fit_seconds": seconds, "events": event_count, "f1": scores["f1"], "nmi": scores["nmi"]}


def run_on_two_threads(fraction: float) -> dict[str, float]:
    return run(fraction, n_jobs=2)


def run_by_day(fraction: float) -> dict[str, float]:
    """Day by day: the median update in the third month, once the horizon is full, and the last."""
    model = sl.CBTC()
    seconds = []
    for _, day in simulate_stream(fraction).by_period("day"):
        start = perf_counter()
        model.partial_fit(day)
        seconds.append(perf_counter() - start)
    return {
        "fit_seconds": sum(seconds),
        "events": int((model.events_["kind"] == "event").sum()),
        "early_day_seconds": float(np.median(seconds[2 * DAYS_PER_MONTH : 3 * DAYS_PER_MONTH])),
        "late_day_seconds": float(np.median(seconds[-DAYS_PER_MONTH:])),
    }


if __name__ == "__main__":
    for job in (run, run_on_two_threads, run_by_day):
        print(job.__name__, job(float(sys.argv[1]) if sys.argv[1:] else 1))
