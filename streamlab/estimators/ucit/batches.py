"""A batch of posts as indices, which depend neither on row order nor on batch boundaries."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from streamlab.jit import inplace_kernel
from streamlab.kernels.indices import compact_indices
from streamlab.kernels.sorting import argsort_by_label, argsort_with_ties
from streamlab.stream.duplicates import hash_posts, hash_strings
from streamlab.text import Corpus, compute_offsets

NOT_ADMITTED = np.iinfo(np.int32).max  # sorts after every period position, user and word index


@dataclass(frozen=True, kw_only=True, eq=False)
class HashedPosts:
    """A table of user, time, text_hash and id_hash, and its tokens, whose words are hashes too."""

    table: pd.DataFrame
    corpus: Corpus

    def select_rows(self, rows: np.ndarray) -> Self:
        """Return the posts at `rows`, with only their own words in the vocabulary."""
        corpus = self.corpus.take(rows)
        words, tokens = compact_indices(corpus.tokens, len(corpus.vocabulary))
        corpus = Corpus(tokens=tokens, offsets=corpus.offsets, vocabulary=corpus.vocabulary[words])
        return type(self)(table=self.table.iloc[rows], corpus=corpus)

    def append_posts(self, other: Self) -> Self:
        """Return these posts followed by `other`."""
        vocabulary = pd.unique(np.concatenate([other.corpus.vocabulary, self.corpus.vocabulary]))
        corpus = Corpus(
            tokens=np.concatenate([self.corpus.reindex(vocabulary).tokens, other.corpus.tokens]),
            offsets=compute_offsets(np.concatenate([self.corpus.lengths, other.corpus.lengths])),
            vocabulary=vocabulary,
        )
        return type(self)(table=pd.concat([self.table, other.table]), corpus=corpus)


@dataclass(frozen=True, kw_only=True, eq=False)
class IndexMaps:
    """The user ids and words so far, in index order.

    A pending word has only one user so far, whose index is in `first_user_indices`.
    """

    users: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    vocabulary: np.ndarray = field(default_factory=lambda: np.empty(0, object))
    pending_word_hashes: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    first_user_indices: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))


def build_post_table(posts: pd.DataFrame) -> pd.DataFrame:
    """Return the `table` of `HashedPosts`, under the index of `posts`."""
    table = posts[["user", "time"]].astype({"time": "datetime64[us]"})
    hashes = hash_posts(posts.drop(columns="user"))
    return table.assign(
        text_hash=hashes["text_hash"].to_numpy(), id_hash=hashes["id_hash"].to_numpy()
    )


def hash_users_and_times(posts: pd.DataFrame) -> np.ndarray:
    """Return a 32-bit hash of each post's user and time, which is all that closed periods keep."""
    user_codes, users = pd.factorize(posts["user"])
    keys = posts[["time"]].astype("datetime64[us]").assign(user=hash_strings(users)[user_codes])
    return pd.util.hash_pandas_object(keys, index=False).to_numpy().astype(np.uint32)


def isin_multiset(values: np.ndarray, known_values: np.ndarray) -> np.ndarray:
    """Return which `values` are in `known_values`, where each known value matches only once."""
    series = pd.Series(values)
    known_counts = series.map(pd.Series(known_values).value_counts())
    return (series.groupby(values).cumcount() < known_counts).to_numpy()


class Batch:
    """New posts, whose users and words are indexed after `index_maps`, in order of period.

    Args:
        period_indices: (n_posts,) period of each post.
        word_by_hash: the word for each hash in the posts' vocabulary.
        shared_words: admit a word to the vocabulary only in the period of its second user.

    Attributes:
        period_indices: the sorted indices of the batch's periods.
        rows: each period's post rows, by user and then by time.
        n_users, n_words: the totals at the end of each period.
        first_uses: for each period, the (2, n) first users and indices of the words it admitted.
        index_maps: the maps at the end of the batch.
    """

    def __init__(
        self,
        posts: HashedPosts,
        *,
        period_indices: np.ndarray,
        index_maps: IndexMaps,
        word_by_hash: pd.Series,
        shared_words: bool,
    ) -> None:
        self.posts = posts
        self._times = posts.table["time"].to_numpy()
        self.period_indices, period_positions = np.unique(period_indices, return_inverse=True)
        post_order, users = self._index_users(period_positions, index_maps.users)
        self.rows = np.split(post_order, np.cumsum(np.bincount(period_positions))[:-1])

        corpus = posts.corpus
        word_indices = pd.Index(hash_strings(index_maps.vocabulary)).get_indexer(corpus.vocabulary)
        pending_indices = pd.Index(index_maps.pending_word_hashes).get_indexer(corpus.vocabulary)
        if shared_words:
            first_users = np.append(index_maps.first_user_indices, -1)[pending_indices]
        else:  # a first user who differs from every author admits each word at its first use
            first_users = np.full(len(word_indices), NOT_ADMITTED)
        admissions = np.where(word_indices < 0, NOT_ADMITTED, -1)
        _find_admissions(
            corpus.tokens,
            corpus.offsets,
            post_order,
            self._authors,
            period_positions,
            first_users,
            admissions,
        )
        vocabulary = self._index_words(
            word_indices, admissions, word_by_hash, index_maps.vocabulary
        )
        self.first_uses = self._split_first_uses(first_users, admissions, shared_words)

        # The last period may be fitted again, so the words that it admitted remain pending.
        is_pending = admissions >= len(self.period_indices) - 1
        old_indices = np.arange(len(index_maps.pending_word_hashes))
        is_retained = ~np.isin(old_indices, pending_indices[~is_pending])
        is_added = is_pending & (pending_indices < 0) & shared_words
        self.index_maps = IndexMaps(
            users=users,
            vocabulary=vocabulary,
            pending_word_hashes=np.concatenate(
                [index_maps.pending_word_hashes[is_retained], corpus.vocabulary[is_added]]
            ),
            first_user_indices=np.concatenate(
                [index_maps.first_user_indices[is_retained], first_users[is_added]], dtype=np.int32
            ),
        )

    def _index_users(
        self, period_positions: np.ndarray, known_users: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Set `_authors` and `n_users`. Return the posts' canonical order, and all user ids."""
        table = self.posts.table
        id_codes, ids = pd.factorize(table["user"])
        id_ranks, sorted_ids = pd.factorize(ids.astype("str"), sort=True)  # 7 and "7" are one user
        post_ranks = id_ranks[id_codes]
        post_order = argsort_with_ties(self._times.view(np.int64), table["text_hash"].to_numpy())
        for labels in (post_ranks, period_positions):
            post_order = argsort_by_label(labels, tie_order=post_order)
        first_positions = np.full(len(sorted_ids), NOT_ADMITTED)
        np.minimum.at(first_positions, post_ranks, period_positions)
        user_indices = pd.Index(known_users, dtype="str").get_indexer(sorted_ids)
        new, self.n_users = self._assign_indices(user_indices, first_positions, len(known_users))
        self._authors = user_indices[post_ranks]
        new_ids = ids.to_numpy(object)[np.unique(id_ranks, return_index=True)[1][new]]
        return post_order, np.concatenate([known_users, new_ids])

    def _index_words(
        self,
        word_indices: np.ndarray,
        admissions: np.ndarray,
        word_by_hash: pd.Series,
        known_words: np.ndarray,
    ) -> np.ndarray:
        """Set `_word_indices` and `n_words`, and return the whole vocabulary."""
        admitted = np.flatnonzero(admissions < NOT_ADMITTED)
        words = word_by_hash.reindex(self.posts.corpus.vocabulary[admitted]).to_numpy(object)
        alphabetical_order = np.argsort(words, kind="stable")
        admitted = admitted[alphabetical_order]
        indices = word_indices[admitted]
        new, self.n_words = self._assign_indices(indices, admissions[admitted], len(known_words))
        self._word_indices = np.full(len(word_indices), NOT_ADMITTED, np.int32)
        self._word_indices[admitted] = indices
        return np.concatenate([known_words, words[alphabetical_order][new]])

    def _split_first_uses(
        self, first_users: np.ndarray, admissions: np.ndarray, shared_words: bool
    ) -> list[np.ndarray]:
        words = np.flatnonzero((admissions >= 0) & (admissions < NOT_ADMITTED) & shared_words)
        words = words[np.lexsort([self._word_indices[words], admissions[words]])]
        bounds = np.searchsorted(admissions[words], np.arange(1, len(self.period_indices)))
        return np.split(np.array([first_users[words], self._word_indices[words]]), bounds, axis=1)

    def _assign_indices(
        self, indices: np.ndarray, first_positions: np.ndarray, known_count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Replace each -1 in `indices` with a new index, in order of `first_positions`.

        Returns the replaced entries in that order, and the index count after each period.
        """
        new = np.flatnonzero(indices < 0)
        new = new[np.argsort(first_positions[new], kind="stable")]
        indices[new] = known_count + np.arange(len(new))
        new_counts = np.bincount(first_positions[new], minlength=len(self.period_indices))
        return new, known_count + new_counts.cumsum()

    def __iter__(self) -> Iterator[tuple[Corpus, np.ndarray, np.ndarray]]:
        """Yield each period's corpus, authors and times, in the order of `rows`."""
        token_map = np.full(len(self._word_indices), -1, np.int32)
        word_order = np.argsort(self._word_indices)
        bounds = self._word_indices[word_order].searchsorted(self.n_words)
        words_by_period = np.split(word_order, bounds)[:-1]
        for rows, n_words, new_words in zip(self.rows, self.n_words, words_by_period, strict=True):
            token_map[new_words] = self._word_indices[new_words]
            vocabulary = self.index_maps.vocabulary[:n_words]
            corpus = self.posts.corpus.remap_tokens(token_map, vocabulary, rows)
            yield corpus, self._authors[rows], self._times[rows]


@inplace_kernel
def _find_admissions(
    tokens: np.ndarray,
    offsets: np.ndarray,
    post_order: np.ndarray,
    authors: np.ndarray,
    period_positions: np.ndarray,
    first_users: np.ndarray,
    admissions: np.ndarray,
) -> None:
    """Fill in each word's first user, and the position of the period of its second user."""
    for post in post_order:
        for word in tokens[offsets[post] : offsets[post + 1]]:
            if first_users[word] < 0:
                first_users[word] = authors[post]
            elif admissions[word] == NOT_ADMITTED and first_users[word] != authors[post]:
                admissions[word] = period_positions[post]
