# Run at every build, so that result files name the commit that computed them.
set(COMMIT unknown)
if(EXISTS "${SOURCE}/.git")
    execute_process(COMMAND git describe --always --dirty --abbrev=12 --exclude=*
        WORKING_DIRECTORY "${SOURCE}" OUTPUT_VARIABLE described RESULT_VARIABLE failed
        OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
    if(NOT failed)
        set(COMMIT ${described})
    endif()
endif()
configure_file("${TEMPLATE}" "${OUTPUT}")
