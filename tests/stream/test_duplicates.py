import numpy as np
import pandas as pd
import pytest

from streamlab.stream import find_duplicate_posts, hash_posts, hash_strings

NOON = "2024-05-01 12:00:05"
LATER = "2024-05-09 08:00:00"
DATE = "2024-05-01"


def make_posts(*rows):
    posts = pd.DataFrame(rows, columns=["id", "user", "time", "text"], dtype=object)
    return posts.assign(time=pd.to_datetime(posts["time"], format="ISO8601"))


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ((1, "ivy", NOON, "bees"), (9, "ivy", NOON, "bees"), True),
        ((1, "ivy", NOON, "bees"), (None, "ivy", f"{NOON}.250", "bees"), True),
        ((1, "ivy", NOON, "bees"), ("1", "ivy", NOON, "edited"), True),
        ((1, "ivy", NOON, "bees"), (1, "renamed", NOON, "bees"), True),
        ((1, "ivy", NOON, "bees"), (1, "ivy", LATER, "bees"), True),
        ((1, "ivy", NOON, "bees"), (1, "ivy", LATER, "wasps"), False),
        ((1, "ivy", NOON, "bees"), (2, "max", NOON, "bees"), False),
        ((None, "ivy", NOON, "bees"), (None, "ivy", NOON, "wasps"), False),
        ((1, "ivy", DATE, "bees"), (1, "ivy", DATE, "wasps"), False),
        ((1, "ivy", NOON, ""), (1, "ivy", LATER, ""), False),
        ((1, None, NOON, "yes"), (1, None, LATER, "yes"), False),
        ((1, None, NOON, "yes"), (1, None, NOON, "no"), False),
    ],
)
def test_rule_is_the_same_for_text_and_hashes(earlier, later, expected):
    earlier_posts = make_posts(earlier)
    later_posts = make_posts(later)
    assert find_duplicate_posts(later_posts, earlier_posts).tolist() == [expected]
    assert find_duplicate_posts(later_posts, hash_posts(earlier_posts)).tolist() == [expected]
    assert find_duplicate_posts(hash_posts(later_posts), earlier_posts).tolist() == [expected]


def test_earlier_row_matches_only_the_row_with_its_id():
    earlier = make_posts((1, "ivy", NOON, "bees"))
    later = make_posts((2, "ivy", NOON, "bees"), (1, "ivy", NOON, "bees"))
    assert find_duplicate_posts(later, earlier).tolist() == [False, True]


def test_empty_tables_and_missing_columns():
    posts = make_posts((1, "ivy", NOON, "bees"))[["time", "text"]]
    assert find_duplicate_posts(posts, hash_posts(posts)).tolist() == [True]
    assert find_duplicate_posts(posts, hash_posts(posts[:0])).tolist() == [False]
    assert find_duplicate_posts(posts[:0], posts).tolist() == []
    assert find_duplicate_posts(posts[:0]).tolist() == []


@pytest.mark.parametrize("seed", range(3))
def test_overlapping_renumbered_batches_give_each_post_once(seed):
    rng = np.random.default_rng(seed)
    seconds = np.sort(rng.integers(1, 2000, 900))
    posts = pd.DataFrame({"time": pd.to_datetime(seconds, unit="s")})
    posts["user"] = rng.integers(50, size=900)
    posts["text"] = rng.integers(10_000, size=900).astype(str)
    batches = [posts[start : start + 450].assign(id=range(450)) for start in (0, 300, 450)]
    combined = pd.concat(batches)
    is_duplicate = find_duplicate_posts(combined, batch_indices=np.repeat([0, 1, 2], 450))
    assert combined.index[~is_duplicate].tolist() == list(range(900))


def test_hashes_are_those_of_saved_models():
    assert hash_strings(["bees"]).tolist() == [13924876207044260238]
    texts = np.array(["", "café 🐝", "a\0b", "蜂"], object)
    assert np.array_equal(hash_strings(texts), pd.util.hash_array(texts, categorize=False))
