"""A table, as CSV, HTML and text. Whatever a cell holds stays text in each."""

import csv
import io
import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from .text import one_line


@dataclass(frozen=True)
class Column:
    """CSV has every column, in full precision. People see only those with a heading."""

    key: str
    heading: str = ""
    format_number: Callable[[Any], str] | None = None
    is_minor: bool = False  # a paper's table leaves it out if room is short
    is_note: bool = False  # and has this below, as footnotes
    shorten: Callable[[str], str] = str  # and has its text so
    in_csv: bool = True

    def show(self, value: Any) -> str:
        return self.format_number(value) if self.format_number else one_line(value)


def _csv_cell(value: object) -> object:
    if isinstance(value, str):  # a spreadsheet would run these as formulas
        text = one_line(value)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return "" if isinstance(value, float) and math.isnan(value) else value


def as_csv(keys: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    # Quoted text survives spreadsheets that split at semicolons.
    writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_csv_cell, row) for row in (keys, *rows))
    return out.getvalue()


@dataclass(frozen=True)
class Table:
    """A row's "filed", if it has one, is its heading in a paper, and its label below that."""

    name: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[dict[str, Any]]
    bold: frozenset[tuple[int, str]] = frozenset()  # rows, and keys of columns
    turned: "Table | None" = None  # rows for columns, which a paper gets if only that fits

    @property
    def shown(self) -> list[Column]:
        return [column for column in self.columns if column.heading]

    def _lines(self, most: int | None = None) -> list[list[tuple[str, Column]]]:
        """The headings, then the rows."""
        shown = self.shown
        return [[(column.heading, column) for column in shown]] + [
            [(column.show(row[column.key]), column) for column in shown] for row in self.rows[:most]
        ]

    def as_csv(self) -> str:
        keys = [column.key for column in self.columns if column.in_csv]
        return as_csv(keys, ([row[key] for key in keys] for row in self.rows))

    def as_html(self, most: int) -> str:
        def cell(tag: str, text: str, column: Column, is_bold: bool = False) -> str:
            content = f"<strong>{escape(text)}</strong>" if is_bold else escape(text)
            kind = "number" if column.format_number else escape(column.key)
            return f'<{tag} class="{kind}">{content}</{tag}>'

        head, *body = self._lines(most)
        rows = (
            "".join(cell("td", text, column, (i, column.key) in self.bold) for text, column in line)
            for i, line in enumerate(body)
        )
        return (
            f"<table><thead><tr>{''.join(cell('th', *each) for each in head)}</tr></thead><tbody>"
            + "".join(f"<tr>{row}</tr>\n" for row in rows)
            + "</tbody></table>"
        )

    def as_text(self) -> str:
        lines = self._lines()
        widths = [max(len(text) for text, _ in cells) for cells in zip(*lines, strict=True)]
        padded = (
            "  ".join(
                text.rjust(width) if column.format_number else text.ljust(width)
                for (text, column), width in zip(line, widths, strict=True)
            ).rstrip()
            for line in lines
        )
        return "\n".join([textwrap.fill(one_line(self.caption), 100), "", *padded])
