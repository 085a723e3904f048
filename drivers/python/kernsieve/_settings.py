"""Keyword arguments as the library's "key=value" texts, and back."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _core

POOL_LEARNERS = frozenset(name for name, streams, _ in _core.learners() if not streams)
KEYS = frozenset(_core.table_keys()).union(*(keys for *_, keys in _core.learners()))
_LISTS = ("ignore", "log", "categorical", "use", "missing_values", "targets", "labels")
# A loaded model's y names its targets, and a data frame is not read from text.
_OF_THE_FILE = ("labels", "task", "header", "delimiter", "decimal", "skip", "dataset")


def text_of(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def as_texts(settings: Mapping[str, Any]) -> list[str]:
    """None leaves the default. A list begins with an empty item, so that ["none"] is a name."""
    texts = []
    for key, value in settings.items():
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        if is_list and key not in _LISTS and key in KEYS:
            raise ValueError(f"{key} takes a single value, not {value!r}")
        if is_list:
            texts += [f"{key}="] * (key != "labels") + [f"{key}={item}" for item in value]
        elif value is not None:
            texts.append(f"{key}={text_of(value)}")
    return texts


def _value_of(text: str) -> object:
    for kind in (int, float):
        try:
            return kind(text)
        except ValueError:
            pass
    return {"true": True, "false": False}.get(text, text)


def as_keywords(texts: Iterable[str], is_series: bool) -> dict[str, Any]:
    keywords: dict[str, Any] = {}
    for key, _, text in (item.partition("=") for item in texts):
        if key in _OF_THE_FILE or (key in ("target", "targets") and not is_series):
            continue
        if key in _LISTS:
            keywords.setdefault(key, []).extend([text] if text else [])
        else:
            is_name = key in ("target", "functional")
            keywords["random_state" if key == "seed" else key] = (
                text if is_name else _value_of(text)
            )
    return {key: value for key, value in keywords.items() if value not in (["none"], "")}
