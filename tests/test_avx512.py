"""Every learner has its recorded bits with the AVX-512 loops too, emulated."""

import json

import h5py
import harness
import pytest
from harness import BUILD, learner_names, numerics_version
from test_bits import DIGESTS, digest_of


@pytest.mark.usefixtures("recorded_blas")
@pytest.mark.parametrize("name", learner_names())
def test_the_bits_are_those_of_the_other_widths(lab, require, monkeypatch, name):
    require((BUILD / "kernsieve-avx512").exists(), "a build with -DKERNSIEVE_EMULATE_AVX512=ON")
    monkeypatch.setattr(harness, "PROGRAM", BUILD / "kernsieve-avx512")
    recorded = json.loads(DIGESTS.read_text())[f"{name} {numerics_version(name)}"]
    assert digest_of(lab, name) == recorded
    with h5py.File(lab.out / "results.h5") as file:
        assert file.attrs["instruction_set"] == b"avx512"
