"""The `CBTC` estimator: it encodes a stream and delegates to one of three clusterers."""

import os
from collections.abc import Collection
from copy import replace
from dataclasses import asdict, fields
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin, clone
from sklearn.utils.metaestimators import available_if

from streamlab.cbtc import compute_tfidf
from streamlab.checks import Seed, check_choice, check_fitted, check_integer, draw_seed
from streamlab.estimators.cbtc import storage
from streamlab.estimators.cbtc.consensus import ConsensusClusterer
from streamlab.estimators.cbtc.given_k import GivenKState
from streamlab.estimators.cbtc.online import OnlineClusterer
from streamlab.estimators.cbtc.posts import EncodedPosts, PostEncoder, get_dated_posts
from streamlab.estimators.cbtc.published import PublishedClusterer
from streamlab.estimators.cbtc.results import EventResults, FitResult, compute_stream_statistics
from streamlab.events.state import OnlineState
from streamlab.kernels.matrices import normalize_rows
from streamlab.kernels.threads import use_threads
from streamlab.stream import Stream
from streamlab.text import Corpus, StopWords, Tokenizer, encode_with_stop_words

DEFAULT: Any = sentinel("DEFAULT")  # the chosen algorithm's own default
CLUSTERERS = frozendict(
    online=OnlineClusterer, consensus=ConsensusClusterer, published=PublishedClusterer
)
# The estimator's own parameters. Every other one is a field of at least one clusterer.
COMMON_PARAMETERS = frozenset(
    {
        "algorithm",
        "window",
        "tokenizer",
        "stop_words",
        "extra_stop_words",
        "random_state",
        "n_jobs",
        "progress",
    }
)


def _get_parameter_names(algorithm: str) -> set[str]:
    return {field.name for field in fields(CLUSTERERS[algorithm])}


def _check_online(model: CBTC) -> bool:
    """Return True if `model` was, or will be, fitted by the online algorithm."""
    algorithm = getattr(model, "algorithm_", None) or model._resolve_algorithm()
    if algorithm != "online":
        raise AttributeError(
            f"partial_fit and save need algorithm='online' (no n_clusters), not {algorithm!r}. "
            "With a given k, call fit again, or label new posts with predict."
        )
    return True


def _check_has_words(corpus: Corpus) -> None:
    if not len(corpus.tokens):
        raise ValueError("No post has a usable word: all are empty, or stop words and links.")


class CBTC(ClusterMixin, EventResults):
    """Cluster the posts of a stream into events. `CBTC.published` is the slides' algorithm.

    The result does not depend on row order. Clusters are numbered in time order. `DEFAULT` stands
    for the value in brackets below. A parameter of another algorithm raises ValueError in `fit`.

    Args:
        algorithm: "online" finds the number of clusters, gives -1 to posts in none, and has
            `partial_fit` and `save`. "consensus" and "published" put every post with a usable word
            into one of k clusters. "auto" is "consensus" if `n_clusters` is given, else "online".
        n_clusters: k, at most 500, or "auto". With "published", "auto" is the number of online
            clusters that hold at least 1% of the posts.
        window: "minute", "2min", "5min", "10min", "15min", "30min", "hour", "day", "week", "month",
            "quarter", "half-year", "year", or None to choose. Only windows that hold a post count
            towards T.
        s: the burst automaton's rate ratio [2.7; consensus 3; published 4].
        gamma: its transition cost, in units of ln T [0.5; published 1].
        min_df: ignore words in fewer posts than this; with k, except in posts that have no other
            word [2; published 3].
        sublinear_tf: online and consensus. Replace a word count n with 1 + ln n [True].
        boost: online. The weight of a burst feature relative to its word; 0 for none [1.25].
        resolution: online. Above 1 for more and narrower clusters and stories, below 1 for
            fewer [1].
        min_posts: online. The minimum cluster size [None: 3, or 2 in the first 300 posts].
        k_prime: consensus and published. The number of clusters before merging, at most 2,000, or
            a multiple of k ["3k"; published "2k"].
        p_docs: consensus and published. The fraction of posts in a synthetic prototype [0.8].
        p_terms: consensus and published. The fraction of its L1 norm that is kept [0.95].
        representation: consensus and published. "X" for TF-IDF, "XB" for the employed B-VSM ["X"].
        use_time: consensus. True, False, or "auto" to use time if it predicts the text ["auto"].
        max_terms: consensus. The number of bursty words in the graph; None for all [1000].
        sample_size: consensus. The posts to initialize on, at least 10 k'; None for all [5000].
        context: consensus. The weight of the kernel-smoothed text of nearby posts [1].
        n_starts: consensus. The number of initializations; bursts seed the first [8].
        refine: consensus. Reassignment passes by words and time; 0 for spherical k-means [5].
        tokenizer: as in `streamlab.text.encode`.
        stop_words: as in `streamlab.text.encode`.
        extra_stop_words: words to drop besides those, such as a collection's query terms.
        random_state: an integer, a NumPy generator, or None. "online" is deterministic.
        n_jobs: the number of threads, or -1 for one per core. The result does not depend on it.
        progress: online. Whether to show a progress bar for a batch of over 100,000 posts.

    Attributes:
        labels_: the cluster of each row of the latest `stream.posts`, or -1.
        story_labels_: the story of each of those rows, or -1. A cluster lies within one story.
        posts_: those posts, with each one's cluster, its similarity to that, and its story.
        events_: every cluster so far, with its name, kind ("event" or "theme") and strength.
        stories_: every story so far. With a given k, each cluster is a story.
        bursts_: term, start, end (the first instants of its first and last window) and weight.
        algorithm_, n_clusters_, window_, uses_time_, languages_: the choices made.
        vocabulary_, prototypes_, cohesion_, term_groups_: the fitted model.
    """

    _clusterer: Any  # a value of `CLUSTERERS`
    _state: Any  # the `FitResult.state` of that clusterer

    def __init__(
        self,
        n_clusters: int | str = "auto",
        k_prime: int | str = DEFAULT,
        window: str | None = None,
        *,
        algorithm: str = "auto",
        s: float = DEFAULT,
        gamma: float = DEFAULT,
        min_df: int = DEFAULT,
        sublinear_tf: bool = DEFAULT,
        boost: float = DEFAULT,
        resolution: float = DEFAULT,
        min_posts: int | None = DEFAULT,
        p_docs: float = DEFAULT,
        p_terms: float = DEFAULT,
        representation: str = DEFAULT,
        use_time: bool | str = DEFAULT,
        max_terms: int | None = DEFAULT,
        sample_size: int | None = DEFAULT,
        context: float = DEFAULT,
        n_starts: int = DEFAULT,
        refine: int = DEFAULT,
        tokenizer: Tokenizer | None = None,
        stop_words: StopWords = None,
        extra_stop_words: Collection[str] | None = None,
        random_state: Seed = 0,
        n_jobs: int = 1,
        progress: bool = True,
    ) -> None:
        self.n_clusters = n_clusters
        self.k_prime = k_prime
        self.window = window
        self.algorithm = algorithm
        self.s = s
        self.gamma = gamma
        self.min_df = min_df
        self.sublinear_tf = sublinear_tf
        self.boost = boost
        self.resolution = resolution
        self.min_posts = min_posts
        self.p_docs = p_docs
        self.p_terms = p_terms
        self.representation = representation
        self.use_time = use_time
        self.max_terms = max_terms
        self.sample_size = sample_size
        self.context = context
        self.n_starts = n_starts
        self.refine = refine
        self.tokenizer = tokenizer
        self.stop_words = stop_words
        self.extra_stop_words = extra_stop_words
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress

    @classmethod
    def published(
        cls,
        n_clusters: int | str = "auto",
        k_prime: int | str | None = None,
        window: str | None = None,
        **params: Any,
    ) -> Self:
        """Return an estimator with `algorithm="published"`: the slides' Algorithm 1."""
        k_prime = DEFAULT if k_prime is None else k_prime
        return cls(n_clusters, k_prime, window, algorithm="published", **params)

    def fit(self, stream: Stream, y: None = None) -> Self:
        """Find the events of a stream, discarding any earlier fit."""
        with use_threads(self.n_jobs):
            return self._fit_first_batch(stream)

    @available_if(_check_online)
    def partial_fit(self, stream: Stream, y: None = None) -> Self:
        """Add new posts, from any time, to the events so far. Earlier ids and labels stay.

        The parameters of the first batch hold throughout. A post of an earlier batch is not counted
        again. A batch that fails changes nothing.
        """
        with use_threads(self.n_jobs):
            if not hasattr(self, "algorithm_"):
                return self._fit_first_batch(stream, is_partial=True)
            posts = self._encoder.encode_posts(get_dated_posts(stream), add_words=True)
            result = self._clusterer.update(self._state, posts, progress=self.progress)
            self._store_fit(posts, result, self._encoder)
        return self

    @available_if(_check_online)
    def rebuild(self, stream: Stream, labels: ArrayLike) -> Self:
        """Return a new model that holds only these posts, in the clusters that `labels` give.

        Use it to erase posts. Words, examples and names are computed afresh. The parameters, stop
        words, window and ids remain, and the id of a cluster with no post left is never reused.
        """
        check_fitted(self)
        table = get_dated_posts(stream)
        labels = np.asarray(labels, np.int64)
        if labels.shape != (len(table),):
            raise ValueError(
                f"labels has shape {labels.shape}, but the stream has {len(table)} posts."
            )
        for label in (labels.min(initial=-1), labels.max(initial=-1)):
            check_integer("labels", label, -1, self._statistics.cluster_count - 1)
        encoder = replace(self._encoder, index_by_word={})
        posts = encoder.encode_posts(table, add_words=True)
        _check_has_words(posts.corpus)
        model = clone(self)
        model._store_fit(posts, self._clusterer.rebuild(self._state, posts, labels), encoder)
        model._set_algorithm("online", self._clusterer)
        return model

    def predict(self, stream: Stream) -> np.ndarray:
        """Return each post's cluster, or -1 if it matches none (with k: has no known word)."""
        check_fitted(self)
        posts = self._encoder.encode_posts(get_dated_posts(stream), add_words=False)
        return self._clusterer.predict(self._state, posts)

    @property
    def vocabulary_(self) -> np.ndarray:
        """The word of each column of `prototypes_`."""
        check_fitted(self)
        words = self._get_vocabulary()
        return words[self._state.word_indices] if isinstance(self._state, GivenKState) else words

    @property
    def prototypes_(self) -> Any:
        """Unit rows (clusters, words): a dense array with a given k, else a sparse array."""
        check_fitted(self)
        if isinstance(self._state, GivenKState):
            return self._state.prototypes
        statistics = self._statistics
        return normalize_rows(compute_tfidf(statistics.word_counts, statistics.compute_idf()))

    @available_if(_check_online)
    def save(self, path: str | os.PathLike, *, compress: bool = True) -> None:
        """Write all that `partial_fit` needs to one .npz file, atomically and without pickle.

        Without `compress`, the file is several times as large, and faster to write.
        """
        check_fitted(self)
        params = asdict(self._clusterer) | {"window": self.window}
        for name in ("stop_words", "extra_stop_words"):
            words = getattr(self, name)
            params[name] = words if isinstance(words, str | None) else sorted(words)
        storage.write_model(path, params, self._encoder, self._state, compress)

    @classmethod
    def load(cls, path: str | os.PathLike, tokenizer: Tokenizer | None = None) -> Self:
        """Read a saved model. Files hold no code, so a custom `tokenizer` must be passed again."""
        params, encoder, state = storage.read_model(path, tokenizer)
        # A file of format 1 may also list the parameters of the other algorithms.
        names = _get_parameter_names("online") | COMMON_PARAMETERS
        model = cls(**{name: value for name, value in params.items() if name in names})
        model._set_algorithm("online", model._build_clusterer("online"))
        no_posts = {"time": np.zeros(0, "datetime64[us]"), "text": pd.Series(dtype="str")}
        posts = encoder.encode_posts(pd.DataFrame(no_posts), add_words=False)
        model._store_fit(posts, model._clusterer.update(state, posts), encoder)
        return model

    def _resolve_algorithm(self) -> str:
        if self.algorithm == "auto":
            return "online" if self.n_clusters == "auto" else "consensus"
        return self.algorithm

    def _build_clusterer(self, algorithm: str) -> Any:
        """Return the clusterer of `algorithm`. A parameter that it lacks raises ValueError."""
        check_choice("algorithm", algorithm, ("auto", *CLUSTERERS))
        params = {
            name: value
            for name, value in self.get_params(deep=False).items()
            if value is not DEFAULT and name not in COMMON_PARAMETERS
        }
        if self.n_clusters == "auto":
            del params["n_clusters"]
        names = _get_parameter_names(algorithm)
        for name in sorted(params.keys() - names):
            owners = [other for other in CLUSTERERS if name in _get_parameter_names(other)]
            raise ValueError(
                f"{name}={params[name]!r} does not apply to algorithm={algorithm!r}. "
                f"It is a parameter of {' and '.join(map(repr, owners))}."
            )
        seed = draw_seed(self.random_state)
        if "random_state" in names:
            is_integer = isinstance(self.random_state, int | np.integer)
            params["random_state"] = self.random_state if is_integer else seed
        return CLUSTERERS[algorithm](**params)

    def _fit_first_batch(self, stream: Stream, is_partial: bool = False) -> Self:
        table = get_dated_posts(stream)
        algorithm = self._resolve_algorithm()
        clusterer = self._build_clusterer(algorithm)
        if table.empty:
            raise ValueError("The stream has no posts.")
        corpus, stop_list = encode_with_stop_words(
            table["text"], self.tokenizer, self.stop_words, self.extra_stop_words
        )
        _check_has_words(corpus)
        encoder = PostEncoder(tokenizer=self.tokenizer, stop_list=stop_list)
        posts = encoder.encode_posts(table, add_words=True, corpus=corpus)
        options = {"is_partial": is_partial, "progress": self.progress}
        result = clusterer.fit(posts, self.window, **options if algorithm == "online" else {})
        self._store_fit(posts, result, encoder)
        self._set_algorithm(algorithm, clusterer)
        return self

    def _set_algorithm(self, algorithm: str, clusterer: Any) -> None:
        self.algorithm_ = algorithm
        self._clusterer = clusterer

    def _store_fit(self, posts: EncodedPosts, result: FitResult, encoder: PostEncoder) -> None:
        if isinstance(result.state, OnlineState):
            self._store_results(posts, result, result.state.statistics, encoder)
            self._state = replace(result.state, statistics=self._statistics)
        else:
            self._store_results(posts, result, compute_stream_statistics(posts, result), encoder)
            self._state = result.state
