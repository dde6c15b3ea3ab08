"""What bounds the cost of an update: timelines, pruned known clusters, and scheduled tests."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import streamlab as sl
from streamlab import events
from streamlab.events import constants
from streamlab.events.statistics import StreamStatistics
from streamlab.text import encoding
from tests.events.synthetic import CHATTER, GARDEN, make_posts, make_stream


def test_timelines_equal_the_log_after_batches_in_any_order_and_after_loading(tmp_path):
    model = sl.CBTC(window="day")
    months = [month for _, month in make_stream().by_period("month")]
    for index in (2, 0, 3, 1):
        model.partial_fit(months[index])
    model.save(tmp_path / "model.npz")
    log = model._statistics.log
    table = pd.crosstab(log["time"].dt.floor("D"), log["counted_in"]).drop(columns=-1)
    for each in (model, sl.CBTC.load(tmp_path / "model.npz")):
        assert np.array_equal(each._state.timelines.toarray(), table)


def test_pruned_counts_give_the_same_centroids():
    counts = np.random.default_rng(0).zipf(1.6, (5, 400)).clip(max=500).astype(np.float32)
    clusters = events.ClusterFeatures(
        counts=sparse.csr_array(counts),
        feature_weights=np.ones(400, np.float32),
        feature_rates=np.full(400, 1e-4, np.float32),
        moments=np.tile([500.0, 0, 5e4], (5, 1)),
        spans=np.zeros((5, 2)),
    )
    pruned = clusters.prune_counts()
    centroids, norms = clusters.compute_centroids()
    pruned_centroids, pruned_norms = pruned.sum_by_label(np.arange(5)).compute_centroids()
    assert pruned.counts.nnz == centroids.nnz < clusters.counts.nnz / 2
    assert np.allclose(pruned_centroids.toarray(), centroids.toarray(), atol=1e-5)
    assert np.allclose(pruned_norms, norms)


def test_an_old_theme_is_tested_as_it_grows_and_a_flare_is_found_at_once(monkeypatch):
    model = sl.CBTC().fit(make_stream())
    garden = model.posts_.query("label == 'garden'")["cluster"].mode()[0]
    tested_ids = []
    index_counted_posts = StreamStatistics.index_counted_posts

    def record_test(statistics, cluster_ids):
        tested_ids.extend(cluster_ids)
        return index_counted_posts(statistics, cluster_ids)

    def add_day(day, garden_count):
        chatter = make_posts(CHATTER, [day] * 10, "chatter", day, 8)
        posts = [chatter, make_posts(GARDEN, [day] * garden_count, "garden", day)]
        model.partial_fit(sl.Stream(pd.concat(posts, ignore_index=True)))

    monkeypatch.setattr(StreamStatistics, "index_counted_posts", record_test)
    for day in range(120, 150):  # from 120 to 150 posts: two powers of RETEST_GROWTH
        add_day(day, 1)
    assert tested_ids.count(garden) == 2
    assert model.events_["kind"][garden] == "theme"
    add_day(150, 150)
    assert model.events_["kind"][pd.Series(model.labels_).mode()[0]] == "event"


@pytest.mark.parametrize("n_clusters", ["auto", 5])
def test_threads_change_no_result(monkeypatch, n_clusters):
    monkeypatch.setattr(constants, "CHUNK_SIZE", 1_500)
    monkeypatch.setattr(encoding, "BATCH_BYTES", 50_000)
    stream = sl.datasets.simulate_news(4000, chatter=0.5, n_small=10)
    one, three = (sl.CBTC(n_clusters, n_jobs=n_jobs).fit(stream) for n_jobs in (1, 3))
    for name in ("posts_", "events_", "stories_", "bursts_"):
        pd.testing.assert_frame_equal(getattr(one, name), getattr(three, name), check_exact=True)
