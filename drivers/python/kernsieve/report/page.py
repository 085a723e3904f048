"""index.html: one file, with no script and nothing to fetch."""

from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

from . import folder
from .figures.canvas import Picture
from .latex import as_latex
from .tables import Table

INDEX = "index.html"
MOST_ROWS = 500
POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


@dataclass(frozen=True)
class Listing:
    caption: str
    text: str


Item = Picture | Table | Listing | str


def _caption(text: str, name: str, **suffixes: str) -> str:
    links = (f'<a href="{name}.{suffix}">{kind}</a>' for kind, suffix in suffixes.items())
    return f"<figcaption>{escape(text)} {' '.join(links)}</figcaption>"


def _html(item: Item) -> str:
    match item:
        case Picture():
            data = {"CSV": "csv"} if item.data else {}
            source = f"data:image/png;base64,{b64encode(item.png).decode()}"
            return (
                f'<figure style="width:{item.inches * 8:.1f}rem">'
                f'<img alt="{escape(item.caption)}" src="{source}">'
                f"{_caption(item.caption, item.name, PDF='pdf', PNG='png', **data)}</figure>"
            )
        case Table():
            text = item.caption
            if len(item.rows) > MOST_ROWS:
                text += f" These are the first {MOST_ROWS} of {len(item.rows):,} rows; see the CSV."
            return (
                f'<figure class="wide">{_caption(text, item.name, CSV="csv", LaTeX="tex")}'
                f'<div class="scroll" tabindex="0">{item.as_html(MOST_ROWS)}</div></figure>'
            )
        case Listing():
            return (
                f'<figure class="wide"><figcaption>{escape(item.caption)}</figcaption>'
                f"<pre>{escape(item.text)}</pre></figure>"
            )
    return f'<p class="wide">{escape(item)}</p>'


def render(title: str, scope: str, warnings: Iterable[str], sections: dict[str, list[Item]]) -> str:
    anchors = {heading: heading.lower().replace(" ", "-") for heading in sections}
    links = " ".join(f'<a href="#{anchors[heading]}">{heading}</a>' for heading in sections)
    alerts = "".join(f'<p class="warning">{escape(warning)}</p>' for warning in warnings)
    body = "\n".join(
        f'<h2 id="{anchors[heading]}">{heading}</h2>\n'
        f"<section>{''.join(map(_html, items))}</section>"
        for heading, items in sections.items()
    )
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{escape(title)}</title>
<style>{Path(__file__).with_name("page.css").read_text()}</style>
</head>
<body>
<h1>{escape(title)}</h1>
<p>{escape(scope)}</p>
{alerts}
<nav>{links}</nav>
{body}
</body>
</html>
"""


def _files(item: Item, inches: float) -> Iterator[tuple[str, bytes]]:
    if isinstance(item, Picture):
        yield f"{item.name}.pdf", item.pdf
        yield f"{item.name}.png", item.png
        if item.data:
            yield f"{item.name}.csv", item.data.encode()
    elif isinstance(item, Table):
        yield f"{item.name}.csv", item.as_csv().encode()
        yield from ((f"{name}.tex", text.encode()) for name, text in as_latex(item, inches).items())


def write(
    output: Path,
    title: str,
    scope: str,
    warnings: list[str],
    sections: dict[str, list[Item]],
    inches: float,
) -> Path:
    """The page, with a file for each of its figures and tables."""
    files = dict(
        file for items in sections.values() for item in items for file in _files(item, inches)
    )
    folder.write(output, files | {INDEX: render(title, scope, warnings, sections).encode()})
    return output / INDEX
