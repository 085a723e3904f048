"""A table, and its four forms. Whatever a cell holds stays text in each."""

import csv
import io
import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from .text import one_line

_LATEX = str.maketrans(
    {
        **{char: f"\\{char}" for char in "#$%&_{}"},
        # After \\ or a rule, a bare bracket or star would be read as an argument.
        **{char: f"{{{char}}}" for char in "[]*"},
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
    }
)


@dataclass(frozen=True)
class Column:
    """CSV has every column, in full precision. People see only those with a heading."""

    key: str
    heading: str = ""
    format_number: Callable[[Any], str] | None = None

    def show(self, value: Any) -> str:
        return self.format_number(value) if self.format_number else one_line(value)


def _csv_cell(value: object) -> object:
    if isinstance(value, str):  # a spreadsheet would run these as formulas
        text = one_line(value)
        return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
    return "" if isinstance(value, float) and math.isnan(value) else value


def _latex_cell(text: str, column: Column) -> str:
    text = text.translate(_LATEX)
    if column.format_number:
        return f"$-${text[1:]}" if text.startswith("-") else text
    return text.replace("--", "-{}-").replace("--", "-{}-")  # or dashes would merge


@dataclass(frozen=True)
class Table:
    name: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[dict[str, Any]]

    @property
    def _shown(self) -> list[Column]:
        return [column for column in self.columns if column.heading]

    def _lines(self, most: int | None = None) -> list[list[tuple[str, Column]]]:
        """The headings, then the rows."""
        shown = self._shown
        return [[(column.heading, column) for column in shown]] + [
            [(column.show(row[column.key]), column) for column in shown] for row in self.rows[:most]
        ]

    def as_csv(self) -> str:
        out = io.StringIO()
        # Quoted text survives spreadsheets that split at semicolons.
        writer = csv.writer(out, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(column.key for column in self.columns)
        writer.writerows([_csv_cell(row[c.key]) for c in self.columns] for row in self.rows)
        return out.getvalue()

    def as_latex(self) -> str:
        head, *body = (
            " & ".join(_latex_cell(*cell) for cell in line) + r" \\" for line in self._lines()
        )
        alignment = "".join("r" if column.format_number else "l" for column in self._shown)
        return "\n".join(
            [
                f"% {one_line(self.caption).translate(_LATEX)}",
                r"% Needs \usepackage{booktabs}.",
                rf"\begin{{tabular}}{{{alignment}}}",
                *(r"\toprule", head, r"\midrule", *body, r"\bottomrule"),
                "\\end{tabular}\n",
            ]
        )

    def as_html(self, most: int) -> str:
        def row(tag: str, line: list[tuple[str, Column]]) -> str:
            cells = (
                f'<{tag} class="{"number" if column.format_number else column.key}">'
                f"{escape(text)}</{tag}>"
                for text, column in line
            )
            return f"<tr>{''.join(cells)}</tr>\n"

        head, *body = self._lines(most)
        rows = "".join(row("td", line) for line in body)
        return f"<table><thead>{row('th', head)}</thead><tbody>{rows}</tbody></table>"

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
