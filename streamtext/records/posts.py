"""Finds the post in an event of X, Bluesky or Mastodon.

Each finder gives the post's `id` and whole `text`; None for an event that has no post; and nothing
more (an empty dict) for a record that is not that service's, which is then read as it is.
"""

from collections.abc import Callable
from typing import Any

from streamtext.records import decoding

Post = dict[str, Any] | None

_BLUESKY_POST = "app.bsky.feed.post"
_MASTODON_POSTS = ("update", "status.update")


def is_keep_alive(value: bytes) -> bool:
    """X sends blank lines, and Mastodon comments such as `:thump`."""
    return not value or value.startswith(b":") or value.isspace()


def _object(value: Any) -> dict[str, Any]:
    return value if type(value) is dict else {}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if type(item) is dict] if type(value) is list else []


def _x(event: dict[str, Any]) -> Post:
    """An event of the API v2's streams, or a post alone. X spells its fields in two ways."""
    post = _object(event.get("data")) or event
    if post.get("text") is None:
        return None if event.get("errors") else {}
    shown = post
    for reference in _objects(post.get("referenced_tweets") or post.get("referenced_posts")):
        if reference.get("type") in ("retweeted", "reposted"):
            # A repost's own text is cut short.
            includes = _object(event.get("includes"))
            for included in _objects(includes.get("tweets") or includes.get("posts")):
                if included.get("id") == reference.get("id") and included.get("text"):
                    shown = included
    note = _object(shown.get("note_tweet") or shown.get("note_post"))
    return {"id": post.get("id"), "text": note.get("text") or shown["text"]}


def _bluesky(event: dict[str, Any]) -> Post:
    """A Jetstream event: in a `payload`, or in the older form with a `commit`."""
    inner = _object(event.get("payload")) or event
    if "did" not in inner:
        return None if event.get("$type") in ("message", "error") else {}
    commit = _object(inner.get("commit")) or inner
    text = _object(commit.get("record")).get("text")
    if text is None or commit.get("collection", _BLUESKY_POST) != _BLUESKY_POST:
        return {} if "text" in event else None
    # A record's key is unique only within one account.
    return {"id": f"at://{inner['did']}/{_BLUESKY_POST}/{commit.get('rkey')}", "text": text}


def _mastodon(event: dict[str, Any]) -> Post:
    """A WebSocket event, whose payload is JSON in a string, or a status alone."""
    status = event
    if type(event.get("event")) is str:
        if event["event"] not in _MASTODON_POSTS:
            return None
        payload = event.get("payload")
        if type(payload) is str:
            payload = decoding.decode(payload.encode(errors="replace"))
        status = _object(payload)
    shown = _object(status.get("reblog")) or status
    text, warning = shown.get("content"), shown.get("spoiler_text")
    if text is None:
        return {}
    if warning and type(warning) is type(text) is str:
        text = f"{warning}\n{text}"
    return {"id": status.get("id"), "text": text}


FINDERS: dict[str, Callable[[dict[str, Any]], Post]] = {
    "x": _x,
    "bluesky": _bluesky,
    "mastodon": _mastodon,
}
