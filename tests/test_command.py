"""Help, list, fetch and progress."""

import functools
import http.server
import os
import pty
import re
import subprocess
import threading

import pytest
from harness import EXPERIMENTS, command, complaint, kernsieve

CENSUS = "574_house_16H.tsv.gz"


def test_help_and_version():
    usage = kernsieve("--help").stdout
    for name in re.findall(r"^  ([a-z]+) ", usage, re.MULTILINE):
        assert (
            name in ("report", "compare") or f"kernsieve {name}" in kernsieve(name, "--help").stdout
        )
    assert "blas_core" in kernsieve("--version").stdout
    assert kernsieve(status=2).stderr == usage


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["rn"], "'run'"),
        (["run"], "STUDY"),
        (["run", "a"], "-o DIR"),
        (["run", "a", "-o"], "-o needs a value"),
        (["run", "a", "b", "-o", "c"], "'b'"),
        (["list", "gredy"], "'greedy'"),
        (["fetch", "sensus"], "'census'"),
    ],
)
def test_bad_usage(words, cause):
    assert cause in complaint(kernsieve(*words, status=2))


def test_list():
    assert all(
        name in kernsieve("list").stdout for name in ["rff_klms", "matern52", "friedman", "census"]
    )
    assert all(
        text in kernsieve("list", "greedy").stdout
        for text in ["Schaback", "max_steps (default 1000)", "f_over_p"]
    )


def test_the_closing_table_shows_the_mean_and_the_baseline(lab):
    results = lab.run("{trials: 5, problem: drifting_sine, learners: klms}")
    row = lab.done.stdout.splitlines()[1].split()
    assert float(row[1]) == pytest.approx(results["test_mse"][0, :, -1].mean(), rel=1e-4)
    assert float(row[3]) == pytest.approx(results["baseline_mse"].mean(), rel=1e-4)
    assert "\r" not in lab.done.stderr


def test_a_terminal_gets_a_bar(lab):
    ours, theirs = pty.openpty()
    words = command(
        "run",
        EXPERIMENTS / "drifting-sine.yaml",
        "-o",
        lab.path(),
        "--set",
        "trials=20000",
        "--set",
        "record.every=100",
    )
    with subprocess.Popen(words, stderr=theirs) as process:
        os.close(theirs)
        shown = b""
        while b" left" not in shown:
            shown += os.read(ours, 1000)
        process.terminate()
    os.close(ours)
    assert b"---]" in shown


@pytest.fixture
def mirror(tmp_path):
    folder = tmp_path / "mirror"
    folder.mkdir()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield (
            folder,
            {
                "KERNSIEVE_MIRROR": f"http://127.0.0.1:{server.server_port}",
                "XDG_CACHE_HOME": str(tmp_path / "cache"),
                "KERNSIEVE_DATA": "",
                "no_proxy": "127.0.0.1",
            },
        )
        server.shutdown()


def test_fetch(lab, mirror, data):
    folder, env = mirror
    words = [EXPERIMENTS / "census-greedy.yaml", "--set", "learners={name: greedy, max_steps: 5}"]
    assert "kernsieve fetch census" in lab.refusal(*words, env=env)
    for file in [*data.iterdir(), *data.glob("regression/*")]:
        (folder / file.name).symlink_to(file.resolve())
    names = ["census", "census_8L", "cpu_act", "saheart", "phoneme", "santafe", "mg30", "lorenz"]
    names += [file.name for file in data.glob("regression/*.gz")]
    assert len(names) == 20
    assert kernsieve("fetch", *names, env=env).stdout.splitlines()[0].endswith(CENSUS)
    assert lab.run(*words, env=env)["test_rows"][0] == 5696
    assert "Downloading" not in kernsieve("fetch", "census", env=env).stderr


def test_fetch_keeps_nothing_wrong(tmp_path, mirror):
    folder, env = mirror
    assert "404" in complaint(kernsieve("fetch", "census", env=env, status=1))
    (folder / CENSUS).write_text("something else")
    assert "SHA-256" in complaint(kernsieve("fetch", "census", env=env, status=1))
    assert not list((tmp_path / "cache" / "kernsieve").iterdir())


@pytest.mark.parametrize(
    ("setting", "nearest"),
    [("simga=1", "sigma"), ("kernel=matern", "matern12"), ("gamma=1", None), ("kernel=rbf", None)],
)
def test_only_what_is_near_is_offered(lab, setting, nearest):
    said = complaint(kernsieve("stream", "--set", "learner=klms", "--set", setting, status=2))
    assert f"the nearest is '{nearest}'" in said if nearest else "nearest" not in said
