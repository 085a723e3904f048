file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(kernsieve ${command_sources})
target_link_libraries(kernsieve PRIVATE kernsieve_study)

install(TARGETS kernsieve)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/hdf5_schemas DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/experiments DESTINATION ${CMAKE_INSTALL_DATADIR}/kernsieve
    FILES_MATCHING PATTERN *.yaml PATTERN benchmark EXCLUDE)
