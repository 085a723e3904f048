"""Copies into an unpacked wheel the licence of each conda package that it holds code from.

Usage: licences.py CONDA_PREFIX UNPACKED_WHEEL
"""

import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any

Package = dict[str, Any]

COMPILED_IN = ["fast_float", "libstdcxx-devel_linux-64"]
# GCC's packages lack the texts of the GPL and LGPL, which the linker's has.
GNU_TEXTS = "ld_impl_linux-64"


def owner_of(library: Path, packages: dict[str, Package]) -> str:
    """auditwheel has put a hash into the library's name."""
    original = "lib/" + re.sub(r"-[0-9a-f]{8}(?=\.)", "", library.name)
    [owner] = (name for name, package in packages.items() if original in package["files"])
    return owner


def texts_of(package: Package) -> dict[Path, Path]:
    """Each file, by its path among the package's licences."""
    source = Path(package["link"]["source"])
    folders = [source / "info/licenses", source / "share/licenses"]
    texts = {path.relative_to(folder): path for folder in folders for path in folder.rglob("*")}
    texts |= {Path(path.name): path for path in source.glob("info/LICENSE*")}
    return {name: path for name, path in texts.items() if path.is_file()}


def main(prefix: Path, wheel: Path) -> None:
    records = (json.loads(path.read_text()) for path in prefix.glob("conda-meta/*.json"))
    packages = {record["name"]: record for record in records}
    bundled = {owner_of(library, packages) for library in wheel.glob("kernsieve.libs/*")}
    [metadata] = wheel.glob("*.dist-info")
    folder = metadata / "licenses" / "bundled"
    index = ["This wheel holds code from these packages of conda-forge, which has their sources.\n"]
    for name in sorted({*bundled, *COMPILED_IN}):
        package = packages[name]
        texts = texts_of(package)
        if "GCC-exception" in package["license"]:
            texts = texts_of(packages["libgcc"]) | texts_of(packages[GNU_TEXTS])
        if not texts:
            sys.exit(f"the package {name} has no licence text")
        for relative, path in texts.items():
            (folder / name / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, folder / name / relative)
        index.append(f"{name} {package['version']} ({package['build']}): {package['license']}")
    (folder / "README").write_text("\n".join(index) + "\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
