# Everything is found on the machine, through CMAKE_PREFIX_PATH if need be. Nothing is downloaded.
find_package(PkgConfig REQUIRED)
pkg_check_modules(OPENBLAS REQUIRED openblas)
find_path(SLEEF_INCLUDE_DIR sleef.h REQUIRED)
find_library(SLEEF_LIBRARY sleef REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h HINTS ${OPENBLAS_INCLUDE_DIRS} REQUIRED)

# Debian's OpenBLAS leaves LAPACKE to a library of its own; other builds include it.
include(CheckFunctionExists)
set(CMAKE_REQUIRED_LIBRARIES ${OPENBLAS_LINK_LIBRARIES})
check_function_exists(LAPACKE_dpotrf_work OPENBLAS_HAS_LAPACKE)
unset(CMAKE_REQUIRED_LIBRARIES)
if(NOT OPENBLAS_HAS_LAPACKE)
    find_library(LAPACKE_LIBRARY lapacke REQUIRED)
endif()

if(KERNSIEVE_PROGRAM)
    pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-0.1)
    find_package(MPI REQUIRED COMPONENTS C)
    find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
    find_package(ZLIB REQUIRED)
    find_package(OpenSSL REQUIRED COMPONENTS Crypto)
endif()
