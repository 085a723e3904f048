# The package is plain files, so building and installing it need no Python.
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
install(DIRECTORY kernsieve_report DESTINATION ${package_dir} PATTERN __pycache__ EXCLUDE)
