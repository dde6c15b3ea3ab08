"""The rule for when two rows are the same post, shared by the reader, estimators and project."""

import numpy as np
import pandas as pd
import pyarrow as pa

_HASHED_COLUMNS = ("id", "user", "text")
_CHUNK_SIZE = 100_000  # strings held as Python objects at a time
_SECONDS_PER_DAY = 86_400


def hash_strings(values: pd.Series | np.ndarray | list) -> np.ndarray:
    """Return a 64-bit hash of each value as text, the same on every machine.

    A missing value has the hash of "". Saved models hold these hashes, so they must not change.
    """
    strings = pd.Series(values, dtype="str").fillna("")
    hashes = np.empty(len(strings), np.uint64)
    for start in range(0, len(strings), _CHUNK_SIZE):
        # pandas hashes UTF-8 bytes, which Arrow holds already.
        utf8 = pa.array(strings.iloc[start : start + _CHUNK_SIZE]).cast(pa.large_binary())
        chunk = utf8.to_numpy(zero_copy_only=False)
        hashes[start : start + _CHUNK_SIZE] = pd.util.hash_array(chunk, categorize=False)
    return hashes


def hash_posts(posts: pd.DataFrame) -> pd.DataFrame:
    """Return what `find_duplicate_posts` needs of each post, with no readable text.

    The columns are `time`, `id_hash`, `user_hash` and `text_hash`, under a new RangeIndex.
    `id_hash` is 0 for a post with no id.
    """
    hashes = {f"{name}_hash": _hash_column(posts, name) for name in _HASHED_COLUMNS}
    return pd.DataFrame({"time": posts["time"].to_numpy("datetime64[us]"), **hashes})


def find_duplicate_posts(
    posts: pd.DataFrame,
    earlier: pd.DataFrame | None = None,
    *,
    batch_indices: np.ndarray | None = None,
) -> np.ndarray:
    """Return the mask, of shape (len(posts),), of the posts that an earlier batch already holds.

    Two rows of different batches are the same post in either of two cases:

    - User, second and text agree, whatever the ids, since files may each number their rows
      from 1. Each earlier row matches one row of a batch: a text posted twice is two posts.
    - The id and two of user, second and text agree, since a post can be edited and a user renamed.
      A missing user is no agreement. Neither is a bare date or an empty text beside the user.

    Args:
        posts: has `time`, and any of `id`, `user` and `text`. Each of those three may be replaced
            by its column of `hash_posts`. Ids compare as text, so 7 equals "7".
        earlier: posts, in either form, that precede all of `posts`.
        batch_indices: shape (len(posts),), the non-negative batch of each post, such as the index
            of its file. By default `posts` is one batch.
    """
    earlier = posts.iloc[:0] if earlier is None else earlier
    batch_indices = np.zeros(len(posts), int) if batch_indices is None else batch_indices
    tables = (earlier, posts)
    batches = np.concatenate([np.full(len(earlier), -1), batch_indices])
    ids = np.concatenate([_hash_column(table, "id") for table in tables])
    seconds = np.concatenate([table["time"].to_numpy("datetime64[s]") for table in tables])
    seconds = seconds.view(np.int64)

    # Texts are hashed only for rows that share a second or an id with another batch.
    is_candidate = _spans_batches(seconds, batches) | (_spans_batches(ids, batches) & (ids != 0))
    keys = pd.DataFrame({"id": ids, "second": seconds, "batch": batches})[is_candidate]
    candidates = [earlier[is_candidate[: len(earlier)]], posts[is_candidate[len(earlier) :]]]
    for name in ("user", "text"):
        keys[name] = np.concatenate([_hash_column(table, name) for table in candidates])

    is_duplicate = np.zeros(len(batches), bool)
    is_duplicate[is_candidate] = _match_keys(keys)
    return is_duplicate[len(earlier) :]


def _hash_column(posts: pd.DataFrame, name: str) -> np.ndarray:
    if name not in posts and f"{name}_hash" in posts:
        return posts[f"{name}_hash"].to_numpy(np.uint64)
    if name not in posts:
        return np.full(len(posts), 0 if name == "id" else hash_strings([""])[0], np.uint64)
    hashes = hash_strings(posts[name])
    return hashes * posts[name].notna().to_numpy() if name == "id" else hashes


def _spans_batches(values: np.ndarray, batches: np.ndarray) -> np.ndarray:
    """Return the mask of the values that occur in more than one batch."""
    grouped = pd.Series(batches).groupby(values, sort=False)
    return (grouped.transform("min") < grouped.transform("max")).to_numpy()


def _match_keys(keys: pd.DataFrame) -> pd.Series:
    """Apply the rule of `find_duplicate_posts` to columns id, user, second, text and batch."""

    def occurs_earlier(*columns: str) -> pd.Series:
        return keys["batch"] > keys.groupby(list(columns), sort=False)["batch"].transform("min")

    empty_hash = hash_strings([""])[0]
    has_user = keys["user"] != empty_hash
    has_text = keys["text"] != empty_hash
    has_clock = keys["second"] % _SECONDS_PER_DAY != 0
    matches_id = (keys["id"] != 0) & (
        occurs_earlier("id", "second", "text")
        | (occurs_earlier("id", "user", "text") & has_user & has_text)
        | (occurs_earlier("id", "user", "second") & has_user & has_clock)
    )
    # Rows that match by id take the first occurrences, so that no earlier row matches twice.
    content = ["user", "second", "text"]
    ordered = pd.concat([keys[matches_id], keys[~matches_id]])
    keys = keys.assign(occurrence=ordered.groupby([*content, "batch"], sort=False).cumcount())
    return matches_id | occurs_earlier(*content, "occurrence")
