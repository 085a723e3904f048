"""A label is a learner's name, then the key=value words that tell a configuration apart."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

Words = tuple[str, ...]

_WORD = re.compile(r'(?:"(?:\\.|[^"\\])*"|\S)+')


def split(label: str) -> Words:
    return tuple(_WORD.findall(label)) or ("",)


def key(word: str) -> str:
    """A learner's name has the empty key."""
    return word.partition("=")[0] if "=" in word else ""


def value(words: Words, of_key: str) -> str | None:
    return next((word.partition("=")[2] or word for word in words if key(word) == of_key), None)


def problem(words: Words) -> Words:
    return tuple(word for word in words if word.startswith("problem."))


def without(words: Words, others: Words) -> Words:
    return tuple(word for word in words if word not in others)


def shared(labels: Sequence[Words]) -> Words:
    return tuple(word for word in labels[0] if all(word in other for other in labels))


def matches(label: str, pattern: str) -> bool:
    return label == pattern or fnmatchcase(label, pattern)
