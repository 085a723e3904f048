# The reports are plain files, so building and installing them need no Python.
set(package_dir ${CMAKE_INSTALL_DATADIR}/kernsieve/python)
file(RELATIVE_PATH bin_to_package
    ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_DATADIR}/kernsieve/python)

function(write_launcher folder command package checkout_python)
    configure_file(launcher.sh ${folder}/kernsieve-${command} @ONLY FILE_PERMISSIONS
        OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endfunction()

foreach(command IN ITEMS report compare)
    write_launcher(${PROJECT_BINARY_DIR} ${command} ${CMAKE_CURRENT_SOURCE_DIR}
        ${PROJECT_SOURCE_DIR}/build-venv/bin/python)
    write_launcher(${CMAKE_CURRENT_BINARY_DIR} ${command} ${bin_to_package} "")
    install(PROGRAMS ${CMAKE_CURRENT_BINARY_DIR}/kernsieve-${command} TYPE BIN)
endforeach()

install(FILES launch.py DESTINATION ${package_dir})
install(DIRECTORY kernsieve DESTINATION ${package_dir} PATTERN __pycache__ EXCLUDE)

if(NOT Python3_Development.Module_FOUND)
    return()
endif()

# The compiled part of the package, which pip installs.
file(GLOB core_sources CONFIGURE_DEPENDS core/*.c)
add_library(kernsieve_python MODULE ${core_sources})
add_dependencies(kernsieve_python kernsieve)
target_include_directories(kernsieve_python PRIVATE ..)
target_link_libraries(kernsieve_python PRIVATE kernsieve_static kernsieve_internals Python3::Module)
target_link_options(kernsieve_python PRIVATE LINKER:--exclude-libs,ALL)
# The stable interface has buffers from 3.11, and free-threaded builds such as 313t lack it.
set(module_tag ${Python3_SOABI})
if(Python3_VERSION VERSION_GREATER_EQUAL 3.11 AND NOT Python3_SOABI MATCHES "^cpython-[0-9]+t")
    target_compile_definitions(kernsieve_python PRIVATE Py_LIMITED_API=0x030B0000)
    set(module_tag abi3)
endif()
set(built_package ${PROJECT_BINARY_DIR}/python/kernsieve)
set_target_properties(kernsieve_python PROPERTIES PREFIX "" OUTPUT_NAME _core SUFFIX .${module_tag}.so
    LIBRARY_OUTPUT_DIRECTORY ${built_package} C_VISIBILITY_PRESET hidden)
install(TARGETS kernsieve_python DESTINATION kernsieve COMPONENT python EXCLUDE_FROM_ALL)
install(TARGETS kernsieve DESTINATION kernsieve/bin COMPONENT python EXCLUDE_FROM_ALL)

# Links make a whole package in the build folder, for the tests and the benchmark.
file(MAKE_DIRECTORY ${built_package}/bin)
file(CREATE_LINK ${PROJECT_BINARY_DIR}/kernsieve ${built_package}/bin/kernsieve SYMBOLIC)
file(GLOB modules CONFIGURE_DEPENDS kernsieve/*.py)
foreach(module IN LISTS modules ITEMS ${CMAKE_CURRENT_SOURCE_DIR}/kernsieve/report)
    get_filename_component(name ${module} NAME)
    file(CREATE_LINK ${module} ${built_package}/${name} SYMBOLIC)
endforeach()
