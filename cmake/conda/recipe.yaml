# The command with Open MPI, the Python package, and the C library. build.sh builds it.
context:
  version: ${{ load_from_file("../../pyproject.toml").project.version }}

package:
  name: kernsieve
  version: ${{ version }}

source:
  path: ../..

build:
  script:
    # With these, each result file would record the path of the environment among its flags.
    - unset CFLAGS CXXFLAGS CPPFLAGS
    # pip comes last, since its commands know the environment's Python even if it is not active.
    - >-
      pip wheel --no-deps --no-build-isolation --wheel-dir dist
      --config-settings build-dir=build --config-settings build.targets=all
      --config-settings cmake.define.CMAKE_REQUIRE_FIND_PACKAGE_MPI=ON .
    - cmake --install build --prefix "$PREFIX"
    - rm -r "$PREFIX"/bin/kernsieve* "$PREFIX/share/kernsieve/python"
    - pip install --no-deps --no-index dist/*.whl

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ compiler("cxx") }}
    - ${{ stdlib("c") }}
    - cmake
    - ninja
    - pkg-config
  host:
    - fast_float
    - hdf5 ${{ hdf5 }}.* nompi*
    - libutf8proc
    - openblas ${{ openblas }}.* pthreads*
    - openmpi
    - openssl
    - pip
    - python
    - scikit-build-core
    - sleef
    - yaml
    - zlib
  run:
    - curl
    - h5netcdf >=1.0
    - h5py >=3.6
    - libopenblas ${{ openblas }}.*
    - matplotlib-base >=3.6
    - numpy >=1.23
    - pandas >=1.5
    - python
    - scikit-learn >=1.6
    - scipy >=1.9
    - xarray >=2022.12

tests:
  - script:
      - kernsieve --version
      - python -c "import kernsieve as k; k.Regressor('klms').fit([[1], [2]], [1, 2])"

about:
  summary: Online and greedy kernel learning
  license: MIT
  license_file: LICENSE
