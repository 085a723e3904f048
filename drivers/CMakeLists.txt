file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c cli/commands/*.c)
add_executable(kernsieve ${command_sources})
target_include_directories(kernsieve PRIVATE .)
target_link_libraries(kernsieve PRIVATE kernsieve_program)
add_subdirectory(python)

install(TARGETS kernsieve)
install(FILES cli/kernsieve.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_SOURCE_DIR}/slurm/site.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve/slurm)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/hdf5_schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/experiments DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve
    FILES_MATCHING PATTERN *.yaml PATTERN benchmark EXCLUDE)
