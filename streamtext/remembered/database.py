"""The SQLite file of remembered posts, and of labels that wait for theirs. Its calls block.

Rows go in and come out as one JSON value for each statement. Otherwise `sqlite3` would take the
GIL back for every row, and wait for the event loop each time.
"""

import contextlib
import json
import logging
import random
import shutil
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from streamtext.errors import SourceError
from streamtext.remembered.settings import Remember
from streamtext.stream.batch import GivenAnswer

log = logging.getLogger("streamtext")

SUFFIX = "remembered"
"""The folder is MODEL.remembered."""

# Ids are indexed by generation, so that a write touches few pages however large the file is.
_GENERATION_BITS = 15
_LONGEST_LISTED = 20_000  # characters
_SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
PRAGMA secure_delete = ON;
PRAGMA temp_store = MEMORY;
PRAGMA cache_size = -16000;
PRAGMA journal_size_limit = 8000000;
CREATE TABLE IF NOT EXISTS posts (
    number INTEGER PRIMARY KEY, generation INTEGER, id TEXT, time INTEGER, post TEXT);
CREATE INDEX IF NOT EXISTS posts_by_id ON posts (generation, id);
CREATE INDEX IF NOT EXISTS posts_by_time ON posts (time);
CREATE TABLE IF NOT EXISTS picks (id TEXT PRIMARY KEY, pick TEXT, time REAL) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS erased (id TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS labels (
    origin TEXT UNIQUE, id TEXT, message TEXT, arrived REAL, due REAL, reported INTEGER);
CREATE INDEX IF NOT EXISTS labels_by_due ON labels (due);
"""
_WITH_IDS = """
number IN (
    WITH RECURSIVE generations (n) AS (
        SELECT min(generation) FROM posts
        UNION ALL SELECT n + 1 FROM generations WHERE n < (SELECT max(generation) FROM posts))
    SELECT number FROM generations CROSS JOIN json_each(?) AS wanted CROSS JOIN posts
    ON generation = n AND posts.id = wanted.value)
"""


class StoreError(SourceError):
    """The file cannot be read or written, as when the disk is full."""


class Post(NamedTuple):
    """A remembered request.

    answer: None if another replica gave it, or the model had no label yet.
    pick: why a review has listed it, if one has: `random` or `unsure`.
    """

    id: str
    time: float
    document: Any
    answer: GivenAnswer | None
    pick: str | None


class WaitingLabel(NamedTuple):
    """A message of the label topic, as JSON, and whether it is a dead letter already."""

    origin: str
    id: str
    message: str
    arrived: float
    reported: bool = False


class Database:
    """Use it from one thread."""

    def __init__(self, folder: Path, settings: Remember) -> None:
        self.folder = folder
        self._settings = settings
        self._warned = False
        with self._failing("open"):
            # It holds users' text. SQLite gives its other files the mode of this one.
            folder.mkdir(0o700, exist_ok=True)
            (folder / "posts.sqlite").touch(0o600)
            self._connection = sqlite3.connect(folder / "posts.sqlite")
            self._run = self._connection.execute
            self._connection.executescript(_SCHEMA)

    def close(self) -> None:
        self._connection.close()

    def add(self, posts: bytes, moment: float, notes: Mapping[str, Any]) -> None:
        """`posts` is a JSON object: by id, [document] or [document, label, probability]."""
        with self._changing():
            self._make_room(2 * len(posts))
            last = self._value("SELECT max(number) FROM posts") or 0
            self._run(
                "INSERT INTO posts (generation, id, time, post) SELECT ?, key, ?, value "
                "FROM json_each(CAST(? AS TEXT)) WHERE key NOT IN (SELECT id FROM erased)",
                (last >> _GENERATION_BITS, int(1000 * moment), posts),
            )
            self._write_notes(notes)

    def _make_room(self, needed: int) -> None:
        """The oldest go. The file stops growing at half of a small disk, which snapshots need."""
        page, pages = self._value("PRAGMA page_size"), self._value("PRAGMA page_count")
        free = shutil.disk_usage(self.folder).free
        limit = min(self._settings.max_bytes, max(page * pages, (page * pages + free) // 2))
        while (over := page * (pages - self._value("PRAGMA freelist_count")) + needed - limit) > 0:
            if not self._warned:
                self._warned = True
                log.warning("%s is full, so the oldest texts go before their time", self.folder)
            oldest = "SELECT number FROM posts ORDER BY time LIMIT ?"
            count = min(1 + over // 1000, 10_000)
            if not self._run(f"DELETE FROM posts WHERE number IN ({oldest})", (count,)).rowcount:
                return

    def expire(self) -> bool:
        """Delete some of the posts that are past the window. Returns whether more are."""
        most = 20_000
        with self._changing():
            old = "SELECT number FROM posts WHERE time < ? LIMIT ?"
            gone = self._run(f"DELETE FROM posts WHERE number IN ({old})", (self._start(), most))
            self._run("DELETE FROM picks WHERE time < ?", (self._start() / 1000,))
        if 0 < gone.rowcount < most:
            self._empty_log()
        return gone.rowcount == most

    def _empty_log(self) -> None:
        """SQLite's log still has the texts that were deleted."""
        with self._failing("write"):
            self._run("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def _start(self) -> int:
        return int(1000 * (time.time() - self._settings.window_s))

    def find(self, keys: Iterable[str]) -> dict[str, Post]:
        """The latest post of each of these ids that has one."""
        return {post.id: post for post in self._posts(_WITH_IDS, json.dumps(list(keys)))}

    def sample(self, count: int, among: int) -> list[Post]:
        """Up to `count` posts, drawn at random from `among` the latest."""
        with self._failing("read"):
            first = self._value("SELECT min(number) FROM posts") or 0
            last = self._value("SELECT max(number) FROM posts") or 0
        numbers = range(max(first, last + 1 - among), last + 1)
        drawn = random.sample(numbers, min(count, len(numbers)))
        posts = self._posts(
            f"number IN (SELECT value FROM json_each(?)) AND length(post) < {_LONGEST_LISTED}",
            json.dumps(drawn),
        )
        random.shuffle(posts)
        return posts

    def latest(self, count: int) -> list[Post]:
        """The newest first."""
        newest = "SELECT number FROM posts ORDER BY time DESC, number DESC LIMIT ?"
        return self._posts(f"number IN ({newest}) AND length(post) < {_LONGEST_LISTED}", count)[
            ::-1
        ]

    def _posts(self, condition: str, value: object) -> list[Post]:
        rows = self._rows(
            "id, time, post, pick",
            "SELECT id, posts.time, post, pick FROM posts LEFT JOIN picks USING (id) "
            f"WHERE {condition} AND +posts.time >= ? ORDER BY posts.time, number",
            *(value, self._start()),
        )
        posts = []
        for key, moment, post, pick in rows:
            document, *answer = json.loads(post)
            document = tuple(document) if type(document) is list else document
            given = GivenAnswer(*answer) if answer and answer[0] is not None else None
            posts.append(Post(key, moment / 1000, document, given, pick))
        return posts

    def note_picks(self, picks: Mapping[str, str]) -> None:
        with self._changing():
            self._run(
                "INSERT OR REPLACE INTO picks SELECT key, value, ? FROM json_each(?)",
                (time.time(), json.dumps(picks, ensure_ascii=False)),
            )

    def erase(self, keys: Sequence[str]) -> list[Any]:
        """Delete these ids' posts and labels, and never store them again. Returns the documents."""
        wanted = json.dumps(keys)
        with self._changing():
            found = self._run(f"SELECT post FROM posts WHERE {_WITH_IDS}", (wanted,)).fetchall()
            self._run(f"DELETE FROM posts WHERE {_WITH_IDS}", (wanted,))
            self._run("DELETE FROM labels WHERE id IN (SELECT value FROM json_each(?))", (wanted,))
            self._run("INSERT OR IGNORE INTO erased SELECT value FROM json_each(?)", (wanted,))
        self._empty_log()
        return [json.loads(post)[0] for (post,) in found]

    def note(self, name: str) -> Any:
        """What was saved under that name with some posts or labels, or None."""
        with self._failing("read"):
            return json.loads(
                self._value("SELECT (SELECT value FROM notes WHERE name = ?)", name) or "null"
            )

    def _write_notes(self, notes: Mapping[str, Any]) -> None:
        for name, value in notes.items():
            self._run("INSERT OR REPLACE INTO notes VALUES (?, ?)", (name, json.dumps(value)))

    def add_labels(self, labels: Sequence[WaitingLabel], notes: Mapping[str, Any]) -> None:
        with self._changing():
            self._run(
                "INSERT OR REPLACE INTO labels SELECT json_extract(value, '$[0]'), "
                "json_extract(value, '$[1]'), json_extract(value, '$[2]'), "
                "json_extract(value, '$[3]'), 0, 0 FROM json_each(?)",
                (json.dumps(labels),),
            )
            self._write_notes(notes)

    def due_labels(self, most: int) -> list[WaitingLabel]:
        names = "origin, id, message, arrived, reported"
        query = f"SELECT {names} FROM labels WHERE due <= ? ORDER BY due LIMIT ?"
        return [WaitingLabel(*row) for row in self._rows(names, query, time.time(), most)]

    def settle_labels(self, done: Sequence[str], waiting: Sequence[str], told: list[str]) -> None:
        """By origin. The longer a label has waited, the less often it is due."""
        among = "WHERE origin IN (SELECT value FROM json_each(:origins))"
        with self._changing():
            for change, origins in (
                ("DELETE FROM labels", done),
                ("UPDATE labels SET due = :now + 0.5 + min((:now - arrived) / 8, 600)", waiting),
                ("UPDATE labels SET reported = 1", told),
            ):
                self._run(f"{change} {among}", {"origins": json.dumps(origins), "now": time.time()})

    def _value(self, query: str, *values: object) -> Any:
        return self._run(query, values).fetchone()[0]

    def _rows(self, names: str, query: str, *values: object) -> Any:
        with self._failing("read"):
            whole = f"SELECT json_group_array(json_array({names})) FROM ({query})"
            return json.loads(self._value(whole, *values))

    @contextlib.contextmanager
    def _changing(self) -> Iterator[None]:
        with self._failing("write"), self._connection:
            yield

    @contextlib.contextmanager
    def _failing(self, action: str) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            damaged = type(error) is sqlite3.DatabaseError
            hint = "; delete that folder to go on without its texts" if damaged else ""
            cause = getattr(error, "strerror", None) or error
            raise StoreError(f"cannot {action} {self.folder}: {cause}{hint}") from error
