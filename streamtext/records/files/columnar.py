"""Parquet and Arrow, a batch of rows at a time."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import IO, Any

from streamtext.errors import BadRecord, SourceError, needs_extra
from streamtext.records import decoding
from streamtext.records.files import suggestions
from streamtext.records.files.byte_stream import BLOCK
from streamtext.records.files.problems import NoRecords
from streamtext.records.files.tables import TableReader
from streamtext.records.labelling import Labelling
from streamtext.records.messages import Messages, at_line

PARQUET, ARROW_FILE, ARROW_STREAM = b"PAR1\x15", b"ARROW1\0\0", b"\xff\xff\xff\xff"
MAGIC = (PARQUET, ARROW_FILE, ARROW_STREAM)
"""How the files begin. Feather's are Arrow files, and Hugging Face's are Arrow streams."""

_MOST_ROWS = 2048
_BATCH_BYTES = 2 * BLOCK


class Rows:
    """An Arrow batch as lists of cells, which are made only if one is asked for."""

    def __init__(self, batch: Any) -> None:
        self.batch = batch
        self._rows: list[list[Any]] = []

    def __getitem__(self, index: Any) -> Any:
        if not self._rows:
            self._rows = list(map(list, zip(*map(values_of, self.batch.columns), strict=True)))
        return self._rows[index]


class Examples:
    """Texts and labels that need no parsing. As a list of records, it makes those asked for."""

    def __init__(self, fields: list[str], texts: list[Any], labels: list[Any]) -> None:
        self._fields = fields
        self.texts, self.labels = texts, labels

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return _records(self._fields, [self.texts[index], self.labels[index]], False)
        return dict(zip(self._fields, (self.texts[index], self.labels[index]), strict=True))


def read(file: IO[bytes], table: TableReader, more: Sequence[str]) -> Iterator[Messages]:
    """`file` can seek. For examples, only the layout's columns and `more` are read from Parquet."""
    with needs_extra("parquet"):
        import pyarrow

    try:
        yield from _read(file, table, more)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        raise SourceError(
            f"{table.name} is not whole Parquet or Arrow: it is damaged or cut short "
            f"({type(error).__name__})"
        ) from None


def _read(file: IO[bytes], table: TableReader, more: Sequence[str]) -> Iterator[Messages]:
    schema, batches = _open(file)
    paths = list(_paths(schema))
    names = [".".join(path) for path in paths]
    if not table.begins_at(names):
        raise _not_found(table, paths, next(batches(None), None))
    table.begin(names)
    layout, whole_rows = table.layout, len(table.needed) == 1
    bare = not (whole_rows or more or table.named or layout.by_id or Labelling(layout).active)
    fields = table.needed if bare else table.fields
    chosen = [paths[place] for place in table.places[: len(fields)]]
    identifying = len(chosen if layout.by_id else table.needed)
    row = 1
    for batch in batches(None if whole_rows else list(dict.fromkeys(path[0] for path in chosen))):
        arrays = [_column(batch, path) for path in chosen]
        columns = list(map(values_of, arrays))
        values: Any
        if bare and _are_examples(*arrays):
            values = Examples(fields, *columns)
        else:
            values = _records(fields, columns, any("binary" in str(each.type) for each in arrays))
        lines = range(row, row + batch.num_rows)
        rows: Any = Rows(batch) if whole_rows else None
        yield Messages(
            values,
            partial(at_line, table.name, lines),
            lines=lines,
            content=partial(_content, columns[:identifying]),
            rows=rows,
            header=schema.names if whole_rows else None,
        )
        row += batch.num_rows


def _are_examples(texts: Any, labels: Any) -> bool:
    """Whether the columns' types rule out all that the parser would refuse or change."""
    from pyarrow import types

    names = labels.dictionary if types.is_dictionary(labels.type) else labels
    simple = _is_text(names.type) or types.is_integer(names.type) or types.is_boolean(names.type)
    nulls = texts.null_count + labels.null_count + names.null_count
    return _is_text(texts.type) and simple and not nulls


def _is_text(kind: Any) -> bool:
    return str(kind) in ("string", "large_string", "string_view")


def _open(file: IO[bytes]) -> tuple[Any, Any]:
    """The schema, and a function from some columns' names, or None for all, to the batches."""
    import pyarrow.ipc

    file.seek(0)
    start = file.read(len(ARROW_FILE))
    file.seek(0)
    if start.startswith(ARROW_STREAM):
        stream = pyarrow.ipc.open_stream(file)
        return stream.schema, lambda _: _sliced(stream)
    if start == ARROW_FILE:
        options = pyarrow.ipc.IpcReadOptions(use_threads=False)
        arrow = pyarrow.ipc.open_file(file, options=options)
        return arrow.schema, lambda _: _sliced(
            map(arrow.get_batch, range(arrow.num_record_batches))
        )
    import pyarrow.parquet

    # With a buffer and no reading ahead, not even one row group is held whole.
    parquet = pyarrow.parquet.ParquetFile(file, buffer_size=_BATCH_BYTES, pre_buffer=False)

    def batches(columns: list[str] | None) -> Iterator[Any]:
        for number in range(parquet.num_row_groups):
            group = parquet.metadata.row_group(number)
            rows = _rows_in_batch(group.num_rows, group.total_byte_size)
            yield from _sliced(parquet.iter_batches(rows, [number], columns, use_threads=False))

    return parquet.schema_arrow, batches


def _rows_in_batch(rows: int, size: int) -> int:
    return max(1, min(_MOST_ROWS, rows * _BATCH_BYTES // max(size, 1)))


def _sliced(batches: Any) -> Iterator[Any]:
    for batch in batches:
        batch.validate(full=True)  # pyarrow trusts the offsets that it finds in a file
        step = _rows_in_batch(batch.num_rows, batch.nbytes // 2)
        for start in range(0, batch.num_rows, step):
            yield batch.slice(start, step)


def _paths(fields: Any, prefix: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """Each column, and each field of a column of structs."""
    from pyarrow import types

    for field in fields:
        yield (*prefix, field.name)
        if types.is_struct(field.type):
            yield from _paths(field.type, (*prefix, field.name))


def _column(batch: Any, path: Sequence[str]) -> Any:
    column = batch.column(batch.schema.names.index(path[0]))
    for name in path[1:]:
        column = column.flatten()[[field.name for field in column.type].index(name)]
    return column


def values_of(column: Any) -> list[Any]:
    """A column's cells as JSON's types. Dates and decimals become strings, and bytes are UTF-8."""
    import pyarrow
    from pyarrow import types

    kind = column.type
    if types.is_dictionary(kind):
        if len(column.dictionary) > _MOST_ROWS:
            return values_of(column.dictionary_decode())
        names = dict(enumerate(values_of(column.dictionary)))
        return list(map(names.get, column.indices.to_pylist()))
    if types.is_temporal(kind):
        column = column.cast(pyarrow.string())
    cells: list[Any] = column.to_pylist()
    return cells if _is_text(kind) or types.is_primitive(kind) else list(map(_plain, cells))


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list) and value and type(value[0]) is tuple:  # a map's pairs
        return {str(name): _plain(each) for name, each in value}
    return list(map(_plain, value)) if isinstance(value, list) else str(value)


def _records(fields: list[str], columns: list[list[Any]], undecoded: bool) -> list[Any]:
    text = fields[0]
    records: list[Any] = [{text: cell} for cell in columns[0]]
    for at in range(1, len(fields)):
        field, cells = fields[at], columns[at]
        for index in range(len(records)):
            record: dict[str, Any] = records[index]
            record[field] = cells[index]
    if undecoded:
        for index in range(len(records)):
            if decoding.is_undecoded("".join(map(str, records[index].values()))):
                records[index] = BadRecord("a cell has bytes that are not UTF-8", "binary")
    return records


def _content(columns: list[list[Any]]) -> bytes:
    """A line for each row. Joining strings would widen them all for the sake of one emoji."""
    width = 2 * len(columns)
    parts = ([b"\t"] * (width - 1) + [b"\n"]) * len(columns[0])
    for at in range(len(columns)):
        cells = columns[at]
        for index in range(len(cells)):
            cell = cells[index]
            text = cell if type(cell) is str else str(cell)
            parts[index * width + 2 * at] = text.encode("utf-8", "surrogateescape")
    parts.pop()
    return b"".join(parts)


def _not_found(table: TableReader, paths: list[tuple[str, ...]], batch: Any) -> SourceError:
    if batch is None:
        return NoRecords(table.name)
    sample = batch.slice(0, suggestions.SAMPLE)
    columns = {".".join(path): values_of(_column(sample, path)) for path in paths[:200]}
    found = ", ".join(name if name.isprintable() else "..." for name in list(columns)[:20])
    wanted = " and ".join(map(repr, table.needed))
    cause = f"{table.name} has no columns {wanted}; found: {found}"
    return suggestions.in_columns(cause, columns, table.layout, len(table.needed) > 1)
