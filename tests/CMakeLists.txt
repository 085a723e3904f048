pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)

# The AVX-512 loops, emulated on AVX2. Linked first, they replace the library's and are selected.
option(KERNSIEVE_EMULATE_AVX512 "Test the AVX-512 loops through SIMDe, which needs AVX2" OFF)
if(KERNSIEVE_EMULATE_AVX512)
    find_path(SIMDE_INCLUDE_DIR simde/x86/avx512.h REQUIRED)
    add_library(emulated_avx512 OBJECT ../src/numeric/loops.c ../src/numeric/loops_avx512.c)
    target_link_libraries(emulated_avx512 PRIVATE kernsieve_internals)
    target_include_directories(emulated_avx512 SYSTEM PRIVATE ${SIMDE_INCLUDE_DIR})
    target_compile_options(emulated_avx512 PRIVATE -mavx2 -mfma -Wno-psabi ${KERNSIEVE_LOOP_FLAGS}
        -include simde/x86/avx512.h -DSIMDE_ENABLE_NATIVE_ALIASES "-D__builtin_cpu_supports(x)=1")
    set_target_properties(emulated_avx512 PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    add_executable(kernsieve-avx512 $<TARGET_OBJECTS:kernsieve>)
    add_dependencies(kernsieve-avx512 kernsieve)
    target_link_libraries(kernsieve-avx512 PRIVATE emulated_avx512 kernsieve_program)
endif()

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
    if(KERNSIEVE_EMULATE_AVX512) # for those that set every width beside the others
        foreach(name IN ITEMS test_inverse test_loops test_recursion)
            target_link_libraries(${name} PRIVATE emulated_avx512)
        endforeach()
    endif()
endif()

# These drive the program as a user does. They need the packages in requirements.txt.
if(Python3_FOUND)
    # A sanitized extension needs the sanitizer loaded before Python, and with it C++'s exceptions.
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so
        OUTPUT_VARIABLE asan OUTPUT_STRIP_TRAILING_WHITESPACE)
    set(cxx_library libstdc++.so.6)
    set(long_suites test_avx512 test_checkpoints test_compare test_error_bars test_export
        test_extending test_figures test_goals test_gradient_columns test_hdf5_tables test_install
        test_intervals test_kernels test_large test_manual test_many_levels test_metrics
        test_model_report test_monte_carlo test_one_fit test_outliers test_outputs test_patches
        test_plugin_steps test_plugins test_plugins_in_python test_ranks test_reference
        test_sharding test_signal test_slurm test_slurm_nodes test_slurm_sites test_stale test_steps
        test_threads test_tune test_validation test_weights test_writes)
    # The first test scripts and other programs. The others check numbers, on code that the unit
    # tests and the remaining suites run too.
    set(unsanitized_suites test_compare test_extending test_figures test_install test_manual
        test_paper test_python_studies test_report test_report_install test_slurm
        test_avx512 test_balance test_bits test_checkpoints test_error_bars test_export test_large
        test_monte_carlo test_online test_outputs test_processor_time test_ranks test_reference
        test_relaxed test_signal test_steps test_goals test_intervals)
    file(GLOB suites CONFIGURE_DEPENDS test_*.py)
    foreach(suite IN LISTS suites)
        get_filename_component(name ${suite} NAME_WE)
        if(KERNSIEVE_SANITIZE AND name IN_LIST unsanitized_suites)
            continue()
        endif()
        add_test(NAME ${name} COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider
            --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${name} ${suite})
        set_tests_properties(${name} PROPERTIES TIMEOUT 1500 ENVIRONMENT
            "KERNSIEVE_BUILD=${PROJECT_BINARY_DIR};MPIEXEC=${MPIEXEC_EXECUTABLE}")
        if(name IN_LIST long_suites)
            set_tests_properties(${name} PROPERTIES LABELS long COST 1) # so they start first
        endif()
        file(STRINGS ${suite} loads_the_library REGEX "^(from|import) (kernsieve|pickle)( |$)")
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
