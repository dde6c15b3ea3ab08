"""Eq. 4-5: the collapsed Gibbs sampler of one period. Its inner loop is in `kernels`."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from streamlab.kernels.biterm_tables import SweepTables, check_count_limit
from streamlab.ucit.biterms import Biterms
from streamlab.ucit.priors import Priors


@dataclass(frozen=True, kw_only=True, eq=False)
class Counts:
    """The sufficient statistics of Eq. 4."""

    m: np.ndarray  # (n_users, n_topics): each user's own biterms
    o: np.ndarray  # (n_users, n_topics): the biterms of each user's followees
    n: np.ndarray  # (n_topics, n_words): both words of every biterm


class GibbsSampler:
    """The topic of each biterm (i, j), drawn in turn from Eq. 5 without its own counts:

        P(z) ∝ [(1 − λ) (m_uz + a_uz) / (M_u + A_u) + λ (o_uz + b_uz) / (O_u + B_u)]
               · (n_zi + g_zi) (n_zj + g_zj + [i = j]) / ((N_z + G_z) (N_z + G_z + 1)).

    a, b and g are the priors of θ, ψ and φ, and capitals are row sums. n + g is held in float32,
    so g should not be under a millionth of n.

    Args:
        graph: (n_users, n_users) weight of followee f's biterms in o_u, at [u, f]. A user with an
            empty row has λ = 0.
        topics: (n_biterms,) initial topics. By default they are random (Algorithm 2, line 1).
        n_jobs: number of threads. With more than one, each sweeps part of the biterms against its
            own copy of the counts, which is approximate but repeatable.
    """

    def __init__(
        self,
        biterms: Biterms,
        priors: Priors,
        graph: sparse.csr_array | None = None,
        lam: float = 0.0,
        random_state: int | np.random.Generator | None = None,
        *,
        topics: ArrayLike | None = None,
        n_jobs: int = 1,
    ) -> None:
        n_users = len(biterms.offsets) - 1
        n_topics, n_words = priors.phi.shape
        if not priors.theta.shape == priors.psi.shape == (n_users, n_topics):
            raise ValueError(
                f"priors.theta.shape is {priors.theta.shape} and priors.psi.shape is "
                f"{priors.psi.shape}, but biterms has {n_users} users and priors.phi has "
                f"{n_topics} topics."
            )
        self.graph = sparse.csr_array((n_users, n_users) if graph is None else graph, dtype=float)
        self._lam = lam * (np.diff(self.graph.indptr) > 0)
        self._rng = np.random.default_rng(random_state)
        if topics is None:
            self.topics = self._rng.integers(n_topics, size=len(biterms), dtype=np.uint16)
        else:
            self.topics = np.array(topics, np.uint16)
        self._tables = SweepTables(
            words=np.asarray(biterms.words),
            offsets=biterms.offsets,
            topics=self.topics,
            graph=self.graph,
            n_topics=n_topics,
            n_words=n_words,
            n_jobs=n_jobs,
        )
        counts = self.compute_counts()
        check_count_limit(counts.m, counts.n)
        self.set_priors(priors, counts)

    def compute_counts(self) -> Counts:
        """Return the counts of Eq. 4 under the current `topics`."""
        m, n = self._tables.count_topics()
        return Counts(m=m, o=self.graph @ m, n=n)

    def set_priors(self, priors: Priors, counts: Counts) -> None:
        """Use `priors` in Eq. 5 from now on. `counts` must be the current `compute_counts()`."""
        self.priors = priors
        own_weights, followee_weights, prior_terms = self._compute_user_terms(counts)
        self._tables.set_terms(
            m=counts.m,
            word_terms=counts.n + priors.phi,
            topic_totals=counts.n.sum(axis=1) + priors.phi.sum(axis=1) + priors.absent_word_mass,
            own_weights=own_weights,
            followee_weights=followee_weights,
            prior_terms=prior_terms,
        )

    def _compute_user_terms(self, counts: Counts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the square bracket of Eq. 5 as the factors of m and of o, and a constant term."""
        a = self.priors.theta
        b = self.priors.psi
        other_biterm_counts = np.maximum(counts.m.sum(axis=1) - 1, 0)
        own_weights = (1 - self._lam) / (other_biterm_counts + a.sum(axis=1))
        followee_weights = self._lam / (counts.o.sum(axis=1) + b.sum(axis=1))
        prior_terms = own_weights[:, None] * a + followee_weights[:, None] * b
        return own_weights, followee_weights, prior_terms

    def compute_conditional(self, biterm: int) -> np.ndarray:
        """Eq. 5: return one biterm's (n_topics,) full conditional, as the kernel computes it."""
        weights = self._tables.compute_weights(biterm)
        return weights / weights.sum()

    def sweep(self, n_sweeps: int = 1) -> None:
        """Algorithm 2, lines 3-6: resample every biterm's topic, `n_sweeps` times."""
        self._tables.sweep(n_sweeps, self._rng)
