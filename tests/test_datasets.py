"""The public and the synthetic tables of kernsieve.datasets."""

import functools
import http.server
import re
import threading

import harness
import numpy as np
import pandas as pd
import pytest
from kernsieve import datasets


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A folder that stands for the network, with an empty cache and no KERNSIEVE_DATA."""
    folder = tmp_path / "mirror"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("KERNSIEVE_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("KERNSIEVE_DATA", "")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("LD_PRELOAD", raising=False)  # curl hangs under a preloaded sanitizer
        yield folder
        server.shutdown()


def test_every_listed_set_is_read_as_pandas_reads_it(data, mirror, monkeypatch):
    listing = harness.kernsieve("list").stdout.partition("Data sets")[2]
    files = dict(re.findall(r"^  (\S+) +(\S+):", listing, re.MULTILINE))
    assert datasets.names() == list(files)
    for name, file in files.items():
        (path,) = [*data.glob(file), *data.glob(f"regression/{file}")]
        monkeypatch.setenv("KERNSIEVE_DATA", str(path.parent))
        form = {"sep": "\t"} if ".tsv" in file else {"header": None}
        expected = pd.read_csv(path, dtype=str, **form).map(float)
        if "header" in form:
            expected.columns = [*(f"x{c}" for c in range(1, expected.shape[1])), "target"]
        pd.testing.assert_frame_equal(datasets.load(name), expected, check_exact=True)


def test_a_set_is_downloaded_once(data, mirror):
    (mirror / "saheart.tsv.gz").symlink_to(data.resolve() / "saheart.tsv.gz")
    first = datasets.load("saheart")
    (mirror / "saheart.tsv.gz").unlink()
    assert first.shape == (462, 10) and first.equals(datasets.load("saheart"))


def test_failures_say_why(mirror, tmp_path, monkeypatch):
    with pytest.raises(ValueError, match=r"'censsu'.*the nearest is 'census'"):
        datasets.load("censsu")
    with pytest.raises(RuntimeError, match=r"cannot download .* copy the file to"):
        datasets.load("mg30")
    (mirror / "mg30.dat").write_text("1\n2\n")
    with pytest.raises(RuntimeError, match="SHA-256"):
        datasets.load("mg30")
    assert not list((tmp_path / "cache" / "kernsieve").iterdir())
    monkeypatch.setenv("KERNSIEVE_DATA", str(mirror))  # a damaged copy there is not used either
    with pytest.raises(RuntimeError, match="SHA-256"):
        datasets.load("mg30")
    refusal = harness.kernsieve("fetch", "--csv", "mg30", "lorenz", status=2)
    assert "one data set" in harness.complaint(refusal)


@pytest.mark.parametrize("make", [datasets.houses, datasets.terrain, datasets.demand])
def test_synthetic_sets_follow_their_seed(make):
    assert "synthetic" in make.__doc__.lower()
    assert make(20).equals(make(20, seed=0)) and not make(20).equals(make(20, seed=1))


def test_houses_are_as_described():
    houses = datasets.houses(20000)
    assert houses.age.isna().mean() == pytest.approx(0.03, abs=0.005)
    by_door, by_year = (houses.groupby(key).price.mean() for key in ("door", houses.sold.dt.year))
    assert by_door.max() / by_door.min() < 1.02
    assert by_year[2023] / by_year[2020] == pytest.approx(1.04**3, abs=0.03)


def test_every_seed_surveys_the_same_hills():
    one, other = (datasets.terrain(20000, seed).round({"east": 2, "north": 2}) for seed in (0, 1))
    both = one.merge(other, on=["east", "north"])
    assert len(both) > 100 and np.std(both.height_x - both.height_y) < 2.5 < one.height.std() / 20


def test_demand_follows_the_week_and_the_cold():
    demand = datasets.demand()
    assert len(demand) == 70 * 24
    morning = demand[demand.time.dt.hour == 8]
    weekdays, weekends = (rows for _, rows in morning.groupby(morning.time.dt.day_of_week >= 5))
    assert weekdays.demand.min() > weekends.demand.max()
    assert weekdays.demand.corr(weekdays.temperature) < -0.8
