"""Keyword arguments as the library's "key=value" texts, and back."""

import os
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from . import _core

BATCH_LEARNERS = frozenset(name for name, streams, _ in _core.learners() if not streams)
LEARNER_KEYS = {name: keys for name, _, keys in _core.learners()}
KEYS = frozenset(["tune", "max_size", *_core.table_keys()]).union(*LEARNER_KEYS.values())
_LISTS = (
    "ignore",
    "log",
    "categorical",
    "use",
    "missing_values",
    "targets",
    "labels",
    "exogenous",
    "class_weight",
    "sphere",
    "periodic",
    "gradients",
    "widths",
    "lags",
    "tune",
)
# A loaded model's y names its targets, and a data frame is not read from text.
_OF_THE_FILE = ("labels", "task", "header", "delimiter", "decimal", "skip", "dataset", "comments")


def text_of(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def _tuning_texts(wishes: Mapping[str, Any]) -> Iterator[str]:
    for key, values in wishes.items():
        candidates = np.atleast_1d(np.array(values, object))
        if not len(candidates):
            raise ValueError(f"tune lists no value of {key}")
        yield from (
            [f"tune={key}"] if values is True else (f"tune.{key}={text_of(v)}" for v in candidates)
        )


def as_texts(settings: Mapping[str, Any]) -> list[str]:
    """None leaves the default. A list begins with an empty item, so that ["none"] is a name."""
    texts: list[str] = []
    for key, value in settings.items():
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        if is_list and key not in _LISTS and key in KEYS:
            raise ValueError(f"{key} takes a single value, not {value!r}")
        if key == "tune" and isinstance(value, Mapping):
            texts += _tuning_texts(value)
        elif key in ("class_weight", "periodic") and isinstance(value, Mapping):
            texts += as_texts({key: [f"{name}:{number}" for name, number in value.items()]})
        elif is_list:
            texts += [f"{key}="] * (key != "labels") + [f"{key}={item}" for item in value]
        elif value is not None:
            texts.append(f"{key}={text_of(value)}")
    return texts


def value_of(text: str) -> object:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False}.get(text, text)


def as_keywords(texts: Iterable[str], is_series: bool) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    listed: dict[str, Any] = {}
    for key, _, text in (item.partition("=") for item in texts):
        if key in _OF_THE_FILE or (key in ("target", "targets") and not is_series):
            continue
        if key.startswith("tune."):
            listed.setdefault(key.removeprefix("tune."), []).append(value_of(text))
        elif key in _LISTS:
            keywords.setdefault(key, []).extend(
                [value_of(text) if key in ("widths", "lags") else text] if text else []
            )
        else:
            is_name = key in ("target", "functional", "weight")
            keywords["random_state" if key == "seed" else key] = text if is_name else value_of(text)
    named = [name for name in keywords.pop("tune", []) if name != "false"]
    if named or listed:
        keywords["tune"] = "true" in named or dict.fromkeys(named, True) | listed
    return {key: value for key, value in keywords.items() if value not in (["none"], "")}
