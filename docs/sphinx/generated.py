"""The generated parts of the reference, as Markdown. A page names them in markers."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import program
from program import ROOT, Parameter

SHARED_BY = 6  # a parameter that so many have is described once


def escaped(text: str) -> str:
    """Plain text, in which only backticks are markup."""
    return re.sub(r"(`[^`]*`)|([\\*_<>\[\]|&])", lambda found: found[1] or f"\\{found[2]}", text)


def sentence(text: str) -> str:
    """With a capital, unless it begins with a name or a formula."""
    is_word = re.match(r"(?!auto |standard z|online|test_)[a-z-]+[ ,:;']", text + " ")
    return escaped(text[0].upper() + text[1:] if is_word else text).rstrip(".") + "."


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines) + "\n" if lines[2:] else ""


def meanings(what: str, named: dict[str, str]) -> str:
    return table([what, "Meaning"], ([f"`{name}`", sentence(text)] for name, text in named.items()))


def comment(path: str) -> str:
    """The comment at the head of a C file. An indented paragraph is a formula."""
    text = (ROOT / path).read_text()
    assert text.startswith("/* "), f"{path} needs a comment at its head"
    body = re.sub(r"^(/\*| \*) ?", "", text[: text.index("*/")].rstrip(), flags=re.MULTILINE)
    return "".join(
        f"```text\n{re.sub('(?m)^    ', '', part)}\n```\n\n"
        if part.startswith("    ")
        else f"{escaped(part)}\n\n"
        for part in body.split("\n\n")
    )


def source_of(kind: str, name: str) -> str:
    paths = (ROOT / "src" / f"{kind}s").glob("*.c")
    (path,) = [path for path in paths if f"ksv_{name}_{kind} =" in path.read_text()]
    return str(path.relative_to(ROOT))


def parameter_table(parameters: Iterable[Parameter]) -> str:
    def meaning(it: Parameter) -> str:
        searched = f" `tune` searches {escaped(it.searched)}." * bool(it.searched)
        takes = it.takes.replace(">=", "≥").replace("<=", "≤")
        takes = re.sub(r"\b\d{5,}\b", lambda number: f"{int(number[0]):,}", takes)
        return f"{sentence(it.help)}<br><small>It takes {escaped(takes)}.{searched}</small>"

    return table(
        ["Parameter", "Default", "Meaning"],
        (
            [f"`{it.name}`", f"`{it.default}`" if it.default else "Required", meaning(it)]
            for it in parameters
        ),
    )


def shared_among(names: Iterable[str]) -> list[Parameter]:
    """Of parameters with one name, only the commonest is shared."""
    counts = Counter(it for name in names for it in program.parameters(name))
    commonest = {it.name: it for it, count in reversed(counts.most_common()) if count >= SHARED_BY}
    return sorted(commonest.values(), key=lambda it: it.name)


def parameters_of(name: str, shared: list[Parameter], link: str) -> str:
    own = [it for it in program.parameters(name) if it not in shared]
    others = ", ".join(f"`{it.name}`" for it in program.parameters(name) if it in shared)
    also = f"It {'also ' * bool(own)}takes these [shared parameters]({link}): {others}.\n\n"
    return parameter_table(own) + also * bool(others)


def shared_by_learners() -> list[Parameter]:
    return shared_among([*program.listed("Stream"), *program.listed("Batch")])


def learners(kind: str) -> str:
    listed = dict(sorted(program.listed(kind).items()))
    rows = ([f"[`{name}`](#{name})", escaped(summary)] for name, summary in listed.items())
    text = table(["Learner", "What it is"], rows)
    for name in listed:
        citation, rule = comment(source_of("learner", name)).split("\n\n", 1)
        text += f"### {name}\n\n*{citation}*\n\n{rule}"
        text += parameters_of(name, shared_by_learners(), "#shared-parameters")
    return text


def learner_parameters() -> str:
    return parameter_table(shared_by_learners())


def kernels() -> str:
    listed = program.listed("Kernels")
    rows = ([f"`{name}`", escaped(formula)] for name, formula in listed.items())
    sources = dict.fromkeys(source_of("kernel", name) for name in listed)
    return table(["Kernel", "κ"], rows) + "".join(map(comment, sources))


def problems() -> str:
    listed = program.listed("Problems")
    del listed["table"]  # which has a section of its own
    shared = shared_among(listed)
    text = ""
    for name, summary in listed.items():
        paper = f" *{escaped(program.paper(name))}.*" * bool(program.paper(name))
        text += f"### {name}\n\n{sentence(summary)}{paper}\n\n"
        text += parameters_of(name, shared, "#shared-parameters")
    return f"{text}### Shared parameters\n\n{parameter_table(shared)}"


def keys(name: str) -> str:
    return parameter_table(program.parameters(name))


def metrics() -> str:
    return meanings("Metric", program.listed("Metrics"))


def data_sets() -> str:
    listed = program.listed("Data sets").items()
    rows = ([f"`{name}`", *map(escaped, about.split(": ", 1))] for name, about in listed)
    return table(["Name", "File", "Contents and source"], rows)


def commands() -> str:
    text = ""
    for name in program.commands():
        usage, summary, options = program.output(name, "--help").split("\n\n", 2)
        # A long line breaks only between options.
        lines = [""]
        for word in re.findall(r"\[[^\]]*\]|-\S+ [A-Z]+|\S+", usage)[1:]:
            lines += ["   "] * (len(lines[-1] + word) > 76)
            lines[-1] += f" {word}"
        usage = "\n".join(lines).strip()
        described = program.columns(options)
        for common in ("--plugin FILE", "-h, --help"):
            described.pop(common, None)
        text += f"## {name}\n\n{escaped(summary)}\n\n```text\n{usage}\n```\n\n"
        text += meanings("Option", described)
    return text


def environment() -> str:
    return meanings("Variable", program.environment())


def directive(text: str) -> str:
    return f"```{{eval-rst}}\n{text}\n```\n\n"


def python() -> str:
    import kernsieve

    text = modules = ""
    for name in dict.fromkeys(["Regressor", "Classifier", *kernsieve.__all__]):
        kind = type(getattr(kernsieve, name)).__name__
        if kind == "module":
            modules += f"## kernsieve.{name}\n\n"
            modules += directive(f".. automodule:: kernsieve.{name}\n   :members:")
        elif kind == "function":
            text += directive(f".. autofunction:: kernsieve.{name}")
        else:
            text += directive(
                f".. autoclass:: kernsieve.{name}\n   :members:\n"
                "   :inherited-members: BaseEstimator, RegressorMixin, ClassifierMixin, "
                "_MetadataRequester, BaseException\n"
                "   :exclude-members: get_params, set_params, set_fit_request, "
                "set_partial_fit_request, set_predict_request, set_score_request"
            )
    return f"## kernsieve\n\n{text}{modules}"


def header(name: str) -> str:
    return directive(f".. c:autodoc:: {name}")


def listing(path: str) -> str:
    return f"```c\n{(ROOT / path).read_text()}```\n"


def group_of(layout: dict[str, Any], known: dict[str, str]) -> str:
    """Datasets of one kind share a row, unless their meanings are known."""
    rows = []
    for rule in sorted(layout["datasets"], key=lambda rule: len(rule["axes"]) * bool(known)):
        names = rule.get("names") or [rule["pattern"]]
        axes = ", ".join("one" if axis in (None, "\\1") else axis for axis in rule["axes"])
        kind = [rule["type"] + ", optional" * rule.get("optional", False), axes or "none"]
        if known:
            rows += [[f"`{name}`", *kind, sentence(known[name])] for name in names]
        else:
            rows.append([", ".join(f"`{name}`" for name in names), *kind])
    about = layout.get("attribute_meanings", {})
    attributes = (
        [f"`{name}`", kind, *([sentence(about[name])] if about else [])]
        for name, kind in layout.get("attributes", {}).items()
    )
    return (
        f"{escaped(layout.get('note', ''))}\n\n"
        + table(["Dataset", "Type", "Axes", *["Meaning"] * bool(known)], rows)
        + table(["Attribute", "Type", *["Meaning"] * bool(about)], attributes)
    )


def schema(kind: str) -> str:
    layout = json.loads(max((ROOT / "hdf5_schemas").glob(f"{kind}-*.json")).read_text())
    known = layout["meanings"] | program.listed("Metrics") if "meanings" in layout else {}
    text = f"### The root, in format version {layout['format_version']}\n\n"
    text += group_of(layout, known)
    for pattern, group in layout["groups"].items():
        name = re.sub(r"\[0-9\]\+?", "N", pattern).replace("[.]", ".")
        text += f"### `{name}`\n\n{group_of(group, {})}"
    return text


def changelog() -> str:
    return (ROOT / "CHANGELOG.md").read_text().replace("](docs/", "](")
