file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c cli/commands/*.c)
add_executable(kernsieve ${command_sources})
target_include_directories(kernsieve PRIVATE .)
target_link_libraries(kernsieve PRIVATE kernsieve_program)
kernsieve_embed(kernsieve ksv_example_in_c ${CMAKE_CURRENT_SOURCE_DIR}/examples/plugins/mine.c)
kernsieve_embed(kernsieve ksv_example_in_python ${CMAKE_CURRENT_SOURCE_DIR}/examples/plugins/mine.py)
kernsieve_embed(kernsieve ksv_example_study ${CMAKE_CURRENT_SOURCE_DIR}/examples/plugins/mine.yaml)
add_subdirectory(python)

install(TARGETS kernsieve)
install(FILES cli/kernsieve.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/slurm/site.yaml ${PROJECT_SOURCE_DIR}/slurm/whole-nodes.yaml
    DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve/slurm)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/hdf5_schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/experiments DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve
    FILES_MATCHING PATTERN *.yaml PATTERN benchmark EXCLUDE)
