"""`read_stream` on a million made-up tweets, beside pandas reading the same columns.

pandas is asked only to load ids, users and texts and to parse the times. `read_stream` also checks
them, finds repeats, undoes escapes, restores truncated retweets and keeps the other columns.
"""

import json
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from streamlab import read_stream

POST_COUNT = 1_000_000
USER_COUNT = 50_000
WORD_COUNT = 20_000
REPEAT_COUNT = 3
TWITTER_TIME = "%a %b %d %H:%M:%S %z %Y"
COLUMNS = ["id", "user", "created_at", "text"]


def make_tweets(post_count: int) -> pd.DataFrame:
    """Return posts of 18 words, some with commas, quotes, line breaks, escapes and emoji."""
    rng = np.random.default_rng(0)
    letters = list("etaoinshrdlucmfwypvbgk")
    words = ["".join(rng.choice(letters, rng.integers(2, 10))) for _ in range(WORD_COUNT)]
    special_tokens = ["so,"] * 400 + ['"well"', "&amp;", "\n", "café", "🙂", "@someone"] * 100
    vocabulary = np.array(words + special_tokens, object)
    seconds = np.sort(rng.integers(365 * 86_400, size=post_count))
    return pd.DataFrame(
        {
            "id": (10**18 + np.cumsum(rng.integers(1, 10**9, size=post_count))).astype(str),
            "user": [f"user_{number}" for number in rng.integers(USER_COUNT, size=post_count)],
            "created_at": pd.Timestamp("2024-01-01", tz="UTC") + pd.to_timedelta(seconds, "s"),
            "text": list(map(" ".join, rng.choice(vocabulary, (post_count, 18)))),
        }
    )


def write_api_lines(posts: pd.DataFrame, path: Path) -> None:
    """Write a trimmed form of Twitter's API v1.1, in which every fourth post is a retweet."""
    posts = posts.assign(created_at=posts["created_at"].dt.strftime(TWITTER_TIME))
    earlier: dict[str, Any] = {}
    with path.open("w") as file:
        for index, post in enumerate(posts.itertuples(index=False)):
            tweet = {
                "created_at": post.created_at,
                "id": int(post.id),
                "id_str": post.id,
                "full_text": post.text,
            }
            tweet["user"] = {
                "id_str": post.user[5:],
                "screen_name": post.user,
                "followers_count": 10,
            }
            tweet["entities"] = {"hashtags": [], "urls": [], "user_mentions": []}
            tweet |= {"retweet_count": index % 7, "lang": "en"}
            if index % 4 == 3:
                truncated = f"RT @{earlier['user']['screen_name']}: {earlier['full_text'][:60]}…"
                tweet |= {"full_text": truncated, "retweeted_status": earlier}
            print(json.dumps(tweet), file=file)
            earlier = tweet


def read_csv_with_pandas(path: Path) -> pd.DataFrame:
    posts = pd.read_csv(path, usecols=COLUMNS, dtype="str", keep_default_na=False)
    return posts.assign(time=pd.to_datetime(posts["created_at"], format="ISO8601"))


def read_lines_with_pandas(path: Path) -> pd.DataFrame:
    posts = pd.read_json(path, lines=True, dtype=False)[COLUMNS]
    return posts.assign(time=pd.to_datetime(posts["created_at"], format="ISO8601"))


def read_api_lines_with_pandas(path: Path) -> pd.DataFrame:
    def select_columns(chunk: pd.DataFrame) -> pd.DataFrame:
        time = pd.to_datetime(chunk["created_at"], format=TWITTER_TIME)
        return chunk[["id_str", "full_text"]].assign(
            user=chunk["user"].str["screen_name"], time=time
        )

    options = {"lines": True, "dtype": False, "chunksize": 20_000}
    return pd.concat(map(select_columns, pd.read_json(path, **options)))


def time_reading(read: Callable[[Path], pd.DataFrame], path: Path) -> tuple[float, int]:
    """Return the shortest of `REPEAT_COUNT` times, in seconds, and the number of posts read."""
    seconds = []
    for _ in range(REPEAT_COUNT):
        start = perf_counter()
        count = len(read(path))
        seconds.append(perf_counter() - start)
    return min(seconds), count


def measure_rows(quick: bool, post_count: int = POST_COUNT) -> Iterator[dict[str, Any]]:
    """Yield one row for each file, as run.py prints them."""
    posts = make_tweets(2_000 if quick else post_count)
    with tempfile.TemporaryDirectory() as directory:
        csv_path = Path(directory, "a.csv")
        lines_path = Path(directory, "a.jsonl")
        api_path = Path(directory, "api.jsonl")
        posts.to_csv(csv_path, index=False)
        posts.to_json(lines_path, orient="records", lines=True, date_format="iso")
        write_api_lines(posts, api_path)
        for work, path, peer in (
            ("read CSV", csv_path, read_csv_with_pandas),
            ("read flat JSON Lines", lines_path, read_lines_with_pandas),
            ("read Twitter API JSON Lines", api_path, read_api_lines_with_pandas),
        ):
            our_seconds, our_count = time_reading(lambda path: read_stream(path).posts, path)
            peer_seconds, peer_count = time_reading(peer, path)
            yield {
                "work": work,
                "size": f"{len(posts):,} posts, {path.stat().st_size / 1e6:.0f} MB",
                "k": "",
                "peer": "pandas",
                "ours_seconds": our_seconds,
                "peer_seconds": peer_seconds,
                "quality": "posts read",
                "ours_quality": our_count,
                "peer_quality": peer_count,
            }


if __name__ == "__main__":
    print(pd.DataFrame(measure_rows(False, *map(int, sys.argv[1:]))).to_string())
