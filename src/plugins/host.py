"""Runs one plug-in for kernsieve, whose side is host.c. The program holds this text."""

from __future__ import annotations

import ast
import ctypes
import functools
import importlib.util
import inspect
import io
import itertools
import json
import linecache
import numbers
import os
import random
import re
import signal
import socket
import struct
import sys
import traceback
import types
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

# Each rank has one core, and sums must not depend on a count of threads.
for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR"):
    os.environ[f"{library}_NUM_THREADS"] = "1"
try:
    import numpy as np
except ImportError:
    HAS_NUMPY = False
else:
    HAS_NUMPY = True

SEED, REQUIRED = "random_state", inspect.Parameter.empty
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
FLAGS = {"yes": True, "on": True, "no": False, "off": False}
WORDS = {"none": None, "true": True, "false": False}
NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|inf)")
ANSWER, FAILURE, QUESTION = range(3)


class Refusal(Exception):
    """The plug-in breaks a rule. `culprit` is the function or class that does."""

    def __init__(self, message: str, culprit: object = None) -> None:
        super().__init__(message)
        self.culprit = culprit


def is_users(file: object) -> bool:
    """Whether it is no installed library's."""
    return (
        isinstance(file, str)
        and os.path.isabs(file)
        and os.path.isfile(file)
        and not file.startswith(STANDARD_LIBRARY)
        and not {"site-packages", "dist-packages"} & set(Path(file).parts)
    )


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def as_text(default: object) -> str | None:
    if default is REQUIRED or default is None:
        return None if default is REQUIRED else "none"
    is_plain = isinstance(default, (str, numbers.Real, tuple, list))
    return (
        " ".join(str(default).split()) if is_plain and " at 0x" not in str(default) else "default"
    )


def as_value(text: str) -> Any:
    if text in WORDS:
        return WORDS[text]
    if NUMBER.fullmatch(text):
        return int(text) if text.lstrip("+-").isdigit() else float(text)
    return ast.literal_eval(text) if text.startswith(("(", "[", "{")) else text


def summary_of(call: Any) -> str | None:
    lines = (getattr(call, "func", call).__doc__ or "").strip().splitlines()
    return lines[0] if lines else None


def takes_kernel(model: Any) -> bool:
    return "kernel" in inspect.signature(model.fit_steps).parameters


class Maker:
    """A class or function that the file lists."""

    def __init__(self, name: object, call: Any, ranges: Mapping[str, Any]) -> None:
        if not isinstance(name, str) or not callable(call):
            raise Refusal(
                f"{name!r} must be a name, with a class or function that is not yet called"
            )
        self.name, self.call, self.ranges = name, call, ranges
        found = inspect.signature(call).parameters.values()
        self.defaults = {
            each.name: each.default
            for each in found
            if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY) and each.name[0] != "_"
        }
        if any(each.kind == each.VAR_KEYWORD for each in found) and hasattr(call, "get_params"):
            self.defaults = call().get_params(deep=False) | self.defaults
        self.texts = {each.name for each in found if each.annotation in (str, "str")}
        self.takes_seed = SEED in self.defaults
        self.defaults.pop(SEED, None)
        for key, ends in ranges.items():
            if key not in self.defaults:
                raise Refusal(f"RANGES names {key!r}, which is no keyword argument of {name}")
            if not (
                isinstance(ends, (tuple, list)) and len(ends) == 2 and all(map(is_number, ends))
            ):
                raise Refusal(
                    f"the range of {name}'s {key} must be two numbers; list words in tune"
                )

    def is_whole(self, key: str) -> bool:
        default = self.defaults[key]
        if key not in self.ranges:
            return key == "features" and type(default) is int
        return not isinstance(default, float) and all(type(end) is int for end in self.ranges[key])

    def describe(self) -> dict[str, object]:
        params = [
            {
                "name": key,
                "default": as_text(default),
                "is_whole": self.is_whole(key),
                "range": [float(end) for end in self.ranges.get(key, ())],
            }
            for key, default in self.defaults.items()
        ]
        return {"name": self.name, "summary": summary_of(self.call), "params": params}

    def describe_learner(self) -> dict[str, object]:
        inner = self.call.func if isinstance(self.call, functools.partial) else self.call
        if isinstance(inner, type):
            like = inner
        elif any(default is REQUIRED for default in self.defaults.values()):
            raise Refusal(f"{self.name} is no class, so all its arguments need defaults", inner)
        else:
            like = self.make("0")

        def has(method: str) -> bool:
            return callable(getattr(like, method, None))

        has_centres = has("fit_steps") and takes_kernel(like)
        if not has_centres and not (
            has("predict") and any(map(has, ("fit", "partial_fit", "fit_steps")))
        ):
            raise Refusal(
                f"{self.name} needs predict(X), and fit(X, y) or partial_fit(X, y) "
                "or fit_steps(X, y)",
                inner,
            )
        return self.describe() | {
            "has_steps": has("fit_steps"),
            "takes_kernel": has_centres,
            "is_stream": has("partial_fit"),
            "can_save": has("get_state") and has("set_state"),
            "forgets": getattr(like, "forgets", False) is True,
            "has_size": has("size"),
            "has_operations": has("operations"),
        }

    def describe_problem(self) -> dict[str, object]:
        flags = ("is_in_time_order", "has_symbols")
        return self.describe() | {flag: bool(getattr(self.call, flag, False)) for flag in flags}

    def value_of(self, key: str, text: str) -> Any:
        default, value = self.defaults[key], text if key in self.texts else as_value(text)
        if isinstance(value, str) and isinstance(default, bool):
            value = FLAGS.get(value.lower(), value)
        # scikit-learn judges its own values, and often takes a word in place of a number.
        is_judged = hasattr(getattr(self.call, "func", self.call), "_parameter_constraints")
        if isinstance(value, str) and isinstance(default, numbers.Real) and not is_judged:
            wanted = "a number" if is_number(default) else "true or false"
            raise Refusal(f"{key} is {value!r}, but {self.name} needs {wanted}")
        if key in self.ranges and is_number(value) and not self.is_whole(key):
            return float(value)
        is_count = type(default) is int and type(value) is float and value > 1 and value % 1 == 0
        return int(value) if is_count else value

    def make(self, seed: str, *pairs: str) -> Any:
        settings = {key: self.value_of(key, pairs[2 * i + 1]) for i, key in enumerate(pairs[::2])}
        # CatBoost refuses a seed under both of its names.
        if self.takes_seed and (self.defaults | settings).get("random_seed") is None:
            settings[SEED] = int(seed)
        return self.call(**settings)


def seed_shared_generators(seed: str) -> None:
    random.seed(int(seed))
    np.random.seed(int(seed))


def as_numbers(values: object, what: str, culprit: object) -> Any:
    try:
        if values is None or np.iscomplexobj(np.asarray(values)):
            raise TypeError
        return np.asarray(values, float)
    except (TypeError, ValueError):
        raise Refusal(f"{what} must be real numbers, not {values!r:.80}", culprit) from None


def packed(*parts: Any) -> bytes:
    return b"".join(np.asarray(part, float).tobytes() for part in parts)


def as_rows(given: object, count: int, what: str, culprit: object = None) -> Any:
    rows = np.asarray(given)
    if rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= count):
        raise Refusal(
            f"{what} must be row numbers from 0 to {count - 1}, not {given!r:.80}", culprit
        )
    return rows


class Kernel:
    """The program's kernel, between the functionals of the training rows."""

    def __init__(self, ask: Callable[[bytes, int], bytearray], known: Any) -> None:
        self._ask, self.is_open = ask, False
        self.diagonal, functionals = known[:-1].reshape(2, -1)
        self.functionals, self.sigma = functionals.astype(int), float(known[-1])

    def __call__(self, given: object) -> Any:
        """Those rows of the kernel matrix."""
        count = len(self.diagonal)
        rows = as_rows(given, count, "the kernel's argument")
        if not self.is_open:
            raise Refusal("the kernel can be used only within its own fit_steps")
        values = self._ask(packed(rows), 8 * rows.size * count)
        return np.frombuffer(values, float).reshape(*rows.shape, count)


class Learner:
    def __init__(self, model: Any) -> None:
        self.model, self.has_learnt = model, False
        self.kernel: Kernel | None = None
        self.steps: Iterator[Any] = iter(())

    def begin(self, x: Any, y: Any, kernel: Kernel | None) -> None:
        def steps() -> Iterator[Any]:
            method = self.model.fit_steps
            given = method(x, y, kernel=kernel) if kernel else method(x, y)
            if not isinstance(given, Iterator):
                raise Refusal("fit_steps must yield after each step", method)
            yield from given

        self.kernel, self.steps = kernel, steps()

    def step(self) -> bytes:
        """Empty if there is none left."""
        if self.kernel is None:
            return next((packed(self.size()) for _ in self.steps), b"")
        self.kernel.is_open = True
        taken = list(itertools.islice(self.steps, 1))
        self.kernel.is_open = False
        if not taken:
            return b""
        method = self.model.fit_steps
        if not isinstance(taken[0], (tuple, list)) or len(taken[0]) != 2:
            raise Refusal("fit_steps must yield the centres' rows and their weights", method)
        rows = as_rows(taken[0][0], len(self.kernel.diagonal), "the centres", method)
        weights = as_numbers(taken[0][1], "weights", method)
        if rows.ndim != 1 or weights.shape != rows.shape:
            raise Refusal(
                f"fit_steps yielded the shapes {rows.shape} and {weights.shape}, and must yield "
                "one weight for each centre",
                method,
            )
        return packed(len(rows), rows, weights)

    def size(self) -> float:
        return self.count("size", 2**53)

    def count(self, name: str, limit: float) -> float:
        method = getattr(self.model, name, None)
        count = method() if callable(method) else 0
        if not (is_number(count) and 0 <= count < limit):
            raise Refusal(f"{name} must return a count, not {count!r:.80}", method)
        return float(count)

    def predict(self, x: Any) -> Any:
        """A classifier's confidence serves better than its label, to choose among many classes."""
        model = self.model
        classes = getattr(model, "classes_", None)
        tells_signs = classes is not None and list(classes) == [-1, 1]
        if tells_signs and hasattr(model, "predict_proba"):
            values = 2 * np.asarray(model.predict_proba(x))[:, 1] - 1
        elif tells_signs and hasattr(model, "decision_function"):
            values = model.decision_function(x)
        else:
            values = model.predict(x)
        values = as_numbers(values, "predictions", model.predict)
        if values.size != len(x) or values.shape not in ((), (len(x),), (len(x), 1)):
            raise Refusal(
                f"predict returned the shape {values.shape}, and must return ({len(x)},): "
                "one value for each row",
                model.predict,
            )
        return values.reshape(-1)

    def learn(self, x: Any, y: Any) -> Any:
        """Predicts each row, and then learns it. It stops once it has diverged."""
        predictions = np.full(len(y), np.nan)
        for i in range(len(y)):
            row, extras = slice(i, i + 1), {}
            predictions[i] = self.predict(x[row].copy())[0] if self.has_learnt else 0
            if not np.isfinite(predictions[i]):
                break
            if (
                not self.has_learnt
                and "classes" in inspect.signature(self.model.partial_fit).parameters
            ):
                extras["classes"] = np.array([-1.0, 1.0])
            self.model.partial_fit(x[row], y[row], **extras)
            self.has_learnt = True
        return predictions

    def save(self) -> bytes:
        method, out = self.model.get_state, io.BytesIO()
        state = method()
        if not isinstance(state, Mapping):
            raise Refusal("get_state must return a dict of arrays", method)
        with zipfile.ZipFile(out, "w") as archive:
            for key, value in state.items():
                array = np.asarray(value)
                if not isinstance(key, str) or array.dtype.hasobject:
                    raise Refusal(
                        f"get_state must name arrays of numbers or text, and {key!r} does not; "
                        "nothing is saved by pickle",
                        method,
                    )
                with archive.open(f"{key}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)
        return out.getvalue()

    def restore(self, saved: bytearray) -> None:
        with np.load(io.BytesIO(saved), allow_pickle=False) as arrays:
            self.model.set_state({key: arrays[key] for key in arrays.files})
        self.has_learnt = True


def drawn_set(maker: Maker, x: object, y: object) -> tuple[Any, Any]:
    inputs, targets = (as_numbers(each, "rows", maker.call) for each in (x, y))
    return (
        inputs[:, None] if inputs.ndim == 1 else inputs,
        targets[:, None] if targets.ndim == 1 else targets,
    )


def drawn_changes(maker: Maker, changes: object, like: list[Any]) -> list[Any]:
    if not isinstance(changes, Mapping) or not all(
        isinstance(step, numbers.Integral)
        and 0 <= int(step) < 2**53
        and isinstance(test, (tuple, list))
        and len(test) == 2
        for step, test in changes.items()
    ):
        raise Refusal(
            f"the fifth value of {maker.name} must be a dict, as in {{step: (X_test, y_test)}}",
            maker.call,
        )
    parts = []
    for step in sorted(changes):
        x, y = drawn_set(maker, *changes[step])
        if [x.shape, y.shape] != like:
            raise Refusal(
                f"the test set of {maker.name} has the shapes {x.shape} and {y.shape} after step "
                f"{step}, and must keep {like[0]} and {like[1]}",
                maker.call,
            )
        parts += [step, x, y]
    return parts


def drawn_rows(maker: Maker, drawn: Any) -> list[Any]:
    if not isinstance(drawn, (tuple, list)) or len(drawn) not in (4, 5):
        raise Refusal(f"{maker.name} must return X, y, X_test, y_test", maker.call)
    (x, y), (test_x, test_y) = drawn_set(maker, *drawn[:2]), drawn_set(maker, *drawn[2:4])
    if not all(
        own.ndim == test.ndim == 2
        and own.size > 0
        and (len(own), len(test)) == (len(x), len(test_x))
        and (own.shape[1] == test.shape[1] or len(test) == 0)
        for own, test in ((x, test_x), (y, test_y))
    ):
        shapes = ", ".join(str(np.shape(each)) for each in drawn[:4])
        raise Refusal(
            f"{maker.name} returned the shapes {shapes}, and must return X, y, X_test, y_test "
            "with the shapes (n, d), (n,), (m, d), (m,), or (n, k) and (m, k) for k outputs",
            maker.call,
        )
    changes = drawn[4] if len(drawn) == 5 else {}
    later = drawn_changes(maker, changes, [test_x.shape, test_y.shape])
    counts = [len(x), len(test_x), x.shape[1], y.shape[1], len(changes)]
    return [counts, x, test_x, y, test_y, *later]


class Host:
    """Each on_ method answers the request of that name."""

    def __init__(self, channel: socket.socket) -> None:
        self.channel, self.source = channel, channel.makefile("rb")
        self.path = Path()
        self.metrics: Mapping[str, Any] = {}
        self.makers: dict[str, Maker] = {}
        self.listed: dict[str, list[Maker]] = {}
        self.helpers: list[str] = []
        self.modules = set(sys.modules)
        self.learners: dict[str, Learner] = {}
        self.blocks: list[bytearray] = []

    def send(self, kind: int, message: bytes) -> None:
        self.channel.sendall(struct.pack("2Q", kind, len(message)) + message)

    def ask(self, question: bytes, length: int) -> bytearray:
        self.send(QUESTION, question)
        return bytearray(self.source.read(length))

    def find_helpers(self) -> list[str]:
        """The user's own modules that have come since the last look."""
        if len(sys.modules) == len(self.modules):
            return []
        fresh = [module for name, module in list(sys.modules.items()) if name not in self.modules]
        self.modules = set(sys.modules)
        files = {getattr(module, "__dict__", {}).get("__file__") for module in fresh}
        return sorted(str(file) for file in files - {str(self.path)} if is_users(file))

    def refuse_late_helpers(self) -> None:
        if late := self.find_helpers():
            raise Refusal(f"import {late[0]} at the top of the file, so that its edits are noticed")

    def on_load(self, path: str) -> None:
        self.path = Path(path)
        if not HAS_NUMPY:
            raise ImportError("No module named 'numpy'")
        sys.path.append(str(self.path.parent))
        # Under its own name where that is free, so that worker processes can import it.
        name = self.path.stem
        found = name.isidentifier() and name not in sys.modules and importlib.util.find_spec(name)
        name = name if found and found.origin == path else "kernsieve_plugin"
        module = sys.modules[name] = types.ModuleType(name)
        module.__file__ = path
        seed_shared_generators("0")
        exec(compile(bytes(self.blocks[0]), path, "exec", dont_inherit=True), vars(module))
        self.helpers = self.find_helpers()
        tables = {
            key: vars(module).get(key, {}) for key in ("LEARNERS", "PROBLEMS", "METRICS", "RANGES")
        }
        ranges = tables.pop("RANGES")
        for key, table in tables.items():
            if not isinstance(table, Mapping):
                raise Refusal(f'{key} must be a dict, such as {{"name": Class}}')
        self.metrics = tables.pop("METRICS")
        for key, call in self.metrics.items():
            if not isinstance(key, str) or not callable(call):
                raise Refusal(f"{key!r} in METRICS must be a name, with a function")
        if not isinstance(ranges, Mapping) or not all(
            name in tables["LEARNERS"] and isinstance(own, Mapping) for name, own in ranges.items()
        ):
            raise Refusal('RANGES must name learners, as in {"name": {"keyword": (0.01, 10)}}')
        for key, table in tables.items():
            self.listed[key] = [Maker(name, table[name], ranges.get(name, {})) for name in table]
            self.makers |= {maker.name: maker for maker in self.listed[key]}

    def on_describe(self) -> bytes:
        about = {
            "python": sys.executable,
            "helpers": [os.path.relpath(file, self.path.parent) for file in self.helpers],
            "learners": [maker.describe_learner() for maker in self.listed["LEARNERS"]],
            "problems": [maker.describe_problem() for maker in self.listed["PROBLEMS"]],
            "metrics": [
                {"name": name, "summary": summary_of(call)} for name, call in self.metrics.items()
            ],
        }
        return json.dumps(about, ensure_ascii=False).encode(errors="replace")

    def on_check(self, _: str, name: str, *settings: str) -> None:
        model = self.makers[name].make(*settings)
        if hasattr(model, "_parameter_constraints"):  # which scikit-learn would leave until fit
            model._validate_params()

    def on_make(self, key: str, name: str, seed: str, *pairs: str) -> None:
        seed_shared_generators(seed)
        self.learners[key] = Learner(self.makers[name].make(seed, *pairs))

    def on_draw(self, _: str, name: str, seed: str, *pairs: str) -> bytes:
        seed_shared_generators(seed)
        return packed(*drawn_rows(self.makers[name], self.makers[name].make(seed, *pairs)))

    def rows(self, inputs: str) -> tuple[Any, Any]:
        x, y = (np.frombuffer(block, float) for block in self.blocks)
        return x.reshape(-1, int(inputs)), y

    def on_learn(self, key: str, inputs: str) -> bytes:
        predictions = self.learners[key].learn(*self.rows(inputs))
        return packed(self.learners[key].size(), predictions)

    def on_fit(self, key: str, inputs: str) -> bytes:
        self.learners[key].model.fit(*self.rows(inputs))
        return packed(self.learners[key].size())

    def on_begin(self, key: str, inputs: str) -> None:
        x, known = self.rows(inputs)
        y, rest = np.split(known, [len(x)])
        self.learners[key].begin(x, y, Kernel(self.ask, rest) if len(rest) else None)

    def on_step(self, key: str, _: str) -> bytes:
        return self.learners[key].step()

    def on_measure(self, name: str, counts: str) -> bytes:
        rows, outputs, step, size = map(int, counts.split())
        x, rest = (np.frombuffer(block, float) for block in self.blocks)
        y, predictions, weights = np.split(rest, [rows * outputs, 2 * rows * outputs])
        known = {"X": x.reshape(rows, -1), "step": step, "size": size}
        known["sample_weight"] = weights if len(weights) else None
        call, shape = self.metrics[name], (rows, outputs) if outputs > 1 else (rows,)
        wanted = known.keys() & list(inspect.signature(call).parameters)[2:]
        value = call(
            y.reshape(shape), predictions.reshape(shape), **{key: known[key] for key in wanted}
        )
        if as_numbers(value, f"the values of {name}", call).size != 1:
            raise Refusal(f"{name} must return one number, not {value!r:.80}", call)
        return packed(value)

    def on_predict(self, key: str, inputs: str) -> bytes:
        return packed(self.learners[key].predict(self.rows(inputs)[0]))

    def on_count(self, key: str, _: str) -> bytes:
        return packed(self.learners[key].count("operations", 1e100))

    def on_save(self, key: str, _: str) -> bytes:
        return self.learners[key].save()

    def on_restore(self, key: str, _: str) -> bytes:
        self.learners[key].restore(self.blocks[0])
        return packed(self.learners[key].size())

    def explain(self, error: BaseException) -> str:
        """One line, which names the plug-in's innermost line that was at work."""
        places = [
            (frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)
        ]
        text = f"{type(error).__name__}: {error}"
        if isinstance(error, Refusal):
            text = str(error)
            if code := getattr(error.culprit, "__code__", None):
                places.append((code.co_filename, code.co_firstlineno))
        elif isinstance(error, SyntaxError):
            text = f"{type(error).__name__}: {error.msg}"
            places.append((error.filename or "", error.lineno))
        elif isinstance(error, ImportError):
            text += f" (in {sys.executable}; KERNSIEVE_PYTHON names another Python)"
        own = {file for file, _ in places if is_users(file)} | {str(self.path)}
        file, line = next((each for each in reversed(places) if each[0] in own), (self.path, None))
        place = Path(file).name
        if line:
            place += f", line {line}, `{linecache.getline(str(file), line).strip():.120}`"
        return " ".join(f"{place}: {text}".split())


def serve(channel: socket.socket) -> None:
    host = Host(channel)
    while head := host.source.read(24):
        text, *host.blocks = (
            bytearray(host.source.read(length)) for length in struct.unpack("3Q", head)
        )
        what, *words = os.fsdecode(bytes(text[:-1])).split("\0")
        if what == "drop":
            host.learners.pop(words[0], None)
            continue
        respond: Callable[..., bytes | None] = getattr(host, f"on_{what}")
        try:
            kind, answer = ANSWER, respond(*words) or b""
            host.refuse_late_helpers()
        except BaseException as error:
            kind, answer = FAILURE, host.explain(error).encode(errors="replace")
        host.send(kind, answer)


def main() -> None:
    """The program decides when to stop, and this process never outlives it."""
    set_parent_death_signal = 1
    ctypes.CDLL(None).prctl(set_parent_death_signal, int(signal.SIGKILL), 0, 0, 0)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1):
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    with socket.socket(fileno=os.dup(0)) as channel:
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        serve(channel)


main()
