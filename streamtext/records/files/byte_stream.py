"""A file or pipe as UTF-8 blocks of whole lines, whatever its compression and encoding."""

import codecs
import io
import os
import re
import stat
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from itertools import chain
from typing import IO, Any

from streamtext.errors import SourceError
from streamtext.records.layout import MAX_RECORD, Layout

BLOCK = 1 << 17
_MAX_BLANK = 4 << 20
_ZSTD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_COMPRESSIONS = {
    rb"\x1f\x8b": "gzip",
    rb"BZh[1-9](1AY&SY|\x17rE8P)": "bz2",
    rb"\xfd7zXZ\0": "lzma",
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _ZSTD,
}
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")

codecs.register_error("streamtext", lambda error: ("\udcff", error.end))


class ByteStream(ExitStack):
    """One reading of a path, or of standard input for "-"."""

    def __init__(self, path: str, name: str) -> None:
        super().__init__()
        self.name = name
        source = sys.stdin.fileno() if path == "-" else path
        try:
            self.raw = self.enter_context(open(source, "rb", closefd=path != "-"))  # noqa: SIM115
        except OSError as error:
            raise SourceError(f"cannot read {name}: {error.strerror}") from None
        self.compressed = False
        self.regular = stat.S_ISREG(os.fstat(self.raw.fileno()).st_mode)

    def tell(self) -> int:
        """How many of a file's stored bytes have been read."""
        return self.raw.tell() if self.regular else 0

    def pieces(self) -> Iterator[bytes]:
        """The uncompressed bytes. From a pipe they come as soon as they are there."""
        file: Any = self.raw
        faults: tuple[type[Exception], ...] = (OSError, EOFError, zlib.error)
        for magic, module in _COMPRESSIONS.items():
            if re.match(magic, self.raw.peek(10)):
                self.compressed, library = True, import_module(module)
                file = self.enter_context(library.open(self.raw))
                faults += tuple(getattr(library, n, OSError) for n in ("LZMAError", "ZstdError"))
        read = file.read if self.regular else file.read1
        try:
            while piece := read(BLOCK):
                yield piece
        except faults as error:
            raise SourceError(f"{self.name} is damaged or cut short: {error}") from None

    def seekable(self, pieces: Iterator[bytes]) -> IO[bytes]:
        """For a format that is read from its end: the file, or a copy of all its `pieces`."""
        if self.regular and not self.compressed:
            return self.raw
        import tempfile

        copy = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        copy.writelines(pieces)
        return copy


def as_utf8(pieces: Iterator[bytes], layout: Layout, name: str) -> Iterator[bytes]:
    """UTF-8 without a byte-order mark, whose lines end in a line feed.

    A lone carriage return is a line's end if the first line ends so, and otherwise a space.
    """
    if not layout.is_utf8:
        pieces = _transcoded(pieces, layout.encoding, name)
    first = next(pieces, b"").removeprefix(codecs.BOM_UTF8)
    lone = held = b""
    for piece in chain([first], pieces):
        piece, held = held + piece, b""
        if piece.endswith(b"\r"):  # a line feed may follow
            piece, held = piece[:-1], b"\r"
        if not lone and (b"\n" in piece or b"\r" in piece):
            first_line, feed, _ = piece.partition(b"\n")
            lone = b" " if feed and b"\r" not in first_line.rstrip(b"\r") else b"\n"
        if b"\r" in piece:
            piece = piece.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", lone)
        if piece:
            yield piece
    if held:
        yield b"\n"


def _transcoded(pieces: Iterator[bytes], encoding: str, name: str) -> Iterator[bytes]:
    """What does not decode becomes a byte that is not UTF-8, so its record is set aside."""
    decoder = codecs.getincrementaldecoder(encoding)("streamtext")
    for piece in chain(pieces, [b""]):
        try:
            converted = decoder.decode(piece, final=not piece).encode(errors="surrogateescape")
        except UnicodeError:
            raise SourceError(f"{name} is not {encoding}; check --encoding") from None
        if converted:
            yield converted


def whole_lines(pieces: Iterator[bytes]) -> Iterator[bytes | None]:
    """Blocks that end with a line, and None in place of each line that is too long."""
    held: list[bytes] = []
    size = 0
    for piece in pieces:
        first = piece.find(b"\n")
        before, size = size, size + (len(piece) if first < 0 else first)
        if before <= MAX_RECORD < size:
            held.clear()
            yield None
        if first < 0:
            held += [piece] * (size <= MAX_RECORD)
            continue
        end = piece.rfind(b"\n") + 1
        start = first + 1 if size > MAX_RECORD else 0
        if block := b"".join([*held, memoryview(piece)[start:end]]):
            yield block
        held, size = [piece[end:]], len(piece) - end
    if block := b"".join(held):
        yield block


def without_endless_blanks(pieces: Iterator[bytes], name: str) -> Iterator[bytes]:
    """For the readers that would take minutes over a gigabyte of nothing."""
    blank = 0
    for piece in pieces:
        blank = blank + len(piece) if piece.isspace() else 0
        if blank > _MAX_BLANK:
            raise SourceError(f"{name} has over {_MAX_BLANK >> 20} MiB of blank space in a row")
        yield piece


def split_lines(block: bytes) -> list[bytes]:
    """Each line with its line feed. This is faster than `bytes.split`."""
    return io.BytesIO(block).readlines()
