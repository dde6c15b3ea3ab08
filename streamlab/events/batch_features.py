"""A batch's bursts, and the space of features in which it is clustered."""

from copy import replace

import numpy as np
import pandas as pd
from scipy import sparse

from streamlab.cbtc.bursts import detect_bursts, find_burst_indices
from streamlab.cbtc.representations import compute_document_frequency
from streamlab.events import constants
from streamlab.events.clustering import MixtureData
from streamlab.events.features import (
    ClusterFeatures,
    add_burst_features,
    compute_feature_weights,
    compute_time_parameters,
)
from streamlab.events.mixture import PostVectors
from streamlab.events.preprocessing import compute_sublinear_tf
from streamlab.events.state import OnlineParameters, OnlineState
from streamlab.events.statistics import StreamStatistics
from streamlab.events.timing import Clock, convert_to_days
from streamlab.kernels.matrices import (
    normalize_rows,
    pad_rows,
    replace_values,
    stack_rows,
    sum_rows_by_label,
)


def build_empty_bursts() -> pd.DataFrame:
    """Return a table of bursts with no rows."""
    no_indices = np.zeros(0, int)
    return pd.DataFrame(
        {"term": no_indices, "start": no_indices, "end": no_indices, "weight": 0.0, "rate": 0.0}
    )


def detect_recent_bursts(
    statistics: StreamStatistics,
    counts: sparse.csr_array,
    times: np.ndarray,
    parameters: OnlineParameters,
) -> pd.DataFrame:
    """Return the bursts of the words of `counts`, from 2 x `HORIZON` windows before `times` on.

    The column `rate` is the fraction of the burst's posts that have the word.
    """
    if not len(times):
        return build_empty_bursts()
    clock = Clock.from_totals(statistics.totals, statistics.window)
    recent = clock.find_nearby_windows(times)
    periods = clock.periods[recent]
    # Sparse windows of less than a day are pooled, so a quiet stretch costs the automaton little.
    _, first_windows, pools = np.unique(
        clock.centers[recent] // constants.WINDOW_POSTS, return_index=True, return_inverse=True
    )
    frequency = statistics.document_frequency
    is_common = frequency >= parameters.min_df
    words = np.flatnonzero(is_common & (compute_document_frequency(counts) > 0))
    table = sum_rows_by_label(statistics.window_counts[recent][:, words], pools, len(first_windows))
    totals = np.bincount(pools, statistics.totals.iloc[recent])
    rates = frequency[words] / statistics.totals.sum()
    bursts = detect_bursts(table, totals, parameters.s, parameters.gamma, rates=rates)

    burst_indices = find_burst_indices(table, np.arange(len(totals)), bursts)
    uses = np.bincount(burst_indices + 1, table.data, len(bursts) + 1)[1:]
    cumulative_totals = np.r_[0, np.cumsum(totals)]
    last_windows = np.append(first_windows[1:], len(periods)) - 1
    return bursts.assign(
        rate=uses / (cumulative_totals[bursts["end"] + 1] - cumulative_totals[bursts["start"]]),
        term=words[bursts["term"]],
        start=periods[first_windows[bursts["start"]]],
        end=periods[last_windows[bursts["end"]]],
    )


def build_mixture_data(
    state: OnlineState,
    cluster_ids: np.ndarray,
    cluster_spans: np.ndarray,
    counts: sparse.csr_array,
    times: np.ndarray,
    bursts: pd.DataFrame,
    parameters: OnlineParameters,
) -> MixtureData:
    """Put known clusters and posts in one space. A cluster has the bursts of its mean time."""
    statistics = state.statistics
    known_count = len(cluster_ids)
    clock = Clock.from_totals(statistics.totals, statistics.window)
    window_moments = clock.compute_moments()
    cluster_moments = (state.timelines.T @ window_moments)[cluster_ids]
    moments = np.vstack([cluster_moments, window_moments[clock.find_windows(times)]])
    days = convert_to_days(times, statistics.window)
    ticks, _ = compute_time_parameters(moments)
    windows = clock.find_nearest_windows(ticks)

    frequency = pad_rows(statistics.document_frequency, counts.shape[1])
    idf = replace(statistics, document_frequency=frequency).compute_idf().astype(np.float32)
    # The pseudo-count keeps a handful of posts from being their own background.
    word_rates = (frequency / (statistics.totals.sum() + constants.WINDOW_POSTS)).astype(np.float32)
    # Most words of a known cluster are outside its centroid, and would cost time in every round.
    known = ClusterFeatures(
        counts=statistics.word_counts[cluster_ids],
        feature_weights=idf,
        feature_rates=word_rates,
        moments=cluster_moments,
        spans=cluster_spans,
    ).prune_counts()
    bursts = bursts if parameters.boost else build_empty_bursts()
    features = add_burst_features(stack_rows(known.counts, counts), clock.periods[windows], bursts)
    story_weights = compute_feature_weights(idf, bursts, parameters.boost)
    # A burst that fills the stream marks a story, and cannot tell its events apart.
    event_weights = story_weights.copy()
    event_weights[len(idf) :] *= 1 - bursts["rate"].to_numpy() ** 2
    rates = pad_rows(word_rates, features.shape[1])
    is_common = pad_rows(frequency >= parameters.min_df, features.shape[1], True)
    used = np.flatnonzero(compute_document_frequency(features))
    features = features[:, used]

    X = features[known_count:]
    X = compute_sublinear_tf(X) if parameters.sublinear_tf else X
    X = normalize_rows(replace_values(X, X.data * event_weights[used][X.indices]))
    features.data[features.indptr[known_count] :] = 1
    return MixtureData(
        rows=ClusterFeatures(
            counts=features,
            feature_weights=event_weights[used],
            feature_rates=rates[used],
            moments=moments,
            spans=np.vstack([cluster_spans, np.column_stack([days, days])]),
            tail_squares=pad_rows(np.asarray(known.tail_squares), len(moments)),
        ),
        posts=PostVectors(
            # A rare word matches nothing, but its share of the norm shows that the post says more.
            X=replace_values(X, X.data * is_common[used][X.indices]),
            lengths=np.diff(counts.indptr),
            ticks=ticks[known_count:],
            days=days,
            densities=clock.densities[windows[known_count:]],
        ),
        story_feature_weights=story_weights[used],
    )
