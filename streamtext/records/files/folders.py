"""A folder with a folder for each label, in which each file is one text."""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from streamtext.errors import BadRecord, SourceError
from streamtext.records import decoding
from streamtext.records.decoding import text_or_error
from streamtext.records.files import resemblance
from streamtext.records.files.byte_stream import BLOCK, ByteStream, as_utf8
from streamtext.records.files.identity import FOLDER_PREFIX, folder_files, unused
from streamtext.records.layout import MAX_RECORD, Layout
from streamtext.records.messages import Messages
from streamtext.storage.positions import Positions, Span

_LITTER = ("Thumbs.db", "desktop.ini", "__MACOSX")
_MOST = 1000


def _entries(folder: Path) -> list[Path]:
    return sorted(p for p in folder.iterdir() if p.name[0] != "." and p.name not in _LITTER)


def _files(root: Path, labelled: bool) -> list[Path]:
    """Spread out, so that every label keeps its share from start to end."""
    groups = [_entries(folder) for folder in _entries(root) if folder.is_dir()]
    if not groups:
        if labelled:
            raise SourceError(f"{root} has no folder for each label; to read its files, name them")
        groups = [_entries(root)]
    spread = [(at / len(group), path) for group in groups for at, path in enumerate(group)]
    for _, path in spread:
        if path.is_dir():
            raise SourceError(f"{path} is a folder; expected only {root}/LABEL/FILE")
    return [path for _, path in sorted(spread) if path.is_file()]


def _text(path: Path, layout: Layout) -> str | BadRecord:
    data = bytearray()
    with ByteStream(str(path), str(path)) as stream:
        for piece in as_utf8(stream.pieces(), layout, stream.name):
            data += piece
            if len(data) > MAX_RECORD:
                return decoding.too_large()
    return text_or_error(bytes(data))


class Folder:
    """Files come and go in any order, so a position lists the digest of each one learned."""

    def __init__(self, path: str, layout: Layout, positions: Positions | None, again: bool) -> None:
        self.root = Path(path)
        self.layout = layout
        self.positions = positions
        self.start = 0
        """How many files have been passed over as learned."""
        self.matches: list[str] = []
        """The sources that hold them."""
        self._known = {} if positions is None or again else folder_files(positions)

    def resembles(self, labelled: bool) -> str | None:
        """The name of a learned folder that had, under other names, many of the new texts here."""
        positions = self.positions
        if positions is None or not self._known:
            return None
        marks = [positions.mark(source) for source in set(self._known.values())]
        learned = {each: mark["name"] for mark in marks for each in mark.get("texts", "").split()}
        names = [
            learned.get(each)
            for _, span in Folder(str(self.root), self.layout, positions, False).read(labelled)
            if span is not None
            for each in span.mark["texts"].split()
        ]
        shared: list[str] = list(filter(None, names))
        return shared[0] if len(shared) > resemblance.SHARE * len(names) else None

    def read(self, labelled: bool) -> Iterator[tuple[Messages, Span | None]]:
        layout = self.layout
        found: list[tuple[Path, Any, str]] = []
        size = 0
        for path in _files(self.root, labelled):
            text, inner = _text(path, layout), path.relative_to(self.root)
            identity = f"{inner.as_posix()}\0{text}".encode(errors="surrogatepass")
            digest = hashlib.sha256(identity).hexdigest()[:16]
            if source := self._known.get(digest):
                self.start += 1
                self.matches += [] if source in self.matches else [source]
                continue
            value: Any = text
            if isinstance(text, str):
                value = {layout.id_field: inner.as_posix()}
                value |= layout.compose(text, inner.parent.name or None)
            found.append((path, value, digest))
            size += len(identity)
            if len(found) >= _MOST or size >= 8 * BLOCK:
                yield self._chunk(found)
                found, size = [], 0
        if found:
            yield self._chunk(found)

    def _chunk(self, found: list[tuple[Path, Any, str]]) -> tuple[Messages, Span | None]:
        paths, values, digests = zip(*found, strict=True)
        messages = Messages(list(values), list(map(str, paths)).__getitem__)
        if self.positions is None:
            return messages, None
        files = " ".join(digests)
        source = unused(
            FOLDER_PREFIX + hashlib.sha256(files.encode()).hexdigest()[:16], self.positions
        )
        texts = resemblance.hashes([v[self.layout.text_field] for v in values if type(v) is dict])
        mark = {"name": self.root.name, "files": files, "texts": resemblance.written(texts)}
        return messages, Span(source, 0, len(values), mark)
