"""What CSV, TSV and workbooks share: finding the columns, and making records of rows."""

from collections.abc import Sequence
from typing import Any

from streamtext.errors import BadRecord, SourceError
from streamtext.records import decoding
from streamtext.records.fields import folded
from streamtext.records.files import suggestions
from streamtext.records.files.problems import NoRecords, note
from streamtext.records.layout import Layout
from streamtext.records.messages import Messages, numbered

TOP = 50
"""A header must be among the first so many rows."""
# How databases, pandas and spreadsheets write a missing value. "NA" and "none" may be labels.
_NULLS = frozenset(("", "NaN", "nan", "null", "NULL", "\\N", "#N/A", "<NA>"))


class TableReader:
    """`columns` are read where the table has them, as the label is unless `labelled`."""

    def __init__(self, name: str, layout: Layout, columns: Sequence[str], labelled: bool) -> None:
        self.name = name
        self.layout = layout
        self.label_field = layout.label_field
        self.needed = [layout.text_field, layout.label_field][: 1 + labelled]
        named = [layout.weight_field, layout.features_field, layout.action_field]
        named += [*layout.copy_fields, (layout.id_field != "id" and layout.id_field) or None]
        self.named = [field for field in named if field]
        self.welcome = [layout.label_field, layout.id_field, "old_label", *columns]
        self.by_number = all(map(str.isdecimal, self.needed))
        self.headed = not self.by_number if layout.header is None else layout.header
        self.header: list[str] = []
        self.fields: list[str] = []
        self.places: list[int] = []
        self.width = 0
        self.note_short_rows = False
        self.undecoded = False  # whether some line so far has had bytes that do not decode

    def begins_at(self, row: list[str]) -> bool:
        """Whether this is the header or, without one, the first row."""
        return any(row) and all(self._places(field, row) for field in self.needed)

    def _places(self, field: str, row: list[str]) -> list[int]:
        if field.isdecimal() and (self.by_number or field not in row):
            return [int(field) - 1] if 1 <= int(field) <= len(row) else []
        if not self.headed:
            return []
        alike = [at for at, cell in enumerate(row) if folded(cell) == folded(field)]
        return [at for at in alike if row[at] == field] or alike

    def begin(self, row: list[str]) -> None:
        """Take the columns from the row that `begins_at` accepted."""
        unsaid = not self.headed and self.layout.header is None
        if unsaid and suggestions.HEADINGS & set(map(folded, row)):
            raise SourceError(
                f"{self.name} seems to begin with a header; pass --header or --no-header"
            )
        for field in dict.fromkeys([*self.needed, *self.named, *self.welcome]):
            places = self._places(field, row)
            if len(places) != 1 and field in self.needed + self.named:
                if not places:
                    names = [cell.strip() if suggestions.is_name(cell) else "..." for cell in row]
                    found = ", ".join(names[:20]) if self.headed else f"{len(row)} columns"
                    raise SourceError(f"{self.name} has no column {field!r}; found: {found}")
                raise SourceError(
                    f"{self.name} has {len(places)} columns named {field!r}; "
                    "choose one by its number"
                )
            if places:
                self.fields.append(field)
                self.places.append(places[0])
        self.header = list(row) if self.headed else [str(at + 1) for at in range(len(row))]
        # Spreadsheets pad rows with empty cells, into which an unquoted delimiter would spill.
        filled = [at for at, cell in enumerate(self.header) if cell.strip()]
        self.width = 1 + max(filled + self.places)
        del self.header[self.width :]

    def no_header(self, rows: list[list[str]]) -> SourceError:
        """The error for a table that begins with these rows."""
        if not (filled := [row for row in rows if "".join(row).strip()]):
            return NoRecords(self.name)
        return suggestions.in_table(self.name, filled, self.layout, len(self.needed) > 1)

    def note_header(self, rows: list[list[str]]) -> None:
        """Say so if the first of a table's rows, which is about to be used, looks like names."""
        if self.headed or self.layout.header is not None or len(rows) < 3:
            return
        text = self.places[0]
        wordy = sum(len(row) > text and " " in row[text].strip() for row in rows)
        if 2 * wordy >= len(rows) and suggestions.looks_like_header(rows[0], rows[1:]):
            note(
                f"the first row of {self.name} looks like a header, but is read as a record; "
                "pass --header if it is one, or --no-header"
            )

    def messages(self, rows: list[Any], lines: list[int], content: Any) -> Messages:
        """Records for the rows, each a list of cells or a `BadRecord`, that are not blank."""
        values: list[Any] = []
        kept: list[Any] = []
        numbers: list[int] = []
        for index in range(len(rows)):
            row = rows[index]
            value = self._record(row) if type(row) is list else row
            if value is not None:
                values.append(value)
                kept.append(row)
                numbers.append(lines[index])
        return numbered(self.name, values, numbers, rows=kept, header=self.header, content=content)

    def _record(self, row: list[str]) -> Any:
        """None for a blank row, and for the header again, as when files were joined."""
        if self.undecoded and decoding.is_undecoded("".join(row)):
            return decoding.undecodable()
        if len(row) < self.width:
            if self.note_short_rows and len(row) > 1:
                self.note_short_rows = False
                note(
                    f"the rows of {self.name} differ in length: one has {len(row)} cells, and the "
                    f"first has {self.width}. A text that holds the delimiter needs quotes, or it "
                    "is cut there"
                )
            row += [""] * (self.width - len(row))
        elif len(row) > self.width and "".join(row[self.width :]).strip():
            return BadRecord(
                f"the row has {len(row)} cells, not {self.width}; "
                "a text that holds the delimiter needs quotes",
                "cells",
            )
        text = row[self.places[0]]
        if (not text or text.isspace()) and not "".join(row).strip():
            return None
        if self.headed and text.endswith(self.header[self.places[0]]) and self.begins_at(row):
            return None
        record: dict[str, Any] = {self.fields[0]: text}
        for at in range(1, len(self.fields)):
            cell = row[self.places[at]]
            null = not cell or (self.fields[at] == self.label_field and cell in _NULLS)
            record[self.fields[at]] = None if null else cell
        return record
