"""The settings of the site, which docs/build.sh builds."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "sphinx"))

import program

sys.path.insert(0, str(program.BUILD / "python"))

project = "kernsieve"
release = version = program.version()
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "hawkmoth", "markers"]
source_suffix = {".md": "markdown"}

# Mathematics is Unicode text, so that a page needs no script or font from another host.
myst_heading_anchors = 4
smartquotes = False  # which would turn --set into a dash
default_role = "literal"
toc_object_entries_show_parents = "hide"
maximum_signature_line_length = 76

autodoc_member_order = "groupwise"
autodoc_typehints = "none"
hawkmoth_root = str(program.ROOT / "src" / "include" / "kernsieve")
hawkmoth_compiler = "cc"
hawkmoth_clang = [f"-I{program.ROOT / 'src' / 'include'}"]

html_theme = "furo"
html_title = f"kernsieve {release}"
html_static_path = ["sphinx/static"]
html_css_files = ["site.css"]
html_copy_source = False
html_show_copyright = False
