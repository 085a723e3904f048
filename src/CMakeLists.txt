string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
string(JOIN " " build_flags ${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}} ${KERNSIEVE_MATH_FLAGS})
string(REGEX REPLACE "([\"\\\\])" "\\\\\\1" build_flags "${build_flags}")
set(generated ${PROJECT_BINARY_DIR}/generated)
configure_file(${PROJECT_SOURCE_DIR}/cmake/build_info.h.in ${generated}/build_info.h.in @ONLY)
add_custom_target(kernsieve_build_info
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DTEMPLATE=${generated}/build_info.h.in
        -DOUTPUT=${generated}/build_info.h -P ${PROJECT_SOURCE_DIR}/cmake/BuildInfo.cmake
    BYPRODUCTS ${generated}/build_info.h VERBATIM)

add_library(kernsieve_internals INTERFACE)
add_dependencies(kernsieve_internals kernsieve_build_info)
target_include_directories(kernsieve_internals INTERFACE . include ${generated})
target_include_directories(kernsieve_internals SYSTEM INTERFACE ${OPENBLAS_INCLUDE_DIRS}
    ${SLEEF_INCLUDE_DIR} ${UTF8PROC_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${HDF5_INCLUDE_DIRS})

# libkernsieve: no MPI, printing or exit.
file(GLOB library_sources CONFIGURE_DEPENDS
    base/*.c numeric/*.c kernels/*.c solvers/*.c learners/*.c prepare/*.c pipeline/*.c training/*.c
    selection/*.c selection/auto/*.c estimator/*.c)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    set_source_files_properties(numeric/loops_avx2.c PROPERTIES COMPILE_OPTIONS
        "-mavx2;-mfma;${KERNSIEVE_LOOP_FLAGS}")
    set_source_files_properties(numeric/loops_avx512.c PROPERTIES COMPILE_OPTIONS
        "-mavx512f;-mfma;${KERNSIEVE_LOOP_FLAGS}")
else()
    list(FILTER library_sources EXCLUDE REGEX "loops_avx")
endif()
# OpenBLAS comes first, so that LAPACKE calls its routines and no other LAPACK's.
set(KERNSIEVE_LIBRARIES ${OPENBLAS_LINK_LIBRARIES} ${LAPACKE_LIBRARY} ${SLEEF_LIBRARY}
    ${UTF8PROC_LIBRARY} -l${CMAKE_DL_LIBS})
file(GLOB model_file_sources system/files.c system/hdf5*.c store/model_file.c)
file(GLOB no_hdf5_sources store/no_hdf5.c)
if(HDF5_FOUND)
    list(APPEND library_sources ${model_file_sources})
    list(APPEND KERNSIEVE_LIBRARIES ${HDF5_HL_LIBRARIES} ${HDF5_LIBRARIES})
else()
    list(APPEND library_sources ${no_hdf5_sources})
endif()
set(KERNSIEVE_LIBRARIES ${KERNSIEVE_LIBRARIES} PARENT_SCOPE)

kernsieve_registry(learner learners/learner.h learner_registry)
kernsieve_registry(transform pipeline/stage.h transform_registry)
kernsieve_registry(predictor pipeline/stage.h predictor_registry)
add_library(kernsieve_objects OBJECT ${library_sources} ${learner_registry} ${transform_registry}
    ${predictor_registry})
kernsieve_embed(kernsieve_objects ksv_export_template ${CMAKE_CURRENT_SOURCE_DIR}/pipeline/exported.c.in)
set_target_properties(kernsieve_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_link_libraries(kernsieve_objects PRIVATE kernsieve_internals)

foreach(kind IN ITEMS static shared)
    string(TOUPPER ${kind} type)
    add_library(kernsieve_${kind} ${type} $<TARGET_OBJECTS:kernsieve_objects>)
    add_library(kernsieve::${kind} ALIAS kernsieve_${kind})
    set_target_properties(kernsieve_${kind} PROPERTIES OUTPUT_NAME kernsieve EXPORT_NAME ${kind}
        VERSION ${PROJECT_VERSION} SOVERSION 0) # programs linked to any release load this one
    target_include_directories(kernsieve_${kind} INTERFACE
        $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
    target_link_libraries(kernsieve_${kind} PRIVATE ${KERNSIEVE_LIBRARIES} m pthread)
endforeach()

if(NOT KERNSIEVE_PROGRAM)
    return()
endif()

# The rest, which only the program needs.
file(GLOB program_sources CONFIGURE_DEPENDS
    problems/*.c trial/*.c system/*.c tables/*.c plugins/*.c study/*.c store/*.c cluster/*.c)
list(REMOVE_ITEM program_sources ${model_file_sources} ${no_hdf5_sources})
if(MPI_FOUND)
    list(FILTER program_sources EXCLUDE REGEX "world_alone.c$")
else()
    list(FILTER program_sources EXCLUDE REGEX "world_mpi.c$")
endif()
kernsieve_registry(problem problems/problem.h problem_registry)
add_library(kernsieve_program STATIC ${program_sources} ${problem_registry})
kernsieve_embed(kernsieve_program ksv_worker_template ${PROJECT_SOURCE_DIR}/slurm/worker.sh.in)
kernsieve_embed(kernsieve_program ksv_merge_template ${PROJECT_SOURCE_DIR}/slurm/merge.sh.in)
kernsieve_embed(kernsieve_program ksv_plugin_header ${CMAKE_CURRENT_SOURCE_DIR}/include/kernsieve/plugin.h)
kernsieve_embed(kernsieve_program ksv_parameters_header
    ${CMAKE_CURRENT_SOURCE_DIR}/include/kernsieve/parameters.h)
kernsieve_embed(kernsieve_program ksv_host_script ${CMAKE_CURRENT_SOURCE_DIR}/plugins/host.py)
target_link_libraries(kernsieve_program PUBLIC kernsieve_static kernsieve_internals kernsieve_decimals
    PkgConfig::YAML ZLIB::ZLIB OpenSSL::Crypto rt $<TARGET_NAME_IF_EXISTS:MPI::MPI_C>)
