"""The program and the library outside the checkout: installed, and from the packages."""

import os
import re
import subprocess

import pytest
from harness import BUILD, kernsieve


def run(*words, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module", params=["install", "deb", "tarball"])
def prefix(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "install":
        run("cmake", "--install", BUILD, "--prefix", folder / "first")
        return (folder / "first").rename(folder / "moved")
    run(
        "cpack",
        "--config",
        BUILD / "CPackConfig.cmake",
        "-B",
        folder,
        "-G",
        {"deb": "DEB", "tarball": "TGZ"}[request.param],
    )
    if request.param == "deb":
        (package,) = folder.glob("*.deb")
        run("dpkg-deb", "--extract", package, folder)
        return folder / "usr"
    (package,) = folder.glob("*.tar.gz")
    run("tar", "--extract", "--file", package, "--directory", folder, "--strip-components=1")
    return folder


def test_the_program_runs_a_shipped_study(prefix, tmp_path):
    study = prefix / "share/kernsieve/experiments/drifting-sine.yaml"
    assert "klms" in run(
        prefix / "bin/kernsieve", "run", study, "-o", tmp_path, "--set", "trials=2"
    )
    assert (prefix / "share/man/man1/kernsieve.1").exists()


def check_examples(filter_output, surrogate_output):
    assert float(filter_output.split()[-1]) < 0.02
    assert float(surrogate_output.split()[-1]) < 2e-5


def test_the_examples_build_with_find_package(prefix, tmp_path):
    run(
        "cmake",
        "-S",
        prefix / "share/kernsieve/examples",
        "-B",
        tmp_path,
        f"-DCMAKE_PREFIX_PATH={prefix}",
    )
    run("cmake", "--build", tmp_path)
    check_examples(run(tmp_path / "online_filter"), run(tmp_path / "greedy_surrogate"))


def test_the_examples_build_with_pkg_config(prefix, tmp_path):
    (description,) = prefix.glob("lib*/**/kernsieve.pc")
    libraries = description.parent.parent
    flags = run("pkg-config", "--cflags", "--libs", description).split()
    outputs = []
    for name in ("online_filter", "greedy_surrogate"):
        run(
            os.environ.get("CC", "cc"),
            prefix / f"share/kernsieve/examples/{name}.c",
            *flags,
            f"-Wl,-rpath,{libraries}",
            "-lm",
            "-o",
            tmp_path / name,
        )
        outputs.append(run(tmp_path / name))
    check_examples(*outputs)
    assert not re.search("libmpi|libyaml", run("ldd", libraries / "libkernsieve.so"))


def test_the_man_page_names_every_command_and_option():
    page = (BUILD / "drivers" / "kernsieve.1").read_text().replace("\\-", "-")
    for name in re.findall(r"^  ([a-z]+) ", kernsieve("--help").stdout, re.MULTILINE):
        assert f"\n.SS {name}\n" in page
        if name not in ("report", "compare"):
            assert all(
                option in page
                for option in re.findall(
                    r"--[\w-]+", kernsieve(name, "--help").stdout.splitlines()[0]
                )
            )
