"""Runs the examples of the manual as they are printed, one test a page.

    pytest tests/test_manual.py -k tutorials/model      checks a page
    python tests/test_manual.py docs/tutorials/model.md ...
                shows what each block prints, checks it, and copies the pictures to docs/images

- The `sh`, `python` and `octave` blocks of a page run in order, in a folder that holds only a link
  to `experiments`. The `sh` blocks share one shell, and the `python` blocks one interpreter.
  Any command that fails is a fault, even within a pipeline.
- A block whose first line is a comment with only a file name in it is saved, and not run.
- A `text` block straight after a block that ran is its output, standard error included. `...`
  stands for any text, spacing is free, whole numbers must be equal, and others agree to 2%.
- The examples must write each picture that the page shows from `images/`. A page may borrow a
  picture from another page that has examples, unless the picture's name begins with its own.
  The pictures in `images/recorded/` are of work that takes too long to run here.
- `<!-- needs: slurm -->` before a block gives it a Slurm, and waits for its jobs to end. The other
  needs are `data` (the public data sets), `octave` and `latex`. Commas separate several.
- `<!-- fails -->` before an `sh` block says that it must end with an error, other than that of
  a command that is not found.
"""

import contextlib
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

import pytest
from cluster import private_slurm, wait_for
from harness import BUILD, EXPERIMENTS, LOCAL_MPI, ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
LARGEST_PICTURE = 80_000

BLOCK = re.compile(
    r"(?P<marks>(?:^<!--[^\n]*-->\s*)*)^```(?P<language>[^\n]*)\n(?P<code>.*?)^```$"
    r"(?:\s*^```text\n(?P<output>.*?)^```$)?",
    re.DOTALL | re.MULTILINE,
)
FILE_NAME = re.compile(r"(?:#|%|!|//|/\*) ([\w./-]+\.\w+|Makefile)(?: \*/)?\n")
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?")
WHOLE_NUMBER = re.compile(r"-?\d+")
PROGRAMS = {"octave": "octave-cli", "latex": "pdflatex"}
# The shell's status for a command that is not found is 127.
MUST_FAIL = "bash -eo pipefail '{}' && exit 1; (($? != 127))"

# Each reads the path of a block, runs it, and prints a line that says so.
ENDED = "\0\n"
INTERPRETERS = {
    "sh": [
        "bash",
        "-eo",
        "pipefail",
        "-c",
        r'while read -r block; do source "$block" </dev/null; printf "\0\n"; done',
    ],
    "python": [
        sys.executable,
        "-uc",
        "while _block := __import__('sys').stdin.readline().strip():\n"
        "    __import__('importlib').invalidate_caches()\n"
        "    exec(compile(__import__('pathlib').Path(_block).read_text(), _block, 'exec'))\n"
        r"    print('\0')",
    ],
}


@dataclass
class Block:
    line: int
    language: str
    code: str
    output: str | None
    needs: set[str]
    fails: bool


def blocks_of(page):
    text = page.read_text()
    return [
        Block(
            line=text.count("\n", 0, found.start("code")),
            language=found["language"],
            code=found["code"],
            output=found["output"],
            needs=set(re.findall(r"\w+", " ".join(re.findall(r"needs:(.*)", found["marks"])))),
            fails="<!-- fails -->" in found["marks"],
        )
        for found in BLOCK.finditer(text)
    ]


def needs_of(page):
    return {need for block in blocks_of(page) for need in block.needs}


def pictures_of(page):
    return set(re.findall(r"!\[[^\]]*\]\((?:[^)]*/)?images/([^)/]+)\)", page.read_text()))


def agrees(expected, printed):
    def tokens(text):
        return re.findall(rf"{NUMBER.pattern}|\S", text)

    def same(first, second):
        if WHOLE_NUMBER.fullmatch(first):
            return bool(NUMBER.fullmatch(second)) and Decimal(first) == Decimal(second)
        if NUMBER.fullmatch(first) and NUMBER.fullmatch(second):
            return math.isclose(float(first), float(second), rel_tol=0.02)
        return first == second

    found = tokens(printed)
    starts = [0]
    for piece in map(tokens, expected.split("...")):
        ends = [
            start + len(piece)
            for start in starts
            if start + len(piece) <= len(found)
            and all(same(token, found[start + i]) for i, token in enumerate(piece))
        ]
        if not ends:
            return False
        starts = range(ends[0], len(found) + 1)
    return ends[-1] == len(found)


class Reader:
    """Types the blocks of one page, in `scratch`/work."""

    def __init__(self, stack, scratch, data, slurm):
        self.stack, self.scratch, self.slurm, self.interpreters = stack, scratch, slurm, {}
        self.folder = scratch / "work"
        self.folder.mkdir()
        (self.folder / "experiments").symlink_to(EXPERIMENTS)
        mirror = scratch / "mirror"  # what `kernsieve fetch` finds in place of the network
        mirror.mkdir()
        for name, path in {path.name: path for path in data.rglob("*.*")}.items() if data else ():
            (mirror / name).symlink_to(path.resolve())
        (scratch / "kernsieve.pc").write_text(
            "Name: kernsieve\nDescription: the library as built\nVersion: 0\n"
            f"Cflags: -I{ROOT}/src/include\n"
            f"Libs: -L{BUILD}/src -Wl,-rpath,{BUILD}/src -lkernsieve\n"
        )
        self.env = {
            **os.environ,
            **LOCAL_MPI,
            **(slurm.settings if slurm else {}),
            "PATH": f"{BUILD}:{Path(sys.executable).parent}:{os.environ['PATH']}",
            "PYTHONPATH": str(BUILD / "python"),
            "PKG_CONFIG_PATH": str(scratch),
            "KERNSIEVE_PYTHON": sys.executable,
            "KERNSIEVE_DATA": str(mirror),
            "KERNSIEVE_MIRROR": f"file://{mirror}",
            "XDG_CACHE_HOME": str(scratch / "cache"),
            "MPLCONFIGDIR": str(BUILD / "matplotlib"),  # so that pages share its list of fonts
            "MPLBACKEND": "agg",
        }

    def interpreter(self, language):
        if language not in self.interpreters:
            process = subprocess.Popen(
                [*(self.slurm.prefix if self.slurm else []), *INTERPRETERS[language]],
                cwd=self.folder,
                env=self.env,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            self.interpreters[language] = self.stack.enter_context(process)
        return self.interpreters[language]

    def run(self, block):
        """What the block prints."""
        path = self.scratch / f"line-{block.line}"
        path.write_text(block.code)
        if block.language == "octave" or block.fails:
            command = MUST_FAIL if block.fails else "octave-cli --norc --no-history '{}'"
            script, path = path, path.with_suffix(".sh")
            path.write_text(f"{command.format(script)} || exit 1")
        process = self.interpreter("python" if block.language == "python" else "sh")
        print(path, file=process.stdin, flush=True)
        printed = ""
        while not printed.endswith(ENDED):
            line = process.stdout.readline()
            assert line, f"the block at line {block.line} did not end as it should:\n{printed}"
            printed += line
        if "slurm" in block.needs:
            wait_for(lambda: not self.slurm.run("squeue", "-h").stdout)
        return printed.removesuffix(ENDED)


def follow(page, scratch, data=None, slurm=None):
    """Runs a page. Returns its faults, and the pictures of it that its examples wrote."""
    faults = []
    with contextlib.ExitStack() as stack:
        reader = Reader(stack, scratch, data, slurm)
        for block in blocks_of(page):
            assert block.language not in ("bash", "shell", "py"), "name it `sh` or `python`"
            if named := FILE_NAME.match(block.code):
                path = reader.folder / named[1]
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(block.code)
            elif block.language in ("sh", "python", "octave"):
                printed = reader.run(block)
                print(f"--- {page.name}:{block.line}: {block.code.splitlines()[0]}\n{printed}")
                if block.output is not None and not agrees(block.output, printed):
                    faults.append(f"the block at line {block.line} printed something else")
    lenders = [other for other in PAGES if other != page and blocks_of(other)]
    shown_elsewhere = {name for other in lenders for name in pictures_of(other)}
    written = []
    for name in sorted(pictures_of(page)):
        if paths := list(reader.folder.rglob(name)):
            written.append(max(paths, key=os.path.getmtime))
        elif name.startswith(page.stem) or name not in shown_elsewhere:
            faults.append(f"no example wrote {name}")
    return faults, written


@pytest.mark.parametrize(
    "page", PAGES, ids=lambda page: str(page.relative_to(ROOT)).removeprefix("docs/")
)
def test_page(page, tmp_path, request, require):
    needs = needs_of(page)
    fixtures = {need: request.getfixturevalue(need) for need in needs & {"data", "slurm"}}
    for need in needs - fixtures.keys():
        require(shutil.which(PROGRAMS[need]), need)
    assert follow(page, tmp_path, **fixtures)[0] == []
    for name in pictures_of(page):
        assert (DOCS / "images" / name).stat().st_size < LARGEST_PICTURE, name


def test_the_poisson_example_has_its_six_decimals(tmp_path, capsys):
    follow(DOCS / "guides" / "derivatives.md", tmp_path)
    printed = re.search(r"^prediction\n(.*)", capsys.readouterr().out, re.MULTILINE)
    assert round(float(printed[1]), 6) == round(1 / 36, 6)


def faults_of(text, folder):
    (folder / "page.md").write_text(text.replace("~~~", "```"))
    return follow(folder / "page.md", folder)[0]


@pytest.mark.parametrize(
    ("output", "is_right"),
    [
        ("error 0.101 in 3 s", True),
        ("error   0.1 in ... s", True),
        ("...", True),
        ("error 0.103 in ... s", False),
        ("error -0.1 in ... s", False),
        ("score 0.1 in ... s", False),
        ("error 0.1", False),
        ("0.1 in ...", False),
    ],
)
def test_the_runner_checks_output(tmp_path, output, is_right):
    text = (
        "~~~yaml\n# error.yaml\n0.1\n~~~\n~~~sh\ntail -n 1 error.yaml > copy\n~~~\n"
        "~~~python\nerror = float(open('copy').read())\n~~~\n"
        f"~~~python\nprint('error', error, 'in 3 s')\n~~~\n\n~~~text\n{output}\n~~~\n"
    )
    assert (faults_of(text, tmp_path) == []) == is_right


@pytest.mark.parametrize(
    ("expected", "printed", "is_right"),
    [
        ("1000 rows", "1000 rows", True),
        ("1000 rows", "999 rows", False),
        ("1000 rows", "1000.5 rows", False),
        ("1000 rows", "no rows", False),
        ("12345678901234567890", "12345678901234567891", False),
        ("error 99.9", "error 100", True),
    ],
)
def test_the_runner_wants_whole_numbers_exactly(expected, printed, is_right):
    assert agrees(expected, printed) == is_right


def test_the_runner_misses_a_picture(tmp_path):
    text = "~~~sh\nmkdir out; touch out/a.png\n~~~\n![a](../images/a.png) ![b](../images/b.png)"
    assert faults_of(text, tmp_path) == ["no example wrote b.png"]


@pytest.mark.parametrize(
    "text",
    [
        "~~~sh\nfalse\ntrue\n~~~",
        "~~~sh\nfalse | cat\n~~~",
        "~~~python\n1 / 0\n~~~",
        "<!-- fails -->\n~~~sh\ntrue\n~~~",
        "<!-- fails -->\n~~~sh\nno-such-command\n~~~",
        "<!-- fails -->\n~~~sh\nno-such-command | cat\n~~~",
    ],
)
def test_the_runner_checks_how_a_block_ends(tmp_path, text):
    with pytest.raises(AssertionError, match="did not end as it should"):
        faults_of(text, tmp_path)


@pytest.mark.parametrize("code", ["exit 2", "false | cat"])
def test_the_runner_goes_on_after_a_block_that_must_fail(tmp_path, code):
    text = f"<!-- fails -->\n~~~sh\n{code}\n~~~\n~~~sh\necho on\n~~~\n~~~text\non\n~~~"
    assert faults_of(text, tmp_path) == []


def update(page):
    needs = needs_of(page)
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        data = Path(os.environ["KERNSIEVE_DATA"]) if "data" in needs else None
        slurm = stack.enter_context(private_slurm(LOCAL_MPI)) if "slurm" in needs else None
        faults, pictures = follow(page, scratch, data, slurm)
        for path in pictures:
            (DOCS / "images").mkdir(exist_ok=True)
            shutil.copyfile(path, DOCS / "images" / path.name)
            print(f"docs/images/{path.name}: {path.stat().st_size // 1000} kB")
    return [f"{page.name}: {fault}" for fault in faults]


if __name__ == "__main__":
    faults = [fault for page in sys.argv[1:] for fault in update(Path(page).resolve())]
    sys.exit("\n".join(faults) or None)
