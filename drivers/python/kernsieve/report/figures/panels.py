"""Deals many labelled lines into panels of a few, so that each can be told from the others."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass

from .. import labels
from ..labels import Words, group

MOST_LINES = 7
MOST_PROBLEMS = 20


@dataclass(frozen=True)
class Hand:
    """The title has the words that all members share, and their names have the rest."""

    title: str
    members: list[int]
    names: list[str]


def _chunks(members: list[int]) -> list[list[int]]:
    size = math.ceil(len(members) / math.ceil(len(members) / MOST_LINES))
    return [members[i : i + size] for i in range(0, len(members), size)]


def _divide(members: list[int], words: Sequence[Words]) -> list[list[int]]:
    """By learner, then by the parameter that makes the fewest panels."""
    if len(members) <= MOST_LINES:
        return [members]

    def by(key: str) -> list[list[int]]:
        return group(members, lambda i: labels.value(words[i], key))

    if len(learners := by("")) > 1:
        packed: list[list[int]] = []
        for learner in learners:
            if packed and len(packed[-1]) + len(learner) <= MOST_LINES:
                packed[-1] += learner
            else:
                packed += _divide(learner, words)
        return packed
    keys = dict.fromkeys(labels.key(word) for i in members for word in words[i])
    splits = [split for split in map(by, keys) if 1 < len(split) <= len(members) / 3]
    if not splits:
        return _chunks(members)
    best = min(splits, key=lambda split: sum(len(_chunks(part)) for part in split))
    return [panel for part in best for panel in _divide(part, words)]


def by_problem(
    members: Sequence[int], words: Sequence[Words], units: Callable[[int], Hashable]
) -> list[list[int]]:
    """Problems share a panel only in the same units, and if a panel each would hold little."""
    parts = []
    for alike in group(members, units):
        problems = group(alike, lambda i: labels.problem(words[i]))
        parts += [alike] if len(problems) > min(len(alike) / 2, MOST_PROBLEMS) else problems
    return parts


def deal(
    members: Sequence[int],
    words: Sequence[Words],
    units: Callable[[int], Hashable],
    may_divide: bool = True,
) -> list[Hand]:
    hands = []
    for problem in by_problem(members, words, units):
        parts = _divide(problem, words) if may_divide else [problem]
        for part in parts:
            common = labels.shared([words[i] for i in part])
            if len(part) == 1 or len(parts) == 1:
                common = labels.problem(common)
            names = [" ".join(labels.without(words[i], common) or words[i]) for i in part]
            hands.append(Hand(labels.title(common), part, names))
    return hands


def left_out(shown: int, count: int, what: str) -> str:
    """The sentence of a caption that owns up to a limit."""
    if shown == count:
        return ""
    return f"These are the {shown} of {count:,} {what} that end lowest; --only picks others."
