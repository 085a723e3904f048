"""Steps of the length step_size / t^step_decay."""

import numpy as np
import oracles
import pytest
from harness import kernsieve, sets, stream_learner_names
from numpy.testing import assert_allclose, assert_array_equal
from table_files import columns_file, named

X, Y = oracles.wavy(0, 80)
STEPS = 0.4 / np.arange(1, 81) ** 0.6
FILTERS = [n for n in stream_learner_names() if "\n  step_size (" in kernsieve("list", n).stdout]
UNWEIGHTED = ["kap", "kapa", "kapsm", "phypass"]


def predictions(lab, weights=None, **settings):
    columns = named("x", X) | ({} if weights is None else {"w": weights})
    settings |= {} if weights is None else {"weight": "w"}
    settings |= {} if settings["learner"] == "lms" else {"sigma": 1}
    text = columns_file(lab, **columns, y=Y).read_text()
    return np.array(kernsieve("stream", *sets(settings), input=text).stdout.split()[-80:], float)


@pytest.mark.parametrize("name", [n for n in FILTERS if n not in UNWEIGHTED])
def test_a_decay_is_a_falling_weight_of_the_rows(lab, name):
    plain = {"norma": {"ridge": 0}, "rff_norma": {"ridge": 0}, "l1_klms": {"lasso": 0}}
    plain |= {"diffusion_rff_klms": {"nodes": 1}, "mixture_klms": {"gate_step": 0}}
    plain |= {"adaraker": {"widths": 1}}
    settings = {"learner": name, "step_size": 0.4} | plain.get(name, {})
    decayed = predictions(lab, step_decay=0.6, **settings)
    assert np.abs(decayed - predictions(lab, **settings)).max() > 0.01
    if name != "adaraker":  # whose intervals begin with the weight of their step
        assert_allclose(decayed, predictions(lab, STEPS / 0.4, **settings), atol=1e-9)


@pytest.mark.parametrize(
    ("learner", "share"),
    [
        ({"learner": "klms"}, 1),
        ({"learner": "norma", "ridge": 0.3}, 1),
        ({"learner": "kapa", "ridge": 0.3, "memory": 1}, 1),
        ({"learner": "kapsm", "memory": 1}, 0.5),
        ({"learner": "phypass", "memory": 1, "neighbours": 1, "coherence": 1}, 1),
    ],
)
def test_against_numpy(lab, learner, share):
    k, weights, expected = oracles.gram("gaussian", 1, X, X), np.zeros(80), np.zeros(80)
    for t, step in enumerate(STEPS):
        expected[t] = k[t] @ weights
        weights *= 1 - step * learner.get("ridge", 0)
        weights[t] = share * step * (Y[t] - expected[t])
    found = predictions(lab, step_size=0.4, step_decay=0.6, **learner)
    assert_allclose(found, expected, atol=1e-12)


def test_kap_decays_as_knlms(lab):
    settings = {"step_decay": 0.6, "ridge": 0.1}
    kap = predictions(lab, learner="kap", memory=1, **settings)
    assert_allclose(kap, predictions(lab, learner="knlms", **settings), atol=1e-12)


@pytest.mark.parametrize("name", FILTERS)
def test_the_count_goes_on_after_a_load(lab, name):
    settings = {"learner": name, "step_decay": 0.5} | ({} if name == "lms" else {"sigma": 1})
    header, *lines = columns_file(lab, **named("x", X), y=Y).read_text().splitlines(True)
    model = lab.path(".h5")
    kernsieve("stream", "-o", model, *sets(settings), input=header + "".join(lines[:33]))
    later = kernsieve(
        "stream", "--model", model, input=header + "".join(lines[33:])
    ).stdout.split()[-47:]
    assert_array_equal(np.array(later, float), predictions(lab, **settings)[33:])


def test_no_decay_is_no_part_of_a_key(lab):
    results = lab.learn({"name": "peaks", "samples": 20}, {"name": "klms", "step_decay": [0, 0.5]})
    before = (
        b"7ea240732b064d080b90ceb250b3dc43"  # the key of this run before there was a step_decay
    )
    assert [key == before for key in results["config_key"]] == [True, False]


def test_a_tuned_decay_is_part_of_the_key(lab):
    plain = {"name": "klms", "sigma": 1}
    results = lab.learn({"name": "peaks", "samples": 50}, plain, {**plain, "tune": ["step_decay"]})
    assert len(set(results["config_key"])) == 2
