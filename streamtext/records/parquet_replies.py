"""Replies as Parquet. Columns from Parquet or Arrow keep their types, and others are strings."""

from contextlib import ExitStack
from typing import Any, BinaryIO

from streamtext.errors import needs_extra
from streamtext.models.core.label_rule import text_of
from streamtext.models.model import Model
from streamtext.records import decoding
from streamtext.records.files import columnar
from streamtext.records.reply_rows import ReplyRows
from streamtext.records.requests import Requests

with needs_extra("parquet"):
    import pyarrow
    import pyarrow.parquet

_ROW_GROUP_BYTES = 32 << 20


class ParquetReplies(ExitStack):
    """Writes a model's answered requests to `out`. The file is whole once `with` ends."""

    def __init__(self, out: BinaryIO, rows: ReplyRows, model: Model) -> None:
        super().__init__()
        self._out, self._rows = out, rows
        self._writer: Any = None
        self._held: list[Any] = []
        self._size = 0
        kinds = set(map(type, model.labels))
        self._as_text = kinds not in ({int}, {bool})
        label = pyarrow.string() if self._as_text else pyarrow.array(list(model.labels)).type
        share = pyarrow.float64()
        contribution = pyarrow.struct({"feature": pyarrow.string(), "contribution": share})
        self._types = {
            "label": pyarrow.list_(label) if model.algorithm == "multi-label" else label,
            "probability": share,
            "probabilities": pyarrow.map_(pyarrow.string(), share),
            "known": pyarrow.int64(),
            "unsure": pyarrow.bool_(),
            "explanation": pyarrow.list_(contribution),
            "model": pyarrow.string(),
            "error": pyarrow.string(),
        }

    def write(self, requests: Requests) -> None:
        if not len(requests):
            return
        answers = zip(
            *[self._rows.answer(requests, at) for at in range(len(requests))], strict=True
        )
        columns = [*self._inputs(requests), *map(self._answers, self._rows.answers, answers)]
        batch = pyarrow.record_batch(columns, names=self._rows.header(requests))
        if self._writer is None:
            self._writer = self.enter_context(
                pyarrow.parquet.ParquetWriter(self._out, batch.schema)
            )
            self.callback(self._flush)
        self._held.append(batch)
        self._size += batch.nbytes
        if self._size >= _ROW_GROUP_BYTES:
            self._flush()

    def _inputs(self, requests: Requests) -> list[Any]:
        rows: object = requests.messages.rows
        if isinstance(rows, columnar.Rows):
            batch = rows.batch
            skipped = len(requests) < batch.num_rows
            return list((batch.take(requests.places) if skipped else batch).columns)
        columns = zip(*self._rows.inputs(requests), strict=True)
        return [pyarrow.array(list(map(_utf8, cells)), pyarrow.string()) for cells in columns]

    def _answers(self, name: str, cells: Any) -> Any:
        if name == "label" and self._as_text:
            cells = list(map(_label_text, cells))
        elif name == "probabilities":
            cells = [cell and [(text_of(k), share) for k, share in cell.items()] for cell in cells]
        return pyarrow.array(cells, self._types[name])

    def _flush(self) -> None:
        held, self._held, self._size = self._held, [], 0
        if held:
            self._writer.write_table(pyarrow.Table.from_batches(held))


def _utf8(cell: Any) -> bytes | None:
    if cell is None:
        return None
    return cell.encode(errors="replace") if type(cell) is str else decoding.encode(cell)


def _label_text(label: Any) -> Any:
    if type(label) is list:
        return list(map(text_of, label))
    return None if label is None else text_of(label)
