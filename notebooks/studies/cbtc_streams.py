"""A stream as the arrays that CBTC's steps take, and the settings that the chapters give them."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

import streamlab as sl
from streamlab import cbtc
from streamlab.stream.periods import get_period_index, get_period_start
from streamlab.text import encode

# The slides give no values. Of those tried on streams other than these, this setting did best.
S, GAMMA, P_DOCS, P_TERMS = 4.0, 1.0, 0.8, 0.95


class Documents(NamedTuple):
    """The posts of a stream that have a word, in the stream's order."""

    counts: sparse.csr_array  # documents x terms
    words: np.ndarray  # one per term
    truth: np.ndarray  # one class per document
    windows: np.ndarray  # one per document, counting the windows that hold a post from 0
    dates: np.ndarray  # the start of each window

    def detect_bursts(self, s: float = S, gamma: float = GAMMA) -> pd.DataFrame:
        return cbtc.detect_bursts(*cbtc.count_posts_by_window(self.counts, self.windows), s, gamma)

    def compute_burst_weights(self, s: float = S) -> sparse.csr_array:
        return cbtc.compute_burst_weights(self.counts, self.windows, self.detect_bursts(s))


def build_documents(stream: sl.Stream, window: str = "day") -> Documents:
    """Count words as `CBTC.published` does, leaving out those in fewer than three posts."""
    corpus = encode(stream.posts["text"])
    counts = sl.events.drop_rare_words(corpus.counts(), min_df=3)
    rows, terms = np.flatnonzero(counts.sum(axis=1)), np.flatnonzero(counts.sum(axis=0))
    posts = stream.posts.iloc[rows]
    periods, windows = np.unique(get_period_index(posts["time"], window), return_inverse=True)
    return Documents(
        counts[rows][:, terms],
        corpus.vocabulary[terms],
        posts["label"].to_numpy(),
        windows,
        get_period_start(periods, window),
    )


def make_headlines() -> sl.Stream:
    """Twelve made-up headlines over three days, few enough to cluster by hand."""
    texts = [
        "storm wind rain",
        "storm wind",
        "storm storm wind rain city",
        "vote storm",
        "flood river rain",
        "flood river city",
        "flood flood river rain",
        "poll city",
        "vote poll",
        "vote poll city",
        "vote vote poll",
        "flood rain",
    ]
    time = np.datetime64("2024-01-01", "us") + np.repeat([0, 1, 2], 4).astype("timedelta64[D]")
    label = np.where(np.isin(range(12), [3, 7, 8, 9, 10]), "election", "weather")
    return sl.Stream(pd.DataFrame({"time": time, "text": texts, "label": label}))
