# Run at every build, so that stored runs name the sources and the commit that computed them.
file(GLOB_RECURSE sources RELATIVE "${SOURCE}"
    "${SOURCE}/src/*.[ch]" "${SOURCE}/src/*.cpp" "${SOURCE}/drivers/*.[ch]" "${SOURCE}/cmake/*.cmake"
    "${SOURCE}/cmake/*.h.in")
set(listing "")
foreach(source IN LISTS sources ITEMS CMakeLists.txt src/CMakeLists.txt)
    if(EXISTS "${SOURCE}/${source}") # an editor's lock is a link to nothing
        file(SHA256 "${SOURCE}/${source}" digest)
        string(APPEND listing "${digest}  ${source}\n")
    endif()
endforeach()
string(SHA256 digest "${listing}")
string(SUBSTRING ${digest} 0 16 SOURCE_DIGEST)

set(COMMIT unknown)
if(EXISTS "${SOURCE}/.git")
    execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
        WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE described RESULT_VARIABLE failed
        OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    execute_process(COMMAND git ls-files --others -- ${sources}
        WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE untracked ERROR_QUIET)
    if(NOT failed)
        set(COMMIT ${described})
        if(untracked AND NOT COMMIT MATCHES "-dirty$")
            string(APPEND COMMIT -dirty)
        endif()
    endif()
endif()
configure_file("${TEMPLATE}" "${OUTPUT}")
