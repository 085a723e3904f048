# The mathematics: no MPI, HDF5, files, printing or exit.
file(GLOB core_sources CONFIGURE_DEPENDS
    base/*.c numeric/*.c kernels/*.c solvers/*.c learners/*.c problems/*.c trial/*.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set_source_files_properties(numeric/loops_avx2.c PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
    set_source_files_properties(numeric/loops_avx512.c PROPERTIES COMPILE_OPTIONS "-mavx512f;-mfma")
else()
    list(FILTER core_sources EXCLUDE REGEX "loops_avx")
endif()
kernsieve_registry(learner learner_registry)
kernsieve_registry(problem problem_registry)
add_library(kernsieve_objects OBJECT ${core_sources} ${learner_registry} ${problem_registry})
set_target_properties(kernsieve_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# OpenBLAS comes first, so that LAPACKE calls its routines and no other LAPACK's.
set(KERNSIEVE_LIBRARIES ${OPENBLAS_LINK_LIBRARIES} ${LAPACKE_LIBRARY} ${SLEEF_LIBRARY})
set(KERNSIEVE_LIBRARIES ${KERNSIEVE_LIBRARIES} PARENT_SCOPE)
add_library(kernsieve_internals INTERFACE)
target_include_directories(kernsieve_internals INTERFACE . include)
target_include_directories(kernsieve_internals SYSTEM INTERFACE
    ${OPENBLAS_INCLUDE_DIRS} ${SLEEF_INCLUDE_DIR} ${RANDOM123_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR})
target_link_libraries(kernsieve_objects PRIVATE kernsieve_internals)

foreach(kind IN ITEMS static shared)
    string(TOUPPER ${kind} type)
    add_library(kernsieve_${kind} ${type} $<TARGET_OBJECTS:kernsieve_objects>)
    add_library(kernsieve::${kind} ALIAS kernsieve_${kind})
    set_target_properties(kernsieve_${kind} PROPERTIES OUTPUT_NAME kernsieve EXPORT_NAME ${kind}
        VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
    target_include_directories(kernsieve_${kind} INTERFACE
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(kernsieve_${kind} PRIVATE ${KERNSIEVE_LIBRARIES} m)
endforeach()

if(NOT KERNSIEVE_PROGRAM)
    return()
endif()

string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
string(JOIN " " build_flags ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}} ${KERNSIEVE_MATH_FLAGS})
string(REGEX REPLACE "([\"\\\\])" "\\\\\\1" build_flags "${build_flags}")
set(generated ${PROJECT_BINARY_DIR}/generated)
configure_file(${PROJECT_SOURCE_DIR}/cmake/build_info.h.in ${generated}/build_info.h.in @ONLY)
add_custom_target(kernsieve_build_info
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DTEMPLATE=${generated}/build_info.h.in
        -DOUTPUT=${generated}/build_info.h -P ${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake
    BYPRODUCTS ${generated}/build_info.h VERBATIM)

# Files, schedules and ranks.
file(GLOB study_sources CONFIGURE_DEPENDS io/*.c study/*.c)
add_library(kernsieve_study STATIC ${study_sources})
add_dependencies(kernsieve_study kernsieve_build_info)
target_include_directories(kernsieve_study PUBLIC ${generated})
target_include_directories(kernsieve_study SYSTEM PUBLIC ${HDF5_INCLUDE_DIRS})
target_link_libraries(kernsieve_study PUBLIC kernsieve_static kernsieve_internals
    ${HDF5_HL_LIBRARIES} ${HDF5_LIBRARIES}
    PkgConfig::YAML ZLIB::ZLIB OpenSSL::Crypto MPI::MPI_C)
