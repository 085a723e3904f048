"""Every learner has its recorded bits with the AVX-512 loops too, emulated."""

import json

import h5py
import harness
import pytest
from harness import BUILD
from test_bits import CASES, DIGESTS, digest_of, key_of


@pytest.mark.usefixtures("recorded_blas")
@pytest.mark.parametrize("case", CASES)
def test_the_bits_are_those_of_the_other_widths(lab, require, monkeypatch, case):
    require((BUILD / "kernsieve-avx512").exists(), "a build with -DKERNSIEVE_EMULATE_AVX512=ON")
    monkeypatch.setattr(harness, "PROGRAM", BUILD / "kernsieve-avx512")
    recorded = json.loads(DIGESTS.read_text())[key_of(case)]
    assert digest_of(lab, case) == recorded
    with h5py.File(lab.out / "results.h5") as file:
        assert file.attrs["instruction_set"] == b"avx512"
