#include "numeric/loops.h"

#include "base/text.h"

#include <stdlib.h>

const ksv_loops *const *ksv_loops_supported(void) {
#ifdef __x86_64__
    static const ksv_loops *const all[] = {&ksv_loops_avx512, &ksv_loops_avx2, &ksv_loops_portable,
                                           NULL};
    if (__builtin_cpu_supports("avx512f"))
        return all;
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? all + 1 : all + 2;
#else
    static const ksv_loops *const all[] = {&ksv_loops_portable, NULL};
    return all;
#endif
}

const ksv_loops *ksv_loops_select(ksv_scope *scope) {
    const ksv_loops *const *supported = ksv_loops_supported();
    const char *wanted = getenv("KERNSIEVE_ISA");
    if (!wanted || !*wanted)
        return supported[0];
    const char *names[4] = {NULL};
    for (size_t i = 0; supported[i]; i++)
        names[i] = supported[i]->name;
    return supported[ksv_name_require(scope, names, wanted, "or unsupported KERNSIEVE_ISA")];
}
