file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c cli/commands/*.c)
add_executable(kernsieve ${command_sources})
target_include_directories(kernsieve PRIVATE .)
target_link_libraries(kernsieve PRIVATE kernsieve_program)
kernsieve_embed(kernsieve ksv_example_in_c ${CMAKE_CURRENT_SOURCE_DIR}/examples/plugins/mine.c)
kernsieve_embed(kernsieve ksv_example_in_python ${CMAKE_CURRENT_SOURCE_DIR}/examples/plugins/mine.py)
kernsieve_embed(kernsieve ksv_example_study ${CMAKE_CURRENT_SOURCE_DIR}/examples/plugins/mine.yaml)
add_subdirectory(python)

set(man_page ${CMAKE_CURRENT_BINARY_DIR}/kernsieve.1)
add_custom_command(OUTPUT ${man_page}
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:kernsieve> -DVERSION=${PROJECT_VERSION}
        -DTEMPLATE=${CMAKE_CURRENT_SOURCE_DIR}/cli/kernsieve.1.in -DOUTPUT=${man_page}
        "-DEMULATOR=${CMAKE_CROSSCOMPILING_EMULATOR}" -P ${PROJECT_SOURCE_DIR}/cmake/ManPage.cmake
    DEPENDS kernsieve cli/kernsieve.1.in ${PROJECT_SOURCE_DIR}/cmake/ManPage.cmake VERBATIM)
add_custom_target(man_page ALL DEPENDS ${man_page})

install(TARGETS kernsieve)
install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/slurm/site.yaml ${PROJECT_SOURCE_DIR}/slurm/whole-nodes.yaml
    DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve/slurm)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/hdf5_schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/experiments DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve
    FILES_MATCHING PATTERN *.yaml PATTERN benchmark EXCLUDE)
