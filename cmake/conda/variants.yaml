# What both packages are built with. The recipe and drivers/python/wheel.sh read these.
c_stdlib: [sysroot]
c_stdlib_version: ["2.28"]
c_compiler_version: ["14"]
cxx_compiler_version: ["14"]
# A study resumes only under the OpenBLAS that began it. This is Debian 12's, as in tests/released.
openblas: ["0.3.21"]
# The lowest that passes tests/packaging/test_packages.py.
hdf5: ["2.1.0"]
# Only the recipe reads these.
openmpi: ["5"]
python: ["3.12"]
