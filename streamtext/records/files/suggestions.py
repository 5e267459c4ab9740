"""Picks a file's likeliest text and label columns. They are only ever suggested, never used."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from streamtext.errors import BadRecord
from streamtext.records.fields import RecordReader, folded
from streamtext.records.files.problems import FieldsNotFound
from streamtext.records.labelling import unwrapped
from streamtext.records.layout import Layout

SAMPLE = 1000
"""So many records are enough to choose by."""
HEADINGS = frozenset(("text", "label", "tweet", "review", "sentiment", "class", "category"))
"""A row with one of these as a cell is a header."""

_TEXT_WORDS = frozenset(("text", "review", "message", "body", "content", "comment", "sentence"))
_LABEL_WORDS = (  # the likeliest first
    *("label", "sentiment", "class", "category", "target", "intent", "polarity", "topic"),
    *("emotion", "spam", "rating", "stars", "labels", "tag", "score", "type"),
)
_NOT_LABELS = frozenset(("id", "split", "lang", "language", "date", "user", "index", "confidence"))
_NUMBER = re.compile(r"[-+]?[0-9]+(\.[0-9]*)?")
_FRACTION = re.compile(r"[-+]?[0-9]*\.[0-9]*[1-9][0-9]*")
_TIME = re.compile(r"[0-9]:[0-9][0-9]|[0-9][-/.][0-9]{1,2}[-/.][0-9]")
_LONGEST_LABEL = 60
_SHOWN = 20
_TITLE_ROWS = 10

Columns = Mapping[str, Sequence[Any]]


def in_table(name: str, rows: list[list[str]], layout: Layout, labelled: bool) -> FieldsNotFound:
    """The error for a table that begins with these rows, none of them blank."""
    widths = list(map(len, rows))
    width = max(set(widths), key=lambda each: (widths.count(each), each))
    top = rows[:_TITLE_ROWS] if width > 1 else []
    start = next((n for n, row in enumerate(top) if sum(map(bool, row)) > 1), 0)  # past any title
    first, body = rows[start], [row + [""] * (width - len(row)) for row in rows[start + 1 :]]
    headed = _is_header(first, body) if layout.header is None else layout.header
    if not headed:
        body = [first + [""] * (width - len(first)), *body]
    elif len(first) < width and has_row_names(first, body):
        body = [row[1:] for row in body]
    cells = [cell.strip() for cell in first]
    numbers = [str(at + 1) for at in range(len(first) if headed else width)]
    values = [[row[at] for row in body if at < len(row)] for at in range(len(numbers))]
    by_name = headed and all(cell.isprintable() and not cell.isdecimal() for cell in cells)
    by_name = by_name and len(set(filter(None, map(folded, cells)))) == sum(map(bool, cells))
    columns = dict(zip(cells if by_name else numbers, values, strict=True))
    columns.pop("", None)
    options = _options(columns, layout, labelled)
    if options and headed and not by_name:
        options["--header"] = None
    elif options and not headed and HEADINGS & set(map(folded, first)):
        options["--no-header"] = None
    wanted = " and ".join(map(repr, [layout.text_field, layout.label_field][: 1 + labelled]))
    found = f"{len(numbers)} column{'s' * (len(numbers) != 1)}"
    if headed:
        shown = ", ".join([cell if is_name(cell) else "..." for cell in cells[:_SHOWN] if cell])
        cause = f"{name} has no header with {wanted}; found {found}: {shown}"
    else:
        cause = f"{name} has no header with {wanted}; found {found}, to give by number from 1"
    if labelled and len(numbers) == 1 and folded(cells[0]) != folded(layout.label_field):
        cause += ". If its labels are in another file, join the two with paste"
    return FieldsNotFound(cause, options)


def in_records(cause: str, values: Sequence[Any], layout: Layout, labelled: bool) -> FieldsNotFound:
    """The error for a file of JSON objects that begins with these."""
    reader = RecordReader(layout)
    columns: defaultdict[str, list[Any]] = defaultdict(list)
    for value in values:
        try:
            for path, cell in _leaves(reader.record(value, True, False) or {}, "", 4):
                columns[path].append(cell)
        except BadRecord:
            continue
    common = {path: cells for path, cells in columns.items() if 4 * len(cells) >= len(values)}
    return FieldsNotFound(cause, _options(common, layout, labelled))


def _leaves(record: dict[str, Any], prefix: str, depth: int) -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if type(value) is dict and depth > 1:
            yield from _leaves(value, f"{prefix}{name}.", depth - 1)
        elif is_name(name):
            yield prefix + name, unwrapped(value, name)


def in_columns(cause: str, columns: Columns, layout: Layout, labelled: bool) -> FieldsNotFound:
    """The error for a file whose columns have names and types."""
    named = {name: cells for name, cells in columns.items() if name.isprintable()}
    return FieldsNotFound(cause, _options(named, layout, labelled))


def _options(columns: Columns, layout: Layout, labelled: bool) -> dict[str, str | None]:
    """Empty if no columns will do. A field that the layout names, and the file has, is kept."""
    by_spelling = {folded(name): name for name in columns}
    text = by_spelling.get(folded(layout.text_field))
    label = by_spelling.get(folded(layout.label_field)) if labelled else None
    lengths = {name: _as_text(name, cells) for name, cells in columns.items() if name != label}
    options: dict[str, str | None] = {}
    if text is None:
        if not any(lengths.values()):
            return {}
        options["--text-field"] = text = max(lengths, key=lengths.__getitem__)
    if labelled and label is None:
        ranks = {n: rank for n in columns if n != text and (rank := _as_label(n, columns[n]))}
        if not ranks:
            return {}
        options["--label-field"] = max(ranks, key=ranks.__getitem__)
    return options


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def _as_text(name: str, cells: Sequence[Any]) -> float:
    """The bytes of its distinct strings. Links and ids are long too, but have no spaces."""
    size = sum(
        len(cell) * (3 if not cell.isascii() else 1 if " " in cell else 0.2)
        for cell in {cell for cell in cells if type(cell) is str}
        if not _NUMBER.fullmatch(cell) and not (len(cell) < 40 and _TIME.search(cell))
    )
    return size * (3 if _TEXT_WORDS.intersection(_words(name)[-1:]) else 1)


def _as_label(name: str, cells: Sequence[Any]) -> tuple[float, ...]:
    """Greater for a likelier column; empty for one that cannot hold labels."""
    shown = [str(cell) for cell in cells if isinstance(cell, str | int | float) and cell != ""]
    distinct = set(shown)
    if not distinct or 2 * len(shown) < len(cells):
        return ()
    if any(len(each) > _LONGEST_LABEL or _FRACTION.fullmatch(each) for each in distinct):
        return ()
    words = _words(name)
    hint = max(
        (len(_LABEL_WORDS) - _LABEL_WORDS.index(w) for w in words if w in _LABEL_WORDS), default=0
    )
    repeats = 2 * len(distinct) <= len(shown)
    if not repeats and len(shown) > 200:
        return ()
    # A file that is sorted by label begins with only one, which is shorter than other constants.
    varies = -len(distinct) if len(distinct) > 1 else -SAMPLE - len(shown[0])
    return _NOT_LABELS.isdisjoint(words), hint, repeats, varies


def is_name(cell: str) -> bool:
    """Whether it could be a column's name. One that could not may be a text, and is not shown."""
    return 0 < len(cell.split()) <= 4 and len(cell) <= 40 and cell.isprintable()


def looks_like_header(row: list[str], body: list[list[str]]) -> bool:
    """Whether its cells are names without spaces or stops, and none stands again below."""
    cells = [(at, cell.strip()) for at, cell in enumerate(row) if cell.strip()]
    return all(re.fullmatch(r"[^\W\d](?:[\w.-]{0,38}\w)?", cell) for _, cell in cells) and not any(
        at < len(other) and other[at].strip() == cell for other in body for at, cell in cells
    )


def _is_header(row: list[str], body: list[list[str]]) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    if looks_like_header(row, body):
        return True
    known = HEADINGS | _TEXT_WORDS | set(_LABEL_WORDS) | {"id"}
    return (
        all(is_name(cell) and not _NUMBER.fullmatch(cell) for cell in cells)
        and sum(not known.isdisjoint(_words(cell)) for cell in cells) >= min(2, len(cells))
        and not any(a == b != "" for other in body for a, b in zip(row, other, strict=False))
    ) or any(folded(cell) in ("text", "label") for cell in cells)


def has_row_names(header: list[str], body: list[list[str]]) -> bool:
    """Whether each row begins with a name or number that the header has no cell for, as R's do."""
    names = [row[0] for row in body if len(row) == len(header) + 1 and row[-1]]
    return len(set(names)) == len(body) > 0 and all(
        re.fullmatch(r"[A-Za-z_.]*[0-9][0-9.]*", name) for name in names
    )
