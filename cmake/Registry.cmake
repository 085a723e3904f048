# Lists every ksv_<kind>_type table in a folder, so that a learner or problem is one file.
# (Registration by constructor would vanish from a static archive.) This file is also the script
# that writes the list, whenever one of the folder's sources changes.
function(kernsieve_registry kind header out_source)
    get_filename_component(folder ${PROJECT_SOURCE_DIR}/src/${header} DIRECTORY)
    set(path ${PROJECT_BINARY_DIR}/generated/${kind}_registry.c)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.c)
    file(CONFIGURE OUTPUT ${path}.sources CONTENT "${sources}") # changes if a file is removed
    add_custom_command(OUTPUT ${path}
        COMMAND ${CMAKE_COMMAND} -DKIND=${kind} -DFOLDER=${folder} -DHEADER=${header}
            -DOUTPUT=${path}
            -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
        DEPENDS ${sources} ${path}.sources ${CMAKE_CURRENT_FUNCTION_LIST_FILE} VERBATIM)
    set(${out_source} ${path} PARENT_SCOPE)
endfunction()

if(CMAKE_SCRIPT_MODE_FILE)
    file(GLOB sources ${FOLDER}/*.c)
    foreach(source IN LISTS sources)
        file(STRINGS ${source} definitions REGEX "^const ksv_${KIND}_type [A-Za-z0-9_]+ =")
        foreach(definition IN LISTS definitions)
            if(definition MATCHES "_type ([A-Za-z0-9_]+) =")
                string(APPEND declarations "extern const ksv_${KIND}_type ${CMAKE_MATCH_1};\n")
                string(APPEND entries "&${CMAKE_MATCH_1}, ")
            endif()
        endforeach()
    endforeach()
    file(WRITE ${OUTPUT} "#include \"${HEADER}\"
${declarations}static const ksv_${KIND}_type *const built_in[] = {${entries}NULL};
const ksv_${KIND}_type *const *ksv_${KIND}_types = built_in;\n")
endif()
