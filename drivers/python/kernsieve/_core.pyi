from typing import Any, TypedDict

from numpy.typing import NDArray

_Texts = tuple[tuple[int, tuple[bytes, NDArray[Any]]], ...]
_Table = tuple[NDArray[Any], _Texts, tuple[str, ...] | None, bytes, NDArray[Any] | None]

class _Description(TypedDict):
    learner: str
    settings: list[str]
    columns: int
    column_names: list[str]
    input_names: list[str]
    output_names: list[str]
    target_columns: list[int]
    labels: list[float | str]
    has_categories: bool
    adapts: bool
    earlier_rows: int
    size: int
    held_out_error: float | None
    held_out: list[tuple[str, float, str]]
    had_gaps: list[bool]
    shares: list[float]
    notes: list[str]
    choice: str | None
    warning: str | None

class Model:
    def __new__(cls, settings: tuple[str, ...], /) -> Model: ...
    def fit(self, table: _Table, seconds: float, threads: int, /) -> None: ...
    def learn(self, table: _Table, /) -> None: ...
    def answer(
        self,
        table: _Table,
        deviations: bool,
        level: float | None,
        probabilities: bool,
        gradients: bool,
        threads: int,
        /,
    ) -> list[bytearray]: ...
    def suggest(self, table: _Table, goal: int, count: int, threads: int, /) -> bytearray: ...
    def inspect(self) -> bytes: ...
    def gaps(self, table: _Table, /) -> bytearray: ...
    def describe(self) -> _Description: ...
    def levels(self, index: int, /) -> list[float | str]: ...
    def setting(self, key: str, /) -> str | None: ...
    def export(self, name: str, /) -> str: ...
    def save(self, path: bytes, /) -> None: ...
    @classmethod
    def load(cls, path: bytes, /) -> Model: ...
    @classmethod
    def from_bytes(cls, data: bytes, /) -> Model: ...

def learners() -> list[tuple[str, bool, list[str]]]: ...
def table_keys() -> list[str]: ...
def cell(text: str, /) -> float | str: ...
def times(
    ticks: NDArray[Any], per_second: int, offsets: NDArray[Any] | None, /
) -> tuple[bytes, bytearray]: ...
