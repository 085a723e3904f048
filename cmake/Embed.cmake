# Adds a file to a target as `const char <name>[]`, so that the program needs no data folder.
function(kernsieve_embed target name path)
    file(READ ${path} digits HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes ${digits})
    set(source ${PROJECT_BINARY_DIR}/generated/${name}.c)
    file(CONFIGURE OUTPUT ${source} CONTENT "const char ${name}[] = {${bytes}0};\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
    target_sources(${target} PRIVATE ${source})
endfunction()
