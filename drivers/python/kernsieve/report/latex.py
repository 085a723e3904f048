"""A table as LaTeX that fits a given width, in one block to a page. Every cell stays text."""

import math
import re
from dataclasses import dataclass

from .tables import Column, Table
from .text import one_line

_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma"
)
_NAMES += " sigma tau upsilon phi chi psi omega"
_GREEK = {name: ord("α") + i for i, name in enumerate(_NAMES.split()) if name != "-"}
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
        "×": r"$\times$",
        **{chr(code): f"$\\{name}$" for name, code in _GREEK.items()},
    }
)


# In points, at a size of 8. The widths of letters are upper bounds for Computer Modern.
GAP, LEAST_TEXT, BOLD, MARK = 6, 62, 1.16, 4.5
_LETTERS = {
    2.9: " .,:;!'ijlf",
    3.4: "rst()[]",
    4.3: "0123456789acegoz/",
    4.8: "bdhknpquvxy_",
    7.2: "m%",
    8.8: "MW@",
}
_WIDTHS = {char: points for points, chars in _LETTERS.items() for char in chars}
LONGEST_WORD, LONGEST_HEADING = 8, 12
MOST_LINES = 58  # of rows: with the head and a caption, they fill nine inches


def _points(text: str) -> float:
    """A last star hangs into the gap."""
    return sum(_WIDTHS.get(char, 6.7) for char in text.removesuffix("*"))


def _plain(text: str) -> str:
    return text.translate(_LATEX).replace("--", "-{}-").replace("--", "-{}-")  # or dashes merge


def _breakable(text: str) -> str:
    """A line may end after =, . or _, and anywhere in a very long word. Numbers stay whole."""
    letters, number = r"(?:[^ =._]|\.(?=\d))", r"\d[\d.]{0,11}\d,? ?"
    ended = rf"{letters}{{0,{LONGEST_WORD}}}(?:[ =_]|\.(?!\d))"
    pieces = re.findall(rf"{number}|{ended}|{letters}{{1,{LONGEST_WORD}}}", text)
    is_long = max(map(len, re.split("[ =._]", text))) > LONGEST_WORD + 4
    return "".join(
        _plain(piece) + r"\allowbreak{}" * (piece[-1] in "=._" or (is_long and piece[-1] != " "))
        for piece in pieces
    ).replace("--", "-{}-")


def _lines(heading: str, length: int) -> list[str]:
    lines = [""]
    for word in re.findall(rf"[^ =_]{{1,{LONGEST_HEADING + 4}}}[ =_]?|[ =_]", heading):
        if lines[-1] and len(lines[-1] + word.rstrip()) > length:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


def _stacked(lines: list[str], align: str, side: str) -> str:
    text = r"\\".join(lines)
    return (
        rf"\begin{{tabular}}[{align}]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"
        if len(lines) > 1
        else text
    )


@dataclass
class _Strip:
    """A column that is being fitted. `width` is below its longest cell's if that must wrap."""

    column: Column
    cells: list[str]
    bold: set[int]
    marks: list[str]

    def __post_init__(self) -> None:
        self.measure()

    def measure(self) -> None:
        parts = [(i, part) for i, cell in enumerate(self.cells) for part in cell.split("\n")]
        longest = max(len(part) for _, part in parts)
        self.heading = _lines(self.column.heading, min(max(8, longest), LONGEST_HEADING))
        self.natural = self.width = max(
            *map(_points, self.heading),
            *(
                _points(part) * (BOLD if i in self.bold else 1) + MARK * len(self.marks[i])
                for i, part in parts
            ),
        )
        self.least = self.natural if self.column.format_number else min(self.natural, LEAST_TEXT)

    def stack(self) -> None:
        """Puts each deviation below its mean."""
        if self.column.format_number:
            self.cells = [re.sub(r" ± (.*?)(\*?)$", r"\2\n±\1", cell) for cell in self.cells]
            self.measure()

    def depth(self, row: int) -> int:
        """In lines, of which those that wrap are ragged."""
        if self.column.format_number:
            return self.cells[row].count("\n") + 1
        points = _points(self.cells[row]) + MARK * len(self.marks[row])
        return 1 if points <= self.width else math.ceil(1.15 * points / self.width)

    def head(self) -> str:
        return _stacked(
            list(map(_plain, self.heading)), "b", "r" if self.column.format_number else "l"
        )

    def cell(self, row: int) -> str:
        text, mark = (
            self.cells[row],
            rf"\textsuperscript{{{self.marks[row]}}}" * bool(self.marks[row]),
        )
        if self.column.format_number:
            lines = [re.sub(r"^-(?=.)", "$-$", _plain(line)) for line in text.split("\n")]
            text = _stacked([line.replace("{*}", r"\rlap{$^*$}") for line in lines], "t", "r")
            return rf"\textbf{{\boldmath {text}}}" if row in self.bold else text
        if _points(text) + MARK * len(self.marks[row]) <= self.width:
            return _plain(text) + mark
        return _paragraph(_breakable(text) + mark, self.width)


def _paragraph(latex: str, width: float) -> str:
    return rf"\parbox[t]{{{width:.1f}pt}}{{\raggedright {latex}\strut}}"


def _need(strips: list[_Strip]) -> float:
    return sum(strip.least + GAP for strip in strips) - GAP


def _widen(strips: list[_Strip], room: float) -> None:
    wanting = sum(strip.natural - strip.least for strip in strips)
    share = min(1.0, max(0, room - _need(strips)) / wanting) if wanting else 0
    for strip in strips:
        strip.width = strip.least + share * (strip.natural - strip.least)


def _pages(strips: list[_Strip], headings: list[str], most: float) -> list[range]:
    starts, lines = [0], 0.0
    for i, heading in enumerate(headings):
        own = max(strip.depth(i) for strip in strips)
        lines += own + 1.6 * bool(heading and (i == 0 or heading != headings[i - 1]))
        if lines > most and i:
            starts.append(i)
            lines = own + bool(heading)
    return list(map(range, starts, [*starts[1:], len(headings)]))


def _block(strips: list[_Strip], headings: list[str], page: range) -> list[str]:
    alignment = "".join("r" if strip.column.format_number else "l" for strip in strips)
    span = sum(strip.width + GAP for strip in strips) - GAP
    rows = []
    for i in page:
        if (heading := headings[i]) and (i == page.start or heading != headings[i - 1]):
            text = rf"\itshape {_breakable(heading)}"
            text = text if _points(heading) * BOLD <= span else _paragraph(text, span)
            rows.append(
                r"\addlinespace " * (i > page.start)
                + rf"\multicolumn{{{len(strips)}}}{{@{{}}l@{{}}}}{{{text}}}"
            )
        rows.append(" & ".join(strip.cell(i) for strip in strips))
    return [
        rf"\begin{{tabular}}{{@{{}}{alignment}@{{}}}}",
        r"\toprule",
        " & ".join(strip.head() for strip in strips) + r" \\",
        r"\midrule",
        *(row + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
    ]


def _footnotes(table: Table) -> tuple[list[str], list[str]]:
    """Each row's marks, and the notes that they number."""
    keys = [column.key for column in table.shown if column.is_note]
    own = [[n for key in keys for n in one_line(row[key]).split("; ") if n] for row in table.rows]
    numbers = {note: i + 1 for i, note in enumerate(dict.fromkeys(n for row in own for n in row))}
    return [",".join(str(numbers[note]) for note in row) for row in own], list(numbers)


def _fitted(table: Table, marks: list[str], room: float) -> tuple[list[_Strip], list[str]]:
    """The columns and the rows' headings. If room is short, minor columns go, and then deviations
    move below their means."""
    headings = [row["filed"][0] if "filed" in row else "" for row in table.rows]
    has_headings = len(set(headings)) <= len(headings) / 2
    rows = [
        row | {"label": row["filed"][1]} if has_headings and "filed" in row else row
        for row in table.rows
    ]
    headings = [heading * has_headings for heading in headings]
    strips = [
        _Strip(
            column,
            [column.shorten(column.show(row[column.key])) for row in rows],
            {row for row, key in table.bold if key == column.key},
            marks if column.key == "label" else [""] * len(marks),
        )
        for column in table.shown
        if not column.is_note and column.key != "config"
    ]
    for strip in reversed([strip for strip in strips if strip.column.is_minor]):
        if _need(strips) + min(strips[0].natural - strips[0].least, LEAST_TEXT) > room:
            strips.remove(strip)
    if _need(strips) > room:
        for strip in strips:
            strip.stack()
    return strips, headings


def as_latex(table: Table, inches: float) -> dict[str, str]:
    """By the names of files. What is too wide even so is turned, if that helps, and last scaled
    down. What is too tall goes on in NAME-2, since LaTeX would let it run off the page."""
    room = 72 * inches
    marks, notes = _footnotes(table)
    strips, headings = _fitted(table, marks, room)
    if table.turned and _need(strips) > room:
        turned = _fitted(table.turned, [""] * len(table.turned.rows), room)
        strips, headings = min((strips, headings), turned, key=lambda each: _need(each[0]))
    _widen(strips, room)
    below = sum(_points(note) + 2 * MARK for note in notes) / room
    pages = _pages(strips, headings, max(MOST_LINES / 2, MOST_LINES - below))
    names = [table.name, *(f"{table.name}-{i + 1}" for i in range(1, len(pages)))]
    files = {}
    for name, page, after in zip(names, pages, [*names[1:], ""], strict=True):
        used = {mark for strip in strips for i in page for mark in strip.marks[i].split(",")}
        lines = [
            rf"\textsuperscript{{{i}}}{_plain(note)}."
            for i, note in enumerate(notes, 1)
            if str(i) in used
        ]
        if len(pages) > 1:
            lines.append(f"Rows {page.start + 1} to {page.stop} of {len(headings)}.")
            lines += [f"Continued in {_plain(after)}."] * bool(after)
        block = "\n".join(_block(strips, headings, page))
        files[name] = _file(table.caption, block, " ".join(lines), room, _need(strips) > room)
    return files


def _file(caption: str, block: str, notes: str, room: float, is_wide: bool) -> str:
    parts = [block]
    if is_wide:
        width = rf"\ifdim\width>{room:g}pt {room:g}pt\else\width\fi"
        parts[0] = rf"\providecommand\resizebox[3]{{#3}}\resizebox{{{width}}}{{!}}{{{parts[0]}}}"
    if notes:
        parts.append(_paragraph(notes, room))
    return "\n".join(
        [
            f"% {one_line(caption).translate(_LATEX)}",
            r"% Needs \usepackage{booktabs}" + ", and graphicx to fit the width" * is_wide + ".",
            rf"{{\fontsize{{8}}{{9.5}}\selectfont\setlength{{\tabcolsep}}{{{GAP // 2}pt}}%",
            r"\begin{tabular}{@{}l@{}}",
            "\\\\ \\noalign{\\smallskip}\n".join(parts),
            "\\end{tabular}}%\n",
        ]
    )
