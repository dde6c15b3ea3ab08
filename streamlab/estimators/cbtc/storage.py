"""The saved file of an online CBTC. The field names are part of the format."""

import os
from copy import replace
from dataclasses import fields
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from streamlab.estimators.cbtc.descriptions import update_names
from streamlab.estimators.cbtc.posts import PostEncoder
from streamlab.events.descriptions import find_handles
from streamlab.events.significance import compute_log_likelihood_ratio, scan_clusters
from streamlab.events.state import OnlineState, count_timelines
from streamlab.events.statistics import StreamStatistics, build_post_log, build_scored_texts
from streamlab.io.archive import read_archive, write_archive
from streamlab.stream import hash_posts
from streamlab.text import Tokenizer
from streamlab.text.languages import StopList

VERSION = 2
_TEXT_TABLES = ("examples", "names", "story_names")


def write_model(
    path: str | os.PathLike,
    params: dict[str, Any],
    encoder: PostEncoder,
    state: OnlineState,
    compress: bool,
) -> None:
    """Save the estimator's `params`, the stop words and vocabulary of `encoder`, and `state`."""
    statistics = state.statistics
    saved = {field.name: getattr(statistics, field.name) for field in fields(statistics)}
    saved["totals"] = pd.DataFrame(
        {"period": statistics.totals.index, "posts": statistics.totals.to_numpy()}
    )
    contents = {
        "params": params | {"tokenizer": encoder.tokenizer is not None},
        "words": encoder.get_vocabulary(len(statistics.document_frequency)),
        "languages": encoder.stop_list.languages,
        "stop_words": sorted(encoder.stop_list.words),
        "statistics": saved,
        "outlier_counts": state.outlier_counts,
        "outlier_rows": state.outlier_rows,
    }
    write_archive(path, "CBTC", VERSION, contents, compress)


def read_model(
    path: str | os.PathLike, tokenizer: Tokenizer | None
) -> tuple[dict[str, Any], PostEncoder, OnlineState]:
    """Return the params, encoder and state that `write_model` saved, in any version."""
    version, contents = read_archive(path, "CBTC", VERSION)
    if contents["params"]["tokenizer"] and tokenizer is None:
        raise ValueError(f"{path} needs its tokenizer: use CBTC.load(path, tokenizer=...).")
    params = contents["params"] | {"tokenizer": tokenizer}
    encoder = PostEncoder(
        tokenizer=tokenizer,
        stop_list=StopList(tuple(contents["languages"]), frozenset(contents["stop_words"])),
        index_by_word={word: index for index, word in enumerate(contents["words"])},
    )
    if version == 1:
        return params, encoder, _migrate_version_1(contents["history"], encoder)
    saved = contents["statistics"]
    saved["totals"] = pd.Series(
        saved["totals"]["posts"].to_numpy(), saved["totals"]["period"].to_numpy()
    )
    for name in _TEXT_TABLES:
        saved[name] = build_scored_texts(saved[name]["text"], saved[name]["score"])
    statistics = StreamStatistics(**saved)
    state = OnlineState(
        statistics=statistics,
        timelines=count_timelines(statistics),
        outlier_counts=contents["outlier_counts"],
        outlier_rows=contents["outlier_rows"],
    )
    return params, encoder, state


def _migrate_version_1(saved: dict[str, Any], encoder: PostEncoder) -> OnlineState:
    """Convert a file that has no stories, names, authors or post hashes.

    Each cluster becomes a story of its own, and is named from its example.
    """

    def build_log(times: np.ndarray, **label_columns: np.ndarray) -> pd.DataFrame:
        keys = hash_posts(pd.DataFrame({"time": times.astype("datetime64[us]")}))
        return build_post_log(keys, **label_columns)

    # Version 1 lists the labelled and the counted posts separately, so each list gets its own rows.
    labels, labelled_times = saved["cluster_labelled"].T
    counted_labels, counted_times = saved["cluster_counted"].T
    logs = [
        build_log(saved["waiting_times"]),
        build_log(labelled_times, cluster=labels, story=labels),
        build_log(counted_times, counted_in=counted_labels),
    ]
    cluster_ids = np.arange(saved["cluster_words"].shape[0])
    # Only the last windows have word counts.
    recent_counts = saved["recent_words"]
    missing_shape = (len(saved["window_posts"]) - recent_counts.shape[0], recent_counts.shape[1])
    missing_counts = sparse.csr_array(missing_shape, dtype=np.float32)
    statistics = StreamStatistics(
        window=saved["window"],
        log=pd.concat(logs, ignore_index=True),
        document_frequency=saved["word_posts"],
        totals=pd.Series(saved["window_posts"], saved["window_numbers"]),
        window_counts=sparse.vstack([missing_counts, recent_counts], format="csr"),
        word_counts=saved["cluster_words"],
        stories=cluster_ids,
        examples=build_scored_texts(saved["cluster_examples"], saved["cluster_merits"]),
    )
    vocabulary = encoder.get_vocabulary(len(statistics.document_frequency))
    statistics = replace(
        statistics,
        expected_counts=np.full(len(cluster_ids), np.inf),  # the file lacks the counts for a test
        is_event=_find_version_1_events(statistics),
    )
    examples = pd.DataFrame(
        {
            "time": np.zeros(len(cluster_ids), "datetime64[us]"),
            "text": pd.Series(saved["cluster_examples"], dtype="str"),
            "cluster": cluster_ids,
            "story": cluster_ids,
            "similarity": 0.0,
        }
    )
    posts = encoder.encode_posts(examples, add_words=False)
    return OnlineState(
        statistics=update_names(statistics, posts, examples, find_handles(vocabulary)),
        timelines=count_timelines(statistics),
        outlier_counts=saved["waiting_words"],
        outlier_rows=np.arange(len(saved["waiting_times"])),
    )


def _find_version_1_events(statistics: StreamStatistics) -> np.ndarray:
    """Return the mask of events by a Bonferroni bound on each cluster's own uses of its words.

    Unlike the usual test, it needs no word counts per window.
    """
    frequency = statistics.document_frequency
    labels = statistics.log["counted_in"].to_numpy()
    scan = scan_clusters(statistics, statistics.word_counts, labels, np.zeros(len(frequency), bool))
    ratios = compute_log_likelihood_ratio(
        scan.own_inside_counts, scan.own_counts + scan.other_counts, scan.null_rates
    )
    test_count = max(int(np.count_nonzero(frequency > 1)), 1) * len(statistics.totals)
    return np.isin(np.arange(statistics.cluster_count), scan.clusters[ratios > np.log(test_count)])
