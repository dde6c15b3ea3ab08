"""Erasing accounts from a stream, and from the models that were fitted on it."""

import copy
import re
from collections.abc import Collection
from functools import partial

import numpy as np
import pandas as pd

from streamlab.project.accounts import (
    ACCOUNT_COLUMNS,
    IDENTIFIER_COLUMN,
    MENTION,
    TOKEN,
    AccountRegistry,
    NameReplacer,
    find_aliases,
    is_dictionary_like,
    is_short_number,
    list_accounts,
    map_texts,
    normalize_name,
)
from streamlab.project.analysis import Analysis, compute_post_keys
from streamlab.project.fitting import fit_users, run_concurrently
from streamlab.project.naming import choose_automatic_names
from streamlab.project.settings import Settings
from streamlab.stream import Stream
from streamlab.stream.accounts import ACCOUNT_ID_COLUMN

PLACEHOLDER = "[…]"  # has no letters, so that it adds no word to a model
REMOVED_REASON = "posts of removed users"
_REPOST = r"^RT @([\w.@-]*\w)"
_USER_COLUMN = re.compile("user|author|account|sender|mention", re.IGNORECASE)


class Eraser:
    """Erases `users` from streams and texts.

    Args:
        users: the accounts whose posts and follows are deleted, spelled as in the stream.
        aliases: further names of theirs, which are only replaced in texts.
        known_accounts: all accounts, so that "@ann.lee" is not taken for a mention of "ann".
        post_keys: `compute_post_keys` of their posts, for streams that lack the user column.

    Attributes:
        ambiguous_names: the names that could be ordinary words. Without a prefix, they are
            replaced only in posts that reply to or mention the user.
    """

    def __init__(
        self,
        users: Collection[str],
        aliases: Collection[str],
        known_accounts: Collection[str],
        post_keys: Collection[int] = (),
    ) -> None:
        self.users = list(users)
        self._post_keys = np.array(list(post_keys), np.uint64)
        names = {*users, *aliases}
        self._normalized_names = set(map(normalize_name, names))
        self.ambiguous_names = {name for name in names if is_dictionary_like(name.lstrip("@"))}
        replacements = dict.fromkeys(names, PLACEHOLDER)
        self.replacer = NameReplacer(replacements, names - self.ambiguous_names, known_accounts)
        self._reply_replacer = NameReplacer(replacements, names, known_accounts)

    def erase_stream(self, stream: Stream) -> Stream:
        """Return `stream` without the users' posts and follows, and without their names."""
        follows = stream.follows
        is_linked = self._match_names(follows["follower"]) | self._match_names(follows["followee"])
        return copy.replace(
            stream,
            posts=self._erase_rows(stream.posts),
            left_out_rows=self._erase_rows(stream.left_out_rows),
            follows=follows[~is_linked].reset_index(drop=True),
            files=tuple(map(self.replacer.replace, stream.files)),
            notes=tuple(map(self.replacer.replace, stream.notes)),
        )

    def _match_names(self, values: pd.Series) -> pd.Series:
        return map_texts(values, normalize_name).isin(self._normalized_names)

    def _erase_rows(self, rows: pd.DataFrame) -> pd.DataFrame:
        links = rows.reindex(columns=[*ACCOUNT_COLUMNS, "mentioned"]).astype("str")
        is_deleted = links["user"].isin(self.users)
        if len(self._post_keys):
            is_deleted |= links["user"].isna() & np.isin(compute_post_keys(rows), self._post_keys)
        rows = rows[~is_deleted]
        links = links[~is_deleted]

        texts = rows["text"].astype("str")
        is_reply = self._match_names(links["reply_to"])
        if "mentioned" in rows:
            rows["mentioned"] = map_texts(links["mentioned"], self._drop_listed_names)
            is_reply |= rows["mentioned"].str.count(r"\S+") < links["mentioned"].str.count(r"\S+")
        texts = texts.mask(is_reply, map_texts(texts[is_reply], self._reply_replacer.replace))
        # The text of a repost is the erased user's own.
        is_repost = self._match_names(rows["text"].astype("str").str.extract(_REPOST, expand=False))
        is_repost |= self._match_names(links["repost_of"])
        rows["text"] = texts.mask(is_repost, f"RT @{PLACEHOLDER}")

        for name in rows.columns.difference(["time", "user", "id", "left_out"]):
            if name in ACCOUNT_COLUMNS or IDENTIFIER_COLUMN.search(name):
                is_match = self._match_names(rows[name])
                if not (name in ACCOUNT_COLUMNS or _USER_COLUMN.search(name)):
                    is_match &= ~rows[name].astype("str").map(is_short_number, "ignore").eq(True)
                rows[name] = rows[name].mask(is_match) if is_match.any() else rows[name]
            if rows[name].dtype == "str":
                rows[name] = map_texts(rows[name], self.replacer.replace)
        return rows

    def _drop_listed_names(self, text: str) -> str:
        names = text.split()
        return " ".join(
            name for name in names if normalize_name(name) not in self._normalized_names
        )

    def compute_hashes(self, registry: AccountRegistry) -> set[str]:
        """Return the hashes by which `erase_removed_accounts` recognizes these accounts."""
        user_keys = [f"user {user}" for user in self.users]
        name_keys = [f"name {name}" for name in self._normalized_names]
        return set(map(registry.hash_name, user_keys + name_keys))


def erase_removed_accounts(batch: Stream, registry: AccountRegistry) -> Stream:
    """Erase the accounts that were removed earlier from a newly read `batch`."""
    if not registry.removed_hashes:
        return batch
    removed_hashes = set(registry.removed_hashes)
    accounts = list_accounts(batch)
    user_by_name = find_aliases(batch) | {account: account for account in accounts}
    users = [
        user
        for name, user in user_by_name.items()
        if registry.hash_name(f"user {name}") in removed_hashes
    ]
    texts = " ".join(batch.posts["text"].tolist())
    candidates = {*user_by_name, *TOKEN.findall(texts)}
    candidates.update(MENTION.findall(texts))
    aliases = [
        name
        for name in candidates
        if registry.hash_name(f"name {normalize_name(name)}") in removed_hashes
    ]
    if ACCOUNT_ID_COLUMN in batch.posts:  # an account that has been renamed since
        is_removed = batch.posts[ACCOUNT_ID_COLUMN].isin(aliases)
        users += batch.posts["user"][is_removed].dropna().unique().tolist()
    erased = Eraser(users, aliases, accounts).erase_stream(batch)
    if erased.posts.empty:
        raise ValueError("All of these posts are by users who were removed from the project.")
    if removed_count := len(batch.posts) - len(erased.posts):
        erased = copy.replace(erased, left_out=erased.left_out | {REMOVED_REASON: removed_count})
    return erased


def find_edited_posts(posts: pd.DataFrame, erased_posts: pd.DataFrame) -> pd.Series:
    """Return the mask of `erased_posts` whose text differs from that in `posts`."""
    return erased_posts["text"] != posts["text"][erased_posts.index]


def erase_analysis(analysis: Analysis, stream: Stream, settings: Settings) -> Analysis:
    """Return `analysis` with models that derive from the erased `stream` alone.

    The remaining posts keep their events. The groups are fitted again.
    """
    assert analysis.events is not None
    assignments = analysis.assignments.loc[stream.posts.index]
    if analysis.users:
        settings = copy.replace(settings, period=analysis.users.period_)
    events, users = run_concurrently(
        partial(analysis.events.rebuild, stream, assignments["event"].to_numpy()),
        lambda: analysis.users and fit_users(stream, settings),
    )
    assignments["story"] = events.story_labels_.astype(int)

    # A name may quote an erased post, so only an untouched event or story keeps its name.
    is_edited = find_edited_posts(analysis.stream.posts, stream.posts)
    touched_posts = analysis.posts.drop(is_edited.index[~is_edited])
    names = analysis.automatic_names
    is_touched = (names["level"] == "event") & names["id"].isin(touched_posts["event"])
    is_touched |= (names["level"] == "story") & names["id"].isin(touched_posts["story"])
    return Analysis(
        stream=stream,
        users=users,
        events=events,
        assignments=assignments,
        automatic_names=choose_automatic_names(events, names[~is_touched]),
        new_post_count=int(analysis.posts["new"][stream.posts.index].sum()),
    )
