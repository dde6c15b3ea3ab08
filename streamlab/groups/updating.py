"""The default method from period to period: its state, when it refits, and what it then reports."""

from dataclasses import dataclass, replace
from enum import StrEnum, auto

import numpy as np
from scipy import sparse
from scipy.special import softmax

from streamlab.groups import switching
from streamlab.groups.clustering import Assignment
from streamlab.groups.embedding import (
    Embedding,
    EmbeddingFit,
    center_coordinates,
    fit_embedding,
    project_counts,
)
from streamlab.groups.fitting import LinkEvidence, fit_groups, get_initial_lam, weigh_links
from streamlab.groups.links import compute_link_log_likelihood, correct_dispersion, symmetrize_graph
from streamlab.groups.mixture import (
    Mixture,
    MixtureData,
    build_mixture_data,
    compute_temperature,
    compute_word_log_likelihood,
    encode_one_hot,
    run_m_step,
)
from streamlab.groups.points import View, extend_view, join_features, make_view
from streamlab.groups.profiles import WordProfiles, scale_rows
from streamlab.groups.selection import MAX_CLUSTERS
from streamlab.groups.significance import (
    AUTHOR_PERMUTATION_COUNT,
    compute_author_statistics,
    compute_link_statistics,
    is_significant,
)
from streamlab.kernels.matrices import normalize_rows, pad_matrix, pad_rows
from streamlab.text import Corpus

REFIT_FRACTION = 0.125  # new tokens, relative to the profiles, at which the model is refitted
MAX_PENDING_TOKENS = 20_000  # it is refitted at this many in any case


class Selection(StrEnum):
    """How the number of clusters was decided."""

    GIVEN = auto()
    CHOSEN = auto()  # by ICL
    AT_LIMIT = auto()
    NOT_SIGNIFICANT = auto()  # neither permutation test rejected its null hypothesis
    NOT_TESTABLE = auto()  # no two users had a second post, and none had a link


@dataclass(frozen=True, kw_only=True)
class GroupParameters:
    """The parameters of `UCIT` that the method uses. `decay` is its `memory`."""

    n_clusters: int | str
    lam: float | str
    decay: float
    word_weight: float = 1.0
    graph_steps: int = 5
    check_graph: bool = True
    min_refit_interval: int = 1  # in periods, unless the profiles have doubled


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupModel:
    """The result of the last refit, by which users are assigned until the next."""

    parameters: GroupParameters
    embedding: Embedding
    mixture: Mixture
    lam: float  # 0 if the clusters use no links
    is_graph_used: bool
    error_rate: float  # ε, the mean posterior probability that a label is wrong
    selection: str  # a `Selection`
    token_count: float  # the sum of the profiles


@dataclass(frozen=True, kw_only=True, eq=False)
class GroupState:
    """What the method carries into the next period. Labels index the mixture's clusters."""

    profiles: WordProfiles
    author_statistics: np.ndarray  # the sum over periods, until it is significant
    stale_links: sparse.csr_array  # (n_users, n_users) 1 for a link from before a user's switch
    assignment: Assignment
    periods_since_refit: int = 0
    model: GroupModel | None = None
    view: View | None = None


@dataclass(frozen=True, kw_only=True, eq=False)
class RefitInput:
    """All users' features in a period with a refit."""

    counts: sparse.csr_array  # (n_users, n_words) earlier and recent counts together
    embedding_fit: EmbeddingFit
    points: np.ndarray  # (n_users, n_dimensions) from `center_coordinates`
    adjacency: sparse.csr_array  # (n_users, n_users) S, without stale links
    has_link_agreement: bool


@dataclass(frozen=True, kw_only=True, eq=False)
class PeriodFeatures:
    """The state with a period's words added, and the graph, which is empty if it is not used."""

    state: GroupState
    graph: sparse.csr_array
    authors: np.ndarray  # (n_posts,)
    word_count: int  # the size of the vocabulary
    refit_input: RefitInput | None


def initialize_state(counts: sparse.csr_array | None = None) -> GroupState:
    """Return a state with no clusters, whose profiles are `counts`, or empty."""
    empty = sparse.csr_array((0, 0), dtype=np.float32)
    return GroupState(
        profiles=WordProfiles.from_counts(empty if counts is None else counts),
        author_statistics=np.zeros(1 + AUTHOR_PERMUTATION_COUNT),
        stale_links=empty,
        assignment=Assignment.from_labels(np.empty(0, np.int32)),
    )


def restore_state(
    counts: sparse.csr_array, assignment: Assignment, view: View, parameters: GroupParameters
) -> GroupState:
    """Return a state whose mixture is estimated from clusters that were found in another way."""
    membership = encode_one_hot(assignment.labels)
    if not membership.size:
        return initialize_state(counts)
    rank = 1 + membership.shape[1]
    embedding_fit = fit_embedding(counts, rank, rank)
    data = build_mixture_data(embedding_fit.coordinates, counts.sum(axis=1))
    model = GroupModel(
        parameters=parameters,
        embedding=embedding_fit.embedding,
        mixture=run_m_step(data, membership),
        lam=get_initial_lam(parameters.lam) if view.graph.nnz and parameters.graph_steps else 0.0,
        is_graph_used=view.graph.nnz > 0,
        error_rate=0.0,
        selection=Selection.CHOSEN if isinstance(parameters.n_clusters, str) else Selection.GIVEN,
        token_count=float(counts.sum()),
    )
    labels = np.where(assignment.labels < 0, -1, membership.argmax(axis=1)).astype(np.int32)
    assignment = replace(assignment, labels=labels)
    return replace(initialize_state(counts), assignment=assignment, model=model, view=view)


def extract_features(
    state: GroupState,
    parameters: GroupParameters,
    *,
    corpus: Corpus,
    authors: np.ndarray,
    first_uses: np.ndarray,
    graph: sparse.csr_array,
    seed: int,
) -> PeriodFeatures:
    """Add a period's posts to `state`. If a refit is due, embed the users and test the graph."""
    shape = graph.shape[0], len(corpus.vocabulary)
    statistics = state.author_statistics
    has_become_significant = False
    if not is_significant(statistics):
        references = pad_matrix(state.profiles.earlier, shape)
        statistics = statistics + compute_author_statistics(
            corpus.counts(), authors, references, seed
        )
        has_become_significant = is_significant(statistics)
    profiles = state.profiles.add_tokens(
        authors.astype(np.int32).repeat(corpus.lengths), corpus.tokens, first_uses
    )
    state = replace(
        state,
        profiles=profiles,
        author_statistics=statistics,
        periods_since_refit=state.periods_since_refit + 1,
    )

    refit_input = None
    if state.model and not (has_become_significant or _needs_refit(state, state.model, parameters)):
        is_graph_used = state.model.is_graph_used
    else:
        profiles = profiles.apply_pending_tokens(shape, parameters.decay)
        state = replace(state, profiles=profiles, periods_since_refit=0)
        refit_input = _prepare_refit(state, parameters, graph)
        is_graph_used = refit_input.has_link_agreement or not parameters.check_graph
    return PeriodFeatures(
        state=state,
        graph=graph if is_graph_used or not graph.nnz else sparse.csr_array(graph.shape),
        authors=authors,
        word_count=shape[1],
        refit_input=refit_input,
    )


def refit_groups(
    features: PeriodFeatures, parameters: GroupParameters, topic_points: np.ndarray | None = None
) -> tuple[GroupState, np.ndarray]:
    """Fit the model anew. Return the next state, and each user's probability of a switch.

    `topic_points`, (n_users, n_topics), are needed if `parameters.word_weight` is below 1.
    """
    state = features.state
    inputs = features.refit_input
    assert inputs is not None
    word_data = build_mixture_data(inputs.embedding_fit.coordinates, inputs.counts.sum(axis=1))
    data = word_data
    points = inputs.points
    if topic_points is not None:
        data = _add_topics(word_data, topic_points, parameters.word_weight)
        points = normalize_rows(data.coordinates)
    has_evidence = data.precisions > 0
    links = None
    if features.graph.nnz and inputs.adjacency.nnz and parameters.lam and parameters.graph_steps:
        links = LinkEvidence(
            adjacency=inputs.adjacency, lam=parameters.lam, step_count=parameters.graph_steps
        )
        has_evidence |= inputs.adjacency @ has_evidence > 0
    selection = _test_for_groups(state, inputs, parameters)
    previous_labels = pad_rows(state.assignment.labels, len(points), -1)
    group_fit = fit_groups(
        data,
        points,
        n_clusters=parameters.n_clusters if selection in (Selection.GIVEN, Selection.CHOSEN) else 1,
        signal_rank=inputs.embedding_fit.signal_rank,
        links=links,
        previous_labels=previous_labels,
    )
    fit = group_fit.fit
    if selection == Selection.CHOSEN and fit.cluster_count >= MAX_CLUSTERS:
        selection = Selection.AT_LIMIT

    mixture = run_m_step(word_data, fit.responsibilities, fit.scale_weights)
    switch_posterior = switching.infer_switches(
        state.profiles, inputs.embedding_fit, mixture, fit.link_log_likelihood, previous_labels >= 0
    )
    switch_probabilities = switch_posterior.sum(axis=1)
    log_joint = np.log(fit.mixture.weights) + fit.word_log_likelihood + fit.link_log_likelihood
    stay_posterior = softmax(log_joint / compute_temperature(data.coordinates.shape[1]), axis=1)
    posterior = switching.average_posteriors(stay_posterior, switch_posterior)
    labels = np.where(switch_probabilities > 0.5, posterior.argmax(axis=1), group_fit.labels)
    errors = 1 - posterior[np.arange(len(labels)), labels][has_evidence]
    model = GroupModel(
        parameters=parameters,
        embedding=inputs.embedding_fit.embedding,
        mixture=mixture,
        lam=group_fit.lam,
        is_graph_used=features.graph.nnz > 0,
        error_rate=float(errors.mean()) if len(errors) else 0.0,
        selection=selection,
        token_count=float(inputs.counts.data.sum()),
    )
    state = replace(
        _apply_switches(state, switch_probabilities, inputs.adjacency),
        assignment=_make_assignment(model, posterior, np.where(has_evidence, labels, -1)),
        model=model,
        view=make_view(inputs.points, features.graph, fit.cluster_count),
    )
    return state, switch_probabilities.astype(np.float16)


def assign_new_users(features: PeriodFeatures) -> GroupState:
    """Return the next state between refits, in which only authors with no cluster get one."""
    state = features.state
    assert state.view is not None
    user_count = features.graph.shape[0]
    authors = features.authors
    labels = state.assignment.labels
    if len(labels) == user_count and labels[authors].min() >= 0:
        return state
    labels = pad_rows(labels, user_count, -1)
    confidence = pad_rows(state.assignment.confidence, user_count)
    counts = state.profiles.count_pending_tokens((user_count, features.word_count))
    users = np.unique(authors[labels[authors] < 0])
    predicted = predict_clusters(state, counts, features.graph, users)
    labels[users] = predicted.labels
    confidence[users] = predicted.confidence
    return replace(
        state,
        assignment=Assignment(labels=labels, confidence=confidence),
        view=extend_view(state.view, labels, features.graph),
    )


def predict_clusters(
    state: GroupState, counts: sparse.csr_array, graph: sparse.csr_array, users: np.ndarray
) -> Assignment:
    """Return the clusters of `users` under the last model, given new (n_users, n_words) `counts`.

    A user with a cluster stays or switches as in a refit. Any other is assigned by words and links.
    """
    model = state.model
    assert model is not None
    weights = model.mixture.weights
    labels = pad_rows(state.assignment.labels, counts.shape[0], -1)
    membership = (labels[:, None] == np.arange(len(weights))).astype(np.float32)
    counts = counts[users]
    coordinates = project_counts(model.embedding, counts)
    data = build_mixture_data(coordinates, counts.sum(axis=1))
    log_joint = np.log(weights) + compute_word_log_likelihood(data, model.mixture)[0]
    has_evidence = data.precisions > 0
    if model.lam and graph.nnz:
        adjacency = weigh_links(correct_dispersion(symmetrize_graph(graph)), model.lam)
        log_joint += compute_link_log_likelihood(adjacency, membership)[users]
        has_evidence |= adjacency[users] @ (labels >= 0) > 0
    posterior = softmax(log_joint / compute_temperature(data.coordinates.shape[1]), axis=1)

    has_cluster = labels[users] >= 0
    if has_cluster.any():
        recent_data = switching.build_recent_data(coordinates, counts)
        earlier_posterior = membership[users[has_cluster]]
        recent_terms = compute_word_log_likelihood(recent_data, model.mixture)[0][has_cluster]
        switched = switching.compute_switch_posterior(earlier_posterior, recent_terms, weights)
        posterior[has_cluster] = switching.average_posteriors(earlier_posterior, switched)
    predicted = np.where(has_evidence | has_cluster, posterior.argmax(axis=1), -1)
    return _make_assignment(model, posterior, predicted)


def _needs_refit(state: GroupState, model: GroupModel, parameters: GroupParameters) -> bool:
    pending_count = len(state.profiles.pending_keys) + len(state.profiles.deferred_keys)
    is_allowed = state.periods_since_refit >= parameters.min_refit_interval
    threshold = min((REFIT_FRACTION if is_allowed else 1) * model.token_count, MAX_PENDING_TOKENS)
    return pending_count >= threshold or parameters != model.parameters


def _prepare_refit(
    state: GroupState, parameters: GroupParameters, graph: sparse.csr_array
) -> RefitInput:
    counts = state.profiles.earlier + state.profiles.recent
    if isinstance(parameters.n_clusters, str):
        embedding_fit = fit_embedding(counts, 0, MAX_CLUSTERS)
    else:
        embedding_fit = fit_embedding(
            counts, parameters.n_clusters + 1, 2 * parameters.n_clusters + 1
        )
    leading_points = center_coordinates(embedding_fit.leading_coordinates)
    adjacency = symmetrize_graph(graph)
    if state.stale_links.nnz:
        adjacency = adjacency - adjacency * pad_matrix(state.stale_links, adjacency.shape)
    return RefitInput(
        counts=counts,
        embedding_fit=embedding_fit,
        points=center_coordinates(embedding_fit.coordinates),
        adjacency=adjacency,
        has_link_agreement=is_significant(compute_link_statistics(adjacency, leading_points)),
    )


def _test_for_groups(
    state: GroupState, inputs: RefitInput, parameters: GroupParameters
) -> Selection:
    if not isinstance(parameters.n_clusters, str):
        return Selection.GIVEN
    if is_significant(state.author_statistics) or inputs.has_link_agreement:
        return Selection.CHOSEN
    is_testable = state.author_statistics.any() or inputs.adjacency.nnz
    return Selection.NOT_SIGNIFICANT if is_testable else Selection.NOT_TESTABLE


def _add_topics(data: MixtureData, topic_points: np.ndarray, word_weight: float) -> MixtureData:
    """Return `data` on as many principal components of words and topics as it has dimensions."""
    words = data.coordinates - data.coordinates.mean(axis=0)
    features = join_features(topic_points, words, word_weight)
    components = np.linalg.eigh(features.T @ features)[1][:, -words.shape[1] :]
    return replace(data, coordinates=(features @ components).astype(np.float32))


def _apply_switches(
    state: GroupState, probabilities: np.ndarray, adjacency: sparse.csr_array
) -> GroupState:
    """Drop the earlier words and links of users who have switched with a probability over 1 − s.

    Recent words stay apart from earlier ones only while they raise that probability above s.
    """
    has_switched = probabilities > 1 - switching.SWITCH_PROBABILITY
    is_open = (probabilities > switching.SWITCH_PROBABILITY) & ~has_switched
    stale_links = state.stale_links
    if has_switched.any():
        old_links = scale_rows(adjacency, has_switched)
        stale_links = (pad_matrix(stale_links, old_links.shape) + old_links + old_links.T).sign()
    profiles = state.profiles.close_segments(is_open, has_switched)
    return replace(state, profiles=profiles, stale_links=stale_links)


def _make_assignment(model: GroupModel, posterior: np.ndarray, labels: np.ndarray) -> Assignment:
    """Return `labels` with confidence (1 − ε) · posterior + ε · π, which is 0 for the label -1."""
    confidence = (1 - model.error_rate) * posterior[np.arange(len(labels)), labels]
    confidence += model.error_rate * model.mixture.weights[labels]
    return Assignment(
        labels=labels.astype(np.int32), confidence=(confidence * (labels >= 0)).astype(np.float32)
    )
