pkg_check_modules(CMOCKA IMPORTED_TARGET cmocka)
if(CMOCKA_FOUND)
    file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
    foreach(source IN LISTS unit_tests)
        get_filename_component(name ${source} NAME_WE)
        add_executable(${name} ${source})
        set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit)
        target_link_libraries(${name} PRIVATE kernsieve_study PkgConfig::CMOCKA)
        add_test(NAME unit/${name} COMMAND ${name})
    endforeach()
endif()

# These drive the program as a user does. They need the packages in requirements.txt.
find_package(Python3 COMPONENTS Interpreter)
if(Python3_FOUND)
    file(GLOB suites CONFIGURE_DEPENDS test_*.py)
    foreach(suite IN LISTS suites)
        get_filename_component(name ${suite} NAME_WE)
        add_test(NAME ${name} COMMAND Python3::Interpreter -m pytest -q -p no:cacheprovider
            --basetemp ${CMAKE_CURRENT_BINARY_DIR}/${name} ${suite})
        set_tests_properties(${name} PROPERTIES TIMEOUT 1500 ENVIRONMENT
            "KERNSIEVE_BUILD=${PROJECT_BINARY_DIR};MPIEXEC=${MPIEXEC_EXECUTABLE}")
    endforeach()
endif()
