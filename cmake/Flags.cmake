if(CMAKE_C_FLAGS MATCHES "-ffast-math|-Ofast")
    message(FATAL_ERROR "-ffast-math and -Ofast change results; remove them from CFLAGS")
endif()

# Contraction would change bits between builds; fused multiply-adds are written out where wanted.
set(KERNSIEVE_MATH_FLAGS -ffp-contract=off -fno-math-errno)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(${KERNSIEVE_MATH_FLAGS} -Wall -Wextra -Wshadow -Wconversion -Wvla
    -Werror=implicit-function-declaration)
if(KERNSIEVE_WERROR)
    add_compile_options(-Werror)
endif()
if(KERNSIEVE_SANITIZE)
    set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
    add_compile_options(${sanitizers} -g -fno-omit-frame-pointer)
    add_link_options(${sanitizers})
    # With every check the vector loops run ten times slower, so they keep only those of the heap.
    # The portable loops have the same source, and keep them all.
    if(CMAKE_C_COMPILER_ID STREQUAL GNU)
        set(KERNSIEVE_LOOP_FLAGS -fno-sanitize=undefined,float-cast-overflow --param=asan-stack=0
            -fno-sanitize-address-use-after-scope)
    endif()
endif()
