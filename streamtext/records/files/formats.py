"""Tells a file's format, and hands it to that format's reader."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from streamtext.errors import SourceError
from streamtext.records.files import columnar, delimited, json_array, lines
from streamtext.records.files.byte_stream import (
    BLOCK,
    COMPRESSED_SUFFIXES,
    ByteStream,
    as_utf8,
    without_endless_blanks,
)
from streamtext.records.files.tables import TableReader
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages

_SUFFIXES = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl", ".ndjson": "jsonl"}
_SUFFIXES |= {".json": "jsonl"}  # unless the content is an array
_FOREIGN = {
    b"Obj\x01": "an Avro file; convert it to JSON Lines",
    b"SQLite format 3\0": "an SQLite database; export a table as CSV",
    b"\xd0\xcf\x11\xe0": "an old or encrypted Excel workbook; save it as xlsx or CSV",
    b"%PDF-": "a PDF file",
}
_FOREIGN_TEXT = {
    rb"(?i)(%[^\n]*\n\s*)*@relation\s[^\n]*\n\s*(%[^\n]*\n\s*)*@attribute\s": (
        "Weka's ARFF; save it as CSV"
    ),
    rb"window\.YTD\.": (
        "JavaScript from a Twitter archive; delete what stands before its first [, "
        "and read it with --text-field tweet.full_text"
    ),
    rb"```\w*\n\s*(\[|\{\s*\n)": "JSON in a Markdown code fence; delete the ``` lines around it",
    rb"<\?xml\s": "XML; convert it to JSON Lines or CSV",
    rb"(?i)<!doctype html": "a web page; if it was downloaded, fetch the raw file instead",
    rb"version https://git-lfs\.": "only a Git LFS pointer; fetch the file with git lfs pull",
}
_FASTTEXT_LINE = re.compile(rb"__label__[^\s,;]+\s")
_ARRAY = re.compile(rb'\[\s*(?:[{\]]|"[^\n]*",|$)')
_SPREAD_OBJECT = re.compile(rb'\{ *\n|\{"[^\n]*[,{\[] *\n\s*"')
_OBJECT_LINE = re.compile(rb'[ \t]*\{ ?["}]')


def read(
    stream: ByteStream, layout: Layout, columns: Sequence[str], labelled: bool
) -> Iterator[Messages]:
    name = stream.name
    pieces = stream.pieces()
    first = next(pieces, b"")
    pieces = chain([first] if first else [], pieces)
    if layout.format == "xlsx" or first.startswith(b"PK\x03\x04"):
        from streamtext.records.files import workbooks

        return workbooks.read(pieces, TableReader(name, layout, columns, labelled))
    if layout.format in ("parquet", "arrow") or first.startswith(columnar.MAGIC):
        table = TableReader(name, replace(layout, header=True), columns, labelled)
        return columnar.read(stream.seekable(pieces), table, columns)
    _require_text(first, name, layout)
    pieces = as_utf8(pieces, layout, name)
    start = b""
    while b"\n" not in start.lstrip() and len(start) < BLOCK and (piece := next(pieces, b"")):
        start += piece
    if not start:
        return iter(())
    pieces = chain([start], pieces)
    form = layout.format or _guess(start[:BLOCK].lstrip(), name, layout, labelled)
    if form != "jsonl":
        pieces = without_endless_blanks(pieces, name)
    if form in ("csv", "tsv"):
        table = TableReader(name, layout, columns, labelled)
        return delimited.read(pieces, table, "\t" if form == "tsv" else ",")
    if form == "text" and labelled:
        raise SourceError(f"{name} is plain text, which has no labels")
    return (
        json_array.read(pieces, name) if form == "json" else lines.read(pieces, name, layout, form)
    )


def _require_text(start: bytes, name: str, layout: Layout) -> None:
    for magic, what in _FOREIGN.items():
        if start.startswith(magic):
            raise SourceError(f"{name} is {what}")
    # UTF-16 without a byte-order mark can be valid UTF-8, and would be read as nonsense.
    wide = start.startswith((b"\xff\xfe", b"\xfe\xff")) or start[:8].count(0) == 4
    if wide and layout.is_utf8:
        raise SourceError(f"{name}:1: the bytes are not UTF-8; try --encoding utf-16")
    if start[257:262] == b"ustar" and b"\0" in start[:100]:
        raise SourceError(f"{name} is a tar archive; unpack it")


def _guess(start: bytes, name: str, layout: Layout, labelled: bool) -> str:
    for pattern, what in _FOREIGN_TEXT.items():
        if re.match(pattern, start):
            raise SourceError(f"{name} is {what}")
    stem, suffix = os.path.splitext(name.lower())
    if suffix in COMPRESSED_SUFFIXES:
        suffix = os.path.splitext(stem)[1]
    named = _SUFFIXES.get(suffix)
    top = start.split(b"\n", 5)[:5]
    if top[0].rstrip().endswith(b"]") and start[len(top[0]) :].lstrip().startswith(b"{"):
        return "jsonl"  # whose first record is a bad one
    if _ARRAY.match(start) or _SPREAD_OBJECT.match(start):
        return "json"
    if _OBJECT_LINE.match(start) or (named is None and any(map(_OBJECT_LINE.match, top))):
        return "jsonl"
    if _FASTTEXT_LINE.match(start) and not layout.text_field.isdecimal():
        return "fasttext"
    if named:
        return "json" if suffix == ".json" and start.startswith(b"[") else named
    if lines.FASTTEXT_PREFIX.encode() in top[0]:
        return "fasttext"
    if not start or (start.startswith(b"{") and labelled):
        return "jsonl"
    if labelled or layout.text_field != "text" or layout.delimiter or layout.header is not None:
        return "tsv" if b"\t" in top[0] else "csv"
    top_lines = [line.decode(errors="replace") for line in top]
    found = delimited.find_start(top_lines, TableReader(name, layout, (), False), ",")
    # A text that merely has the word between commas is no header.
    return "csv" if found and found[2] == 1 and suffix != ".txt" else "text"
