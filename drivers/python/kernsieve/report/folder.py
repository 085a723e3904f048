"""Writes a report's files, and touches no file that an earlier report did not write."""

import os
from pathlib import Path

from .errors import BadInput, Failure

MANIFEST = ".kernsieve-report"


def _owned(folder: Path) -> set[str]:
    manifest = folder / MANIFEST
    if not manifest.exists():
        return set()
    return set(manifest.read_text(errors="replace").splitlines()) & set(os.listdir(folder))


def check(folder: Path, names: set[str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise BadInput(f"{folder} is not a folder")
    for name in sorted(names - _owned(folder)):
        if os.path.lexists(folder / name):
            raise BadInput(
                f"{folder / name} is not from an earlier report; move it, or choose another folder"
            )


def _replace(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, and a link is not followed."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write(folder: Path, files: dict[str, bytes]) -> None:
    def claim(names: set[str]) -> None:
        _replace(folder / MANIFEST, "".join(f"{name}\n" for name in sorted(names)).encode())

    check(folder, set(files))
    try:
        folder.mkdir(parents=True, exist_ok=True)
        earlier = _owned(folder) - {MANIFEST}
        claim(earlier | set(files))  # first, so that an interrupted report can be written again
        for name, content in files.items():
            _replace(folder / name, content)
        for name in earlier - set(files):  # a stale figure would pass for a current one
            (folder / name).unlink()
        claim(set(files))
    except OSError as error:
        raise Failure(f"cannot write the report to {folder}: {error.strerror}") from None
