"""A label is a learner's name, then the key=value words that tell a configuration apart."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

Words = tuple[str, ...]
T = TypeVar("T")

_WORD = re.compile(r'(?:"(?:\\.|[^"\\])*"|\S)+')


class Name(str):
    """A learner's own label, which is one word whatever it holds."""


def split(label: str) -> Words:
    return tuple(_WORD.findall(label)) or ("",)


def parse(label: str, of_learner: str, of_problem: str) -> Words:
    """With the user's own labels, if they are known."""
    if not of_learner or not label.startswith(of_learner):
        return split(label)
    before, word, after = label[len(of_learner) :].partition(f" problem={of_problem}")
    return (
        Name(of_learner),
        *_WORD.findall(before),
        *[word[1:]] * bool(word),
        *_WORD.findall(after),
    )


def brief(words: Words) -> Words:
    """Every setting that was tuned within a size says so. One word says it for all."""
    said = (re.sub(r"^\w+=tuned-within-(\d+)$", r"max_size=\1", word) for word in words[1:])
    return words[0], *dict.fromkeys(said)


def key(word: str) -> str:
    """A learner's name has the empty key."""
    return word.partition("=")[0] if "=" in word and not isinstance(word, Name) else ""


def value(words: Words, of_key: str) -> str | None:
    found = (word for word in words if key(word) == of_key)
    return next((word.partition("=")[2] if of_key else word for word in found), None)


def problem(words: Words) -> Words:
    return tuple(word for word in words if key(word).partition(".")[0] == "problem")


def learner(words: Words) -> Words:
    return without(words, problem(words))


def title(words: Words) -> str:
    """For a heading, which need not say that a problem's words are the problem's."""
    return " ".join(re.sub("^problem[=.]", "", word) if key(word) else word for word in words)


def filed(words: Words) -> tuple[str, str]:
    """The heading of its problem, and its name below that."""
    return title(problem(words)), " ".join(learner(words))


def without(words: Words, others: Words) -> Words:
    return tuple(word for word in words if word not in others)


def shared(labels: Sequence[Words]) -> Words:
    return tuple(word for word in labels[0] if all(word in other for other in labels))


def matches(label: str, pattern: str) -> bool:
    return label == pattern or fnmatchcase(label, pattern)


def group(items: Iterable[T], by: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[by(item)].append(item)
    return list(groups.values())
