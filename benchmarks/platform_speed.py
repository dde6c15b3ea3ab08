"""`read_stream` on made-up files in the shapes of the collection tools, with replies as links."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
from reading_speed import TWITTER_TIME, make_tweets

type Record = dict[str, Any]


def make_zeeschuimer_x(post: Any) -> Record:
    legacy = {"created_at": post.created_at.strftime(TWITTER_TIME), "full_text": post.text}
    legacy |= {"user_id_str": post.user[5:], "in_reply_to_user_id_str": post.parent_user[5:]}
    core = {"user_results": {"result": {"core": {"screen_name": post.user}}}}
    return _wrap_zeeschuimer(post, {"rest_id": post.id, "core": core, "legacy": legacy})


def make_zeeschuimer_tiktok(post: Any) -> Record:
    comment = {"cid": post.id, "aweme_id": "1", "reply_id": post.parent_id, "text": post.text}
    comment |= {"create_time": post.epoch, "user": {"uid": post.user[5:], "unique_id": post.user}}
    return _wrap_zeeschuimer(post, comment)


def make_zeeschuimer_instagram(post: Any) -> Record:
    item = {"code": post.id, "taken_at": post.epoch, "caption": {"text": post.text}}
    return _wrap_zeeschuimer(post, item | {"user": {"pk": post.user[5:], "username": post.user}})


def _wrap_zeeschuimer(post: Any, item: Record) -> Record:
    return {"nav_index": "1:1", "item_id": post.id, "timestamp_collected": 0, "data": item}


def make_jetstream(post: Any) -> Record:
    parent = {"uri": f"at://did:plc:{post.parent_user}/app.bsky.feed.post/{post.parent_id}"}
    record = {"text": post.text, "createdAt": post.iso_time, "reply": {"parent": parent}}
    commit = {"operation": "create", "collection": "app.bsky.feed.post", "rkey": post.id}
    return {"did": f"did:plc:{post.user}", "kind": "commit", "commit": commit | {"record": record}}


def make_reddit(post: Any) -> Record:
    comment = {"id": post.id, "author": post.user, "body": post.text, "created_utc": post.epoch}
    return comment | {"subreddit": "news", "parent_id": f"t1_{post.parent_id}"}


def make_discord(post: Any) -> Record:
    message = {"id": post.id, "type": "Reply", "timestamp": post.iso_time, "content": post.text}
    author = {"id": post.user[5:], "name": post.user, "nickname": post.user, "discriminator": "0"}
    return message | {"author": author, "reference": {"messageId": post.parent_id}}


def make_4cat(post: Any) -> Record:
    row = {"id": post.id, "thread_id": 1, "timestamp": post.iso_time, "unix_timestamp": post.epoch}
    return row | {"body": post.text, "author": post.user, "replied_author": post.parent_user}


def make_youtube(post: Any) -> Record:
    row = {"id": post.id, "publishedAt": post.iso_time, "authorName": post.user, "text": post.text}
    return row | {"authorChannelId": f"UC{post.user[5:]}", "isReplyTo": post.parent_id}


def write_lines(records: list[Record], directory: Path) -> None:
    (directory / "posts.ndjson").write_text("\n".join(map(json.dumps, records)))


def write_csv(records: list[Record], directory: Path) -> None:
    pd.DataFrame(records).to_csv(directory / "posts.csv", index=False)


def write_discord_export(records: list[Record], directory: Path) -> None:
    channel = {"id": "1", "type": "GuildTextChat", "name": "news"}
    export = {"guild": {"id": "1", "name": "News"}, "channel": channel, "messages": records}
    (directory / "posts.json").write_text(json.dumps(export))


PLATFORMS: dict[str, tuple[Callable[[Any], Record], Callable[[list[Record], Path], None]]] = {
    "Zeeschuimer X": (make_zeeschuimer_x, write_lines),
    "Zeeschuimer TikTok": (make_zeeschuimer_tiktok, write_lines),
    "Zeeschuimer Instagram": (make_zeeschuimer_instagram, write_lines),
    "Jetstream": (make_jetstream, write_lines),
    "Reddit": (make_reddit, write_lines),
    "Discord": (make_discord, write_discord_export),
    "4CAT": (make_4cat, write_csv),
    "YouTube Data Tools": (make_youtube, write_csv),
}


def write_platform_files(post_count: int, directory: str) -> None:
    """Write the same posts in each platform's shape, to a subdirectory named after it."""
    posts = make_tweets(post_count)
    posts["epoch"] = posts["created_at"].dt.as_unit("s").astype("int64")
    posts["iso_time"] = posts["created_at"].dt.strftime("%Y-%m-%dT%H:%M:%SZ")
    posts[["parent_id", "parent_user"]] = posts[["id", "user"]].shift().bfill()
    rows = list(posts.itertuples())
    for name, (make_record, write_records) in PLATFORMS.items():
        Path(directory, name).mkdir()
        write_records(list(map(make_record, rows)), Path(directory, name))
