"""Additions to UCIT's topic model: priors from exponentially decayed counts, and exploration."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from streamlab.groups.top_words import TOP_WORD_COUNT, TopWords
from streamlab.kernels.biterm_tables import get_word_dtype
from streamlab.kernels.indices import compact_indices, list_distinct_indices
from streamlab.kernels.sorting import find_top_columns
from streamlab.text import Corpus, compute_offsets
from streamlab.ucit.biterms import make_biterms
from streamlab.ucit.inference import compute_posterior_mean
from streamlab.ucit.priors import (
    INITIAL_WORD_PRECISION,
    SMOOTHING,
    Estimates,
    Priors,
    compute_dynamic_prior,
)
from streamlab.ucit.sampler import Counts, GibbsSampler

MIN_SCALE = 1e-20  # below this, φ / scale would approach the range of float32


class ExploringSampler(GibbsSampler):
    """A `GibbsSampler` that mixes the square bracket of Eq. 5 with the uniform distribution.

    `exploration` is the uniform component's weight. It keeps a prolific user from converging to
    topics that no other user has.
    """

    def __init__(self, *args: Any, exploration: float, **kwargs: Any) -> None:
        self._exploration = exploration
        super().__init__(*args, **kwargs)

    def _compute_user_terms(self, counts: Counts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        own_weights, followee_weights, prior_terms = (
            (1 - self._exploration) * term for term in super()._compute_user_terms(counts)
        )
        uniform_term = self._exploration / prior_terms.shape[1]
        return own_weights, followee_weights, prior_terms.astype(np.float32) + uniform_term


def update_pseudo_counts(pseudo_counts: np.ndarray, counts: np.ndarray, decay: float) -> np.ndarray:
    """Return `decay · (pseudo_counts + row sums of counts)`, (n_rows, 1).

    Used as the precision, this makes the prior the decayed counts of all earlier periods. A row
    with no new counts does not decay.
    """
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 0, decay * (pseudo_counts + totals), pseudo_counts)


@dataclass(kw_only=True, eq=False)
class DecayedTopics:
    """θ, ψ and φ, and the pseudo-counts that replace Eq. 6's precisions in their priors.

    It is updated in place, at a cost proportional to the period's own users and words. A period
    changes φ by the same affine map for all absent words, so φ is stored as
    `scale · scaled_phi + offset`, and only the rows of the period's words are rewritten.
    """

    theta: np.ndarray  # (n_users, n_topics)
    psi: np.ndarray  # (n_users, n_topics)
    scaled_phi: np.ndarray  # (n_words, n_topics)
    scale: np.ndarray  # (n_topics,)
    offset: np.ndarray  # (n_topics,)
    theta_pseudo_counts: np.ndarray  # (n_users, 1)
    psi_pseudo_counts: np.ndarray  # (n_users, 1)
    phi_pseudo_counts: np.ndarray  # (n_topics, 1)
    top_word_indices: np.ndarray  # the words that are among the most probable of any topic

    @classmethod
    def from_estimates(cls, estimates: Estimates) -> Self:
        """Return these estimates with pseudo-counts of zero."""
        n_topics, n_words = estimates.phi.shape
        return cls(
            theta=estimates.theta.astype(np.float32),
            psi=estimates.psi.astype(np.float32),
            scaled_phi=estimates.phi.T.astype(np.float32, order="C"),
            scale=np.ones(n_topics),
            offset=np.zeros(n_topics),
            theta_pseudo_counts=np.zeros((len(estimates.theta), 1)),
            psi_pseudo_counts=np.zeros((len(estimates.psi), 1)),
            phi_pseudo_counts=np.zeros((n_topics, 1)),
            top_word_indices=np.arange(n_words),
        )

    def compute_phi(self, words: np.ndarray | slice = slice(None)) -> np.ndarray:
        """Return φ, (n_topics, len(words))."""
        return self._unscale_phi(self.scaled_phi[words])

    def _unscale_phi(self, rows: np.ndarray) -> np.ndarray:
        return np.maximum(rows * self.scale + self.offset, 0).T

    def to_estimates(self) -> Estimates:
        """Return plain arrays, with the base precisions that the pseudo-counts are added to."""
        n_words, n_topics = self.scaled_phi.shape
        topic_precision = np.full(n_topics, float(n_topics))
        return Estimates(
            theta=self.theta.astype(float),
            psi=self.psi.astype(float),
            phi=self.compute_phi(),
            alpha=topic_precision,
            beta=topic_precision,
            gamma=np.full(n_words, INITIAL_WORD_PRECISION),
        )

    def get_top_words(self) -> TopWords:
        """Return each topic's most probable words."""
        # Within a topic, `scaled_phi` has the order of φ.
        columns = find_top_columns(self.scaled_phi[self.top_word_indices].T, TOP_WORD_COUNT)
        words = self.top_word_indices[columns]
        scaled_weights = self.scaled_phi[words.T, np.arange(len(words))]
        return TopWords(words=words, weights=self._unscale_phi(scaled_weights))

    def update(
        self,
        corpus: Corpus,
        authors: np.ndarray,
        graph: sparse.csr_array,
        *,
        lam: float,
        decay: float,
        n_iter: int,
        biterm_window: int | None,
        rng: np.random.Generator,
        make_sampler: Callable[..., GibbsSampler],
    ) -> tuple[np.ndarray, np.ndarray, TopWords]:
        """Run Algorithm 2 for the users in `authors`, (n_posts,). Other users are unchanged.

        Returns:
            The sorted indices of those users, the (n_topics,) biterm count of each topic, and
            each topic's most probable words.
        """
        n_users = graph.shape[0]
        n_words = len(corpus.vocabulary)
        self._extend_tables(n_users, n_words)
        users, authors = compact_indices(authors, n_users)
        words, tokens = compact_indices(corpus.tokens, n_words)
        # One extra row, with no biterms, represents every followee who has not posted.
        rows = np.append(users, 0)
        biterms = make_biterms(
            replace(corpus, tokens=tokens, vocabulary=words),
            authors,
            len(rows),
            biterm_window,
            get_word_dtype(len(words)),
        )
        del tokens
        priors = self._compute_priors(rows, words)
        sampler = make_sampler(biterms, priors, _restrict_graph(graph, users), lam, rng)
        sampler.sweep(n_iter)
        counts = sampler.compute_counts()

        for table, pseudo_counts, user_counts, prior in (
            (self.theta, self.theta_pseudo_counts, counts.m, priors.theta),
            (self.psi, self.psi_pseudo_counts, counts.o, priors.psi),
        ):
            has_counts = user_counts.any(axis=1)
            updated = rows[has_counts]
            new_counts = user_counts[has_counts]
            table[updated] = compute_posterior_mean(new_counts, prior[has_counts])
            pseudo_counts[updated] = update_pseudo_counts(pseudo_counts[updated], new_counts, decay)
        if len(biterms):
            self._update_phi(words, counts.n, priors)
            self.phi_pseudo_counts = update_pseudo_counts(self.phi_pseudo_counts, counts.n, decay)
        # Only this period's words can have overtaken the previous top words.
        self.top_word_indices = list_distinct_indices(
            np.append(self.top_word_indices, words), n_words
        )
        top_words = self.get_top_words()
        self.top_word_indices = list_distinct_indices(top_words.words, n_words)
        return users, counts.m.sum(axis=0), top_words

    def _extend_tables(self, n_users: int, n_words: int) -> None:
        """Add rows for new users, who start uniform, and new words, whose prior is ε alone."""
        uniform = 1 / len(self.scale)
        new_word_row = -self.offset / self.scale if len(self.scaled_phi) else 1 / max(n_words, 1)
        for table, row_count, fill_value in (
            (self.theta, n_users, uniform),
            (self.psi, n_users, uniform),
            (self.theta_pseudo_counts, n_users, 0),
            (self.psi_pseudo_counts, n_users, 0),
            (self.scaled_phi, n_words, new_word_row),
        ):
            old_row_count = len(table)
            table.resize((row_count, table.shape[1]), refcheck=False)  # avoids a copy
            table[old_row_count:] = fill_value

    def _compute_priors(self, users: np.ndarray, words: np.ndarray) -> Priors:
        """Return Eq. 1-3 for these users and words, with the pseudo-counts in the precisions."""
        n_words, n_topics = self.scaled_phi.shape
        phi = self.compute_phi(words)
        gamma = INITIAL_WORD_PRECISION + self.phi_pseudo_counts
        absent_word_mass = gamma[:, 0] * np.maximum(1 - phi.sum(axis=1), 0)
        alpha = n_topics + self.theta_pseudo_counts[users]
        beta = n_topics + self.psi_pseudo_counts[users]
        return Priors(
            theta=compute_dynamic_prior(alpha, self.theta[users]),
            psi=compute_dynamic_prior(beta, self.psi[users]),
            phi=compute_dynamic_prior(gamma, phi),
            absent_word_mass=absent_word_mass + SMOOTHING * (n_words - len(words)),
        )

    def _update_phi(self, words: np.ndarray, n: np.ndarray, priors: Priors) -> None:
        """Eq. 7: φ ← (γ φ + ε + n) / total, where `n` is (n_topics, len(words))."""
        totals = (n + priors.phi).sum(axis=1) + priors.absent_word_mass
        factor = (INITIAL_WORD_PRECISION + self.phi_pseudo_counts[:, 0]) / totals
        self.scale = factor * self.scale
        self.offset = factor * self.offset + SMOOTHING / totals
        if self.scale.min() < MIN_SCALE:
            self.scaled_phi *= self.scale
            self.scale = np.ones(len(totals))
        self.scaled_phi[words] += n.T / (totals * self.scale)


def select_graph_rows(graph: sparse.csr_array, users: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the data, indices and offsets of `graph[users]`, at a tenth of its fixed cost."""
    starts = graph.indptr[users]
    lengths = graph.indptr[users + 1] - starts
    offsets = compute_offsets(lengths)
    positions = np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], lengths)
    return graph.data[positions], graph.indices[positions], offsets


def _restrict_graph(graph: sparse.csr_array, users: np.ndarray) -> sparse.csr_array:
    """Return the subgraph of `users`, plus a last node with the incoming edges of all others."""
    weights, followees, offsets = select_graph_rows(graph, users)
    node_indices = np.full(graph.shape[0], len(users))
    node_indices[users] = np.arange(len(users))
    edges = weights, node_indices[followees], np.append(offsets, offsets[-1])
    return sparse.csr_array(edges, shape=(len(users) + 1, len(users) + 1))
