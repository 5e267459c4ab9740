"""Removes examples and posts, by id, from every file that a stopped service has written.

The order lets an erasure that was cut short be run again: the dead letters go first, while the
texts to find them by are still known.
"""

import contextlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from streamtext.base.files import private, sync
from streamtext.errors import BadRecord, ConfigError, SnapshotError
from streamtext.models.identity import id_rule
from streamtext.models.model import Model
from streamtext.models.recipe import Recipe
from streamtext.remembered import Remember
from streamtext.remembered.database import SUFFIX, Database
from streamtext.service.journal_files import JournalFiles
from streamtext.snapshot import Positions, SnapshotFile, resume
from streamtext.stream.waiting import WaitingCorrections
from streamtext.text.documents import text_of

_EVER = Remember(10**9)


@dataclass
class Erased:
    """How much was found."""

    examples: int = 0
    posts: int = 0
    dead_letters: int = 0
    earlier_snapshots: int = 0


def erase(path: str, names: Sequence[Any], dead_letter_file: str | None = None) -> Erased:
    if not os.path.exists(path):
        raise SnapshotError(f"there is no model at {path}")
    keys = [id_rule.key_of(name) for name in names]
    with SnapshotFile(path) as file, contextlib.ExitStack() as held:
        model = resume(file, Recipe())
        journal = _learned_journal(file, model)
        database = None
        if file.sibling(SUFFIX).exists():
            database = Database(file.sibling(SUFFIX), _EVER)
            held.callback(database.close)
        examples = [each for each in map(model.example, keys) if each and each.document is not None]
        posts = list(database.find(keys).values()) if database else []
        texts = {text_of(each.document) for each in examples}
        texts |= {text_of(each.document) for each in posts}
        erased = Erased(len(examples), len(posts))
        letters = Path(dead_letter_file or f"{path}.dead-letters.jsonl")
        erased.dead_letters = _erase_letters(letters, keys, {t for t in texts if type(t) is str})
        WaitingCorrections(model).remove(
            lambda each: each.id in keys or text_of(each.text) in list(texts)
        )
        for key in keys:
            with contextlib.suppress(BadRecord):
                model.forget(key)
            if (left := model.example(key)) and left.document is not None:
                raise ConfigError(f"{path} cannot unlearn, so learn a new model without these ids")
        model.save_to(file)
        erased.earlier_snapshots = file.delete_others()
        if journal is not None:
            journal.clear()
        if database is not None:
            database.erase(keys)
    return erased


def _learned_journal(file: SnapshotFile, model: Model) -> JournalFiles | None:
    if not file.sibling("journal").exists():
        return None
    journal = JournalFiles(file.sibling("journal"))
    journal.recover()
    if (Positions.of(model).next(f"journal:{journal.identity}") or 0) != journal.end:
        raise ConfigError(
            f"{file.path} is behind its journal, as after a crash. Start `serve` and stop it, "
            "and then erase; nothing is changed"
        )
    return journal


def _erase_letters(path: Path, keys: Sequence[str], texts: set[str]) -> int:
    if not path.exists():
        return 0
    lines = path.read_bytes().splitlines(keepends=True)
    kept = [line for line in lines if not _mentions(line, keys, texts - {""})]
    if len(kept) < len(lines):
        draft = path.with_name(f"{path.name}.tmp")
        with open(draft, "wb", opener=private) as file:
            file.writelines(kept)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        sync(path.parent)  # or a power cut could bring the old file back
    return len(lines) - len(kept)


def _mentions(line: bytes, keys: Sequence[str], texts: set[str]) -> bool:
    """Whether a letter has one of the texts, or one of the ids in a field named like an id."""
    for name, value in _fields("", line.decode(errors="replace")):
        if str(value) in keys and name.lower().endswith(("id", "id_str", "uri", "key", "origin")):
            return True
        if type(value) is str and value in texts:
            return True
        # A record that is cut short or malformed cannot be taken apart.
        if name in ("", "record") and type(value) is str:
            spellings = [
                json.dumps(each, ensure_ascii=plain)
                for each in [*keys, *texts]
                for plain in (True, False)
            ]
            if any(spelling in value for spelling in spellings):
                return True
    return False


def _fields(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Every plain value with its field's name, also within strings that hold JSON."""
    if type(value) is str and value.lstrip().startswith(("{", "[")):
        with contextlib.suppress(ValueError, RecursionError):
            value = json.loads(value, strict=False)
    if type(value) is dict:
        for inner, item in value.items():
            yield from _fields(inner, item)
    elif type(value) is list:
        for item in value:
            yield from _fields(name, item)
    else:
        yield name, value
