"""A Sphinx extension for pages that must also read well in a repository viewer.

A line `<!-- generated: NAME WORD... -->` becomes what that function of generated.py returns.
"""

import re

import generated
from pygments.lexers.special import TextLexer
from sphinx.application import Sphinx

MARKER = re.compile(r"^<!-- generated: (\w+)(.*) -->$", re.MULTILINE)
PAGES_AT_THE_ROOT = {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}


def fill_page(_app: Sphinx, page: str, source: list[str]) -> None:
    text = generated.changelog() if page == "changelog" else source[0]
    for name, stand_in in PAGES_AT_THE_ROOT.items():
        text = text.replace(f"../{name}", stand_in)
    source[0] = MARKER.sub(lambda found: getattr(generated, found[1])(*found[2].split()), text)


def tidy_comment(_app: Sphinx, lines: list[str], *_others: object) -> None:
    """Drops a C comment's stars, links the library's names, and makes ---- Title ---- a heading."""
    lines[:] = [re.sub(r"^ +\* ?", "", line) for line in lines]
    lines[:] = [re.sub(r"\b(ksv|KSV)_\w+", r":c:expr:`\g<0>`", line) for line in lines]
    lines[0] = re.sub(r"^---- (.*) ----$", r".. rubric:: \1", lines[0])


def setup(app: Sphinx) -> None:
    app.connect("source-read", fill_page)
    app.connect("hawkmoth-process-docstring", tidy_comment)
    app.add_lexer("csv", TextLexer)
