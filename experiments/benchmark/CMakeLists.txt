# Built by run.sh, not by default.
foreach(name IN ITEMS calls probe replay)
    add_executable(${name} ${name}.c)
    target_link_libraries(${name} PRIVATE kernsieve_program)
endforeach()
target_include_directories(replay PRIVATE ${PROJECT_SOURCE_DIR}/tests/unit)
