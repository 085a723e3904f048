# Built by run.sh, not by default.
add_executable(probe probe.c)
target_link_libraries(probe PRIVATE kernsieve_program)
