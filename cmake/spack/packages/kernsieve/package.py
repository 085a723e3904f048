"""Builds the checkout that holds this file:  spack repo add cmake/spack; spack install kernsieve"""

from pathlib import Path

from spack.package import CMakePackage, depends_on, variant, version


class Kernsieve(CMakePackage):
    """Experiments in online and greedy kernel learning."""

    git = Path(__file__).resolve().parents[4].as_uri()

    version("main", branch="main")

    variant("program", default=True, description="Build the command, which needs MPI and HDF5")
    variant("report", default=True, when="+program", description="Add report and compare")

    depends_on("c", type="build")
    depends_on("cmake@3.20:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("random123", type="build")
    depends_on("openblas")
    depends_on("utf8proc")
    depends_on("liblbfgs")
    depends_on("sleef")
    for spec in ("mpi", "hdf5@1.10.7: +hl", "libyaml", "zlib-api", "openssl"):
        depends_on(spec, when="+program")
    depends_on("curl", type="run", when="+program")
    for spec in ("python@3.10:", "py-xarray", "py-h5netcdf", "py-scipy", "py-matplotlib"):
        depends_on(spec, type="run", when="+report")

    def cmake_args(self) -> list[str]:
        return [
            self.define_from_variant("KERNSIEVE_PROGRAM", "program"),
            self.define("BUILD_TESTING", False),
        ]
