"""A file that no reader takes is named, with a command that converts it."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import complaint, kernsieve
from scipy import io
from table_files import rows_after_the_first

VALUES = np.random.default_rng(0).normal(size=(30, 3)).round(3)
FRAME = pd.DataFrame(VALUES, columns=["a", "b", "y"])


def with_open(save):
    def write(path):
        with path.open("wb") as file:
            save(file)

    return write


WRITERS = {
    ".npy": with_open(lambda file: np.save(file, VALUES)),
    ".npz": with_open(lambda file: np.savez(file, X=VALUES[:, :2], y=VALUES[:, 2])),
    "classic netCDF": lambda path: FRAME.to_xarray().to_netcdf(path, engine="scipy"),
    "MATLAB 5": with_open(lambda file: io.savemat(file, {"values": VALUES})),
    "Parquet": FRAME.to_parquet,
    "Feather": FRAME.to_feather,
    "workbook": with_open(lambda file: FRAME.to_excel(file, index=False, engine="openpyxl")),
    "bzip2": lambda path: FRAME.to_csv(path, index=False, compression="bz2"),
    "UTF-16": lambda path: FRAME.to_csv(path, index=False, encoding="utf-16"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_the_command_converts_it(lab, name):
    path = lab.folder / "it's $(a) file"
    WRITERS[name](path)
    said = complaint(kernsieve("fit", path, "-o", lab.path(), status=2))
    assert name in said.removeprefix(f"kernsieve: {path}")
    tools = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    line = said.partition("convert it with: ")[2]
    subprocess.run(
        ["bash", "-c", line], cwd=lab.folder, env=os.environ | {"PATH": tools}, check=True
    )
    (converted,) = lab.folder.glob("table.*")
    np.testing.assert_array_equal(rows_after_the_first(lab, converted), VALUES[1:])
