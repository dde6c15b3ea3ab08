"""The UCIT estimator: its parameters, and the two components that they configure."""

import os
import warnings
from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from scipy import sparse

from streamlab.checks import Seed, check_choice, check_fraction
from streamlab.estimators.ucit import storage
from streamlab.estimators.ucit.batches import Batch
from streamlab.estimators.ucit.clusterers import (
    DEFAULT_LAM,
    Clusterer,
    KMeansClusterer,
    MixtureClusterer,
    resolve_lam,
)
from streamlab.estimators.ucit.records import Memory, PeriodResult
from streamlab.estimators.ucit.state import State
from streamlab.estimators.ucit.summaries import UCITSummaries
from streamlab.estimators.ucit.topic_models import (
    DEFAULT_UPDATE_INTERVAL,
    DecayTopicModel,
    PrecisionTopicModel,
    TopicModel,
)
from streamlab.follows import merge_follows
from streamlab.groups.clustering import Assignment
from streamlab.groups.top_words import TopWords
from streamlab.kernels.matrices import sum_rows_by_label
from streamlab.metrics import perplexity
from streamlab.stream import Stream
from streamlab.text import StopWords, Tokenizer, encode
from streamlab.tracking import Period, check_posts, iter_periods

# Sweeps at n_iter="auto" in the first periods; the last value holds from then on, as the priors
# become informative. Chosen by held-out perplexity on senate, spain and the simulated stream.
SWEEP_SCHEDULE = 60, 15, 15, 10, 10, 5
MAX_STORED_INTERESTS = 300_000_000  # topics x users, summed over periods, at 12 bytes each
MAX_PHI_SIZE = 100_000_000  # topics x words
HOURLY_REFIT_INTERVAL = 96  # a refit of the mixture costs as much as 20 short periods
MIXTURE_PARAMETERS = "word_weight", "graph_steps", "check_graph"

PUBLISHED_PARAMS: frozendict[str, Any] = frozendict(
    clustering="kmeans",
    n_iter=100,
    biterm_window=None,
    memory=None,
    distance="euclidean",
    exploration=0.0,
    shared_words=False,
)


class UCIT(UCITSummaries):
    """Cluster users over time from their posts and their followees' posts.

    In each period, a topic model infers the users' interests and a clusterer assigns their
    clusters. The defaults are the best settings that we know; `UCIT.published()` has the paper's.
    A parameter that the chosen components do not have raises ValueError in `fit`.

    Args:
        n_topics: Z.
        n_clusters: k, or "auto" to let the model choose it as it goes.
        lam: λ, the weight of followees against a user's own posts. With "auto", the mixture
            estimates it in each period, and the topic model has the paper's 0.6.
        period: "hour", "day", "week", "month", "quarter", "half-year" or "year".
        clustering: the clusterer. "mixture" is a mixture model over words and links, and
            "kmeans" is the paper's k-means on the interests.
        n_iter: sweeps per period. "auto" falls from 60 in the first to 5 from the sixth on.
        biterm_window: pair words within this many consecutive words. None pairs all in a post.
        memory: the decay factor of a user's or topic's counts, per period. None chooses the
            paper's topic model, which keeps the last estimate and learns precisions by Eq. 6.
        update_every: sweeps between updates by Eq. 6, which None turns off. Only for
            `memory=None`.
        psi_weight: the weight of ψ in Eq. 8, if it is to differ from the sampler's `lam`.
        avg_weight: the weight of the followees' mean θ, for the variants avg and avg+ψ.
        distance: between interests: "hellinger", "euclidean" or "cosine".
        word_weight: the weight of word profiles, against topics, in the users' features. Only
            for the mixture, where None means 1.
        graph_steps: rounds of feature propagation over the follow graph, for `points` and the
            start of the search. At 0, the clusters ignore links. Only for the mixture, where
            None means 5.
        check_graph: use λ = 0 in a period where linked users are no more alike than random
            pairs. Only for the mixture, where None means True.
        exploration: the weight of a uniform distribution in the sampler's topic proportions.
        shared_words: count a word only from the period in which a second user has it.
        tokenizer: a function from a post to its words, in place of `text.tokenize`.
        stop_words: words to drop, or their language. None detects it in the first batch.
        extra_stop_words: further words to drop, such as the hashtag that a collection was made
            with. Like `stop_words`, they are fixed by the first batch.
        n_jobs: sampler threads. Each number gives its own repeatable result.
        progress: show a progress bar.
        random_state: the seed.
    """

    _supports_auto = True

    def __init__(
        self,
        n_topics: int = 50,
        n_clusters: int | str = "auto",
        lam: float | str = "auto",
        period: str = "month",
        *,
        clustering: str = "mixture",
        n_iter: int | str = "auto",
        biterm_window: int | None = 3,
        memory: float | None = 0.8,
        update_every: int | None = DEFAULT_UPDATE_INTERVAL,
        psi_weight: float | None = None,
        avg_weight: float = 0.0,
        distance: str = "hellinger",
        word_weight: float | None = None,
        graph_steps: int | None = None,
        check_graph: bool | None = None,
        exploration: float = 0.5,
        shared_words: bool = True,
        tokenizer: Tokenizer | None = None,
        stop_words: StopWords = None,
        extra_stop_words: Collection[str] | None = None,
        n_jobs: int | None = 1,
        progress: bool = True,
        random_state: Seed = None,
    ) -> None:
        self.n_topics = n_topics
        self.n_clusters = n_clusters
        self.lam = lam
        self.period = period
        self.clustering = clustering
        self.n_iter = n_iter
        self.biterm_window = biterm_window
        self.memory = memory
        self.update_every = update_every
        self.psi_weight = psi_weight
        self.avg_weight = avg_weight
        self.distance = distance
        self.word_weight = word_weight
        self.graph_steps = graph_steps
        self.check_graph = check_graph
        self.exploration = exploration
        self.shared_words = shared_words
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.n_jobs = n_jobs
        self.progress = progress
        self.random_state = random_state

    @classmethod
    def published(cls, *args: Any, **params: Any) -> Self:
        """Return the paper's algorithm. `args` and `params` override its settings."""
        model = cls(*args, **PUBLISHED_PARAMS | params)
        return model.set_params(lam=DEFAULT_LAM) if model.lam == "auto" else model

    def _make_topic_model(self, period_position: int = 0) -> TopicModel:
        """Return the topic model for the period that follows `period_position` fitted ones."""
        scheduled_sweeps = SWEEP_SCHEDULE[min(period_position, len(SWEEP_SCHEDULE) - 1)]
        params: dict[str, Any] = {
            "n_topics": self.n_topics,
            "lam": resolve_lam(self.lam),
            "n_iter": scheduled_sweeps if self.n_iter == "auto" else self.n_iter,
            "biterm_window": self.biterm_window,
            "exploration": self.exploration,
            "n_jobs": effective_n_jobs(self.n_jobs),
            "psi_weight": resolve_lam(self.lam) if self.psi_weight is None else self.psi_weight,
            "avg_weight": self.avg_weight,
        }
        if self.memory is None:
            return PrecisionTopicModel(update_every=self.update_every, **params)
        check_fraction("memory", self.memory)
        if self.update_every not in (None, DEFAULT_UPDATE_INTERVAL):
            raise ValueError(
                f"update_every={self.update_every!r} applies only to memory=None, "
                f"not to memory={self.memory!r}."
            )
        return DecayTopicModel(decay=self.memory, **params)

    def _make_clusterer(self) -> Clusterer:
        check_choice("clustering", self.clustering, ("mixture", "kmeans"))
        params: dict[str, Any] = {
            "n_clusters": self.n_clusters,
            "distance": self.distance,
            "decay": self.memory or 0.0,
        }
        mixture_params = {
            name: value for name in MIXTURE_PARAMETERS if (value := getattr(self, name)) is not None
        }
        if self.clustering == "mixture":
            params["min_refit_interval"] = HOURLY_REFIT_INTERVAL if self.period == "hour" else 1
            return MixtureClusterer(lam=self.lam, **params, **mixture_params)
        for name, value in mixture_params.items():
            if value:  # 0 and False turn a feature off, which is true of k-means
                raise ValueError(
                    f"{name}={value!r} applies only to clustering='mixture', "
                    f"not to clustering={self.clustering!r}."
                )
        return KMeansClusterer(**params)

    def _check_params(self, state: State) -> None:
        super()._check_params(state)
        self._make_topic_model()
        self._make_clusterer()
        if state.memory and (fitted_count := state.memory.topics.theta.shape[1]) != self.n_topics:
            raise ValueError(
                f"n_topics is {self.n_topics}, but the fitted model has {fitted_count} topics; "
                "call fit to change it."
            )

    def _check_batch(self, batch: Batch, state: State) -> None:
        super()._check_batch(batch, state)
        if self.n_topics * batch.n_words[-1] > MAX_PHI_SIZE:
            raise ValueError(
                f"Topics x words would be {self.n_topics:,} x {batch.n_words[-1]:,}, and the limit "
                f"is {MAX_PHI_SIZE:,}. Use a smaller n_topics, shared_words=True, or a tokenizer "
                "that keeps fewer words."
            )
        new_row_counts = batch.n_users
        if self.memory is not None:  # only the interests of users who post are stored
            new_row_counts = np.minimum(new_row_counts, [len(rows) for rows in batch.rows])
        old_row_counts = [len(fitted.result.interests.users) for fitted in state.history.values()]
        interest_count = (sum(old_row_counts) + new_row_counts.sum()) * self.n_topics
        if interest_count > MAX_STORED_INTERESTS:
            raise ValueError(
                f"Users x periods x topics would be {interest_count:,}, and the limit is "
                f"{MAX_STORED_INTERESTS:,}. Use a longer period than {self.period!r}, a smaller "
                f"n_topics than {self.n_topics}, or fewer users."
            )
        users = pd.Index(batch.index_maps.users, dtype="str")
        followers = users.get_indexer(state.follows["follower"])
        followees = users.get_indexer(state.follows["followee"])
        if self.lam and not ((followers >= 0) & (followees >= 0)).any():
            warnings.warn(
                "No follow links two users who post, so UCIT runs at λ = 0, on text alone. "
                "Pass lam=0 to say so yourself.",
                stacklevel=4,
            )

    def _fit_period(
        self, memory: Memory | None, period: Period
    ) -> tuple[Memory, PeriodResult, Assignment]:
        """Algorithm 1: update the topic model, and then the clusterer."""
        topic_model = self._make_topic_model(period.position)
        clusterer = self._make_clusterer()
        cluster_state = memory.clusters if memory else None
        features: Any = clusterer.extract_features(cluster_state, period)
        period = replace(period, graph=features.graph)
        topic_update = topic_model.update(memory.topics if memory else None, period)
        compute_rho = partial(topic_model.compute_rho, topic_update.topics, period.graph)
        cluster_update = clusterer.update(cluster_state, features, compute_rho)

        labels = cluster_update.assignment.labels
        cluster_order = pd.unique(labels[labels >= 0])
        words = cluster_update.distinctive_words
        result = PeriodResult(
            topic_model=topic_model,
            clusterer=clusterer,
            is_graph_used=period.graph.nnz > 0,
            lam=(cluster_update.lam or topic_model.lam) if period.graph.nnz else 0.0,
            interests=topic_update.interests,
            topic_proportions=topic_update.biterm_counts / max(topic_update.biterm_counts.sum(), 1),
            topic_words=topic_update.top_words,
            cluster_words=TopWords(
                words=words.words[cluster_order], weights=words.weights[cluster_order]
            ),
            view=cluster_update.view,
            switch_probabilities=cluster_update.switch_probabilities,
            selection=cluster_update.selection,
        )
        memory = Memory(topics=topic_update.topics, clusters=cluster_update.state)
        return memory, result, cluster_update.assignment

    def _mix_interests(self, result: PeriodResult) -> np.ndarray:
        return self._make_topic_model().mix_interests(result.interests)

    def _compute_points(self, result: PeriodResult) -> np.ndarray:
        return self._make_clusterer().compute_points(result.view, self._mix_interests(result))

    def predict(self, stream: Stream) -> pd.DataFrame:
        """user, cluster: assign the authors of these posts to the latest clusters, with no refit.

        The model is unchanged. A known user's history counts too. A new user with no known word
        and no link in use gets -1.
        """
        state = self._get_state()
        fitted = self._get_fitted_period(None)
        result = fitted.result
        posts = check_posts(stream).dropna(subset="user")
        posts = posts.assign(time=max(posts["time"].max(), self.periods_[-1]))
        state = replace(state, follows=merge_follows(state.follows, stream.follows))
        batch = self._make_batch(state, posts, self.vocabulary_)
        period = next(iter_periods(batch, state))
        period = replace(
            period,
            corpus=period.corpus.reindex(self.vocabulary_),
            graph=period.graph if result.is_graph_used else sparse.csr_array(period.graph.shape),
        )
        compute_rho = partial(result.topic_model.predict_rho, state.memory.topics, period)
        clusters = result.clusterer.predict(
            state.memory.clusters, fitted.assignment.labels, period, compute_rho
        )
        users = batch.index_maps.users[np.unique(period.authors)].tolist()
        return pd.DataFrame({"user": users, "cluster": clusters})

    def perplexity(self, stream: Stream) -> float:
        """The perplexity of these posts' words under the latest ρ and φ. Lower is better.

        Words outside `vocabulary_` are ignored, and a new user has the mean interests.
        """
        rho = self.interests()
        posts = check_posts(stream)
        corpus = encode(posts["text"], self.tokenizer, self._get_state().stop_list.words)
        tokens = corpus.reindex(self.vocabulary_).to_token_matrix()
        authors = rho.index.astype("str").get_indexer(posts["user"].astype("str"))
        counts = sum_rows_by_label(tokens, np.where(authors < 0, len(rho), authors), len(rho) + 1)
        return perplexity(counts, np.vstack([rho, rho.mean()]), self.phi_)

    def save(
        self, path: str | os.PathLike[str], *, keep_open: bool = True, compress: bool = True
    ) -> None:
        """Write the fitted model to one file, atomically. docs/users.md says what it reveals.

        The file holds the words of the last period's posts, so that the period can be continued.
        Without `keep_open` it holds none, and a later batch must begin in a later period.
        Without `compress`, the file is several times as large, and faster to write.
        """
        state = self._get_state() if keep_open else replace(self._get_state(), checkpoint=None)
        params = self.get_params() | {"tokenizer": self.tokenizer is not None}
        for name in ("stop_words", "extra_stop_words"):
            if not isinstance(params[name], str | None):
                params[name] = sorted(params[name])
        if not isinstance(self.random_state, int | np.integer):
            params["random_state"] = None  # the seed drawn from it is part of the state
        storage.write_model(path, params, state, compress)

    @classmethod
    def load(cls, path: str | os.PathLike[str], tokenizer: Tokenizer | None = None) -> Self:
        """Read a saved model. Files hold no code, so pass again any `tokenizer` of your own."""
        params, state = storage.read_model(path)
        if params["tokenizer"] and tokenizer is None:
            raise ValueError(
                "This model has its own tokenizer: use UCIT.load(path, tokenizer=...)."
            )
        model = cls(**params).set_params(tokenizer=tokenizer)
        model.state_ = state
        model.left_out_ = {}
        return model
