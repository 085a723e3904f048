pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(CMOCKA_FOUND)
    find_package(Threads REQUIRED)
    file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
    foreach(source IN LISTS unit_tests)
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
        target_link_libraries(${name} PRIVATE kernsieve_program PkgConfig::CMOCKA Threads::Threads)
        add_test(NAME unit/${name} COMMAND ${name})
    endforeach()
endif()

# These drive the program as a user does. They need the packages in requirements.txt.
if(Python3_FOUND)
    # A sanitized extension needs the sanitizer loaded before Python, and with it C++'s exceptions.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
        OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(cxx_library libstdc++.so.6)
    set(long_suites test_checkpoints test_extending test_install test_large test_plugins
        test_plugins_in_python test_ranks test_reference test_sharding test_slurm test_slurm_sites
        test_stale test_tune test_writes)
    file(GLOB suites CONFIGURE_DEPENDS test_*.py)
    foreach(suite IN LISTS suites)
        get_filename_component(name ${suite} NAME_WE)
        add_test(NAME ${name} COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider
            --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${name} ${suite})
        set_tests_properties(${name} PROPERTIES TIMEOUT 1500 ENVIRONMENT
            "KERNSIEVE_BUILD=${PROJECT_BINARY_DIR};MPIEXEC=${MPIEXEC_EXECUTABLE}")
        if(name IN_LIST long_suites)
            set_property(TEST ${name} PROPERTY LABELS long)
        endif()
        file(STRINGS ${suite} loads_the_library REGEX "^(from|import) kernsieve( |$)")
        if(KERNSIEVE_SANITIZE AND loads_the_library)
            set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
                "LD_PRELOAD=${asan} ${cxx_library};ASAN_OPTIONS=detect_leaks=0")
        endif()
    endforeach()
endif()

# The harnesses are always compiled, so that they cannot rot; fuzz/run.sh links and runs them.
option(KERNSIEVE_FUZZ "Link the fuzzers, which needs Clang" OFF)
foreach(name IN ITEMS fuzz_table fuzz_study)
    if(KERNSIEVE_FUZZ)
        add_executable(${name} fuzz/${name}.c)
        target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    else()
        add_library(${name} OBJECT fuzz/${name}.c)
    endif()
    target_link_libraries(${name} PRIVATE kernsieve_program)
endforeach()
