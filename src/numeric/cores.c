#include "numeric/cores.h"

#include "base/text.h"

#include <cblas.h>
#include <stdlib.h>
#include <strings.h>

/* In builds of OpenBLAS for several processors, these choose the core afresh. */
extern void gotoblas_dynamic_quit(void) __attribute__((weak));
extern void gotoblas_dynamic_init(void) __attribute__((weak));

typedef enum { SSE3, SSSE3, SSE41, SSE42, SSE4A, AVX, FMA4, AVX2, AVX512, UNKNOWN } instructions;

typedef struct {
    const char *name;
    instructions needs;
} core_type;

static const core_type cores[] = {
    {"Prescott", SSE3},    {"Core2", SSSE3},       {"Atom", SSSE3},           {"Nano", SSSE3},
    {"Penryn", SSE41},     {"Dunnington", SSE41},  {"Nehalem", SSE42},        {"Barcelona", SSE4A},
    {"Bobcat", SSE4A},     {"Sandybridge", AVX},   {"Bulldozer", FMA4},       {"Piledriver", FMA4},
    {"Steamroller", FMA4}, {"Excavator", FMA4},    {"Haswell", AVX2},         {"Zen", AVX2},
    {"SkylakeX", AVX512},  {"Cooperlake", AVX512}, {"SapphireRapids", AVX512}};

static core_type find_core(const char *name) {
    for (size_t i = 0; i < KSV_COUNT_OF(cores); i++)
        if (strcasecmp(cores[i].name, name) == 0)
            return cores[i];
    return (core_type){name, UNKNOWN};
}

/* OpenBLAS itself does not check. */
static bool can_run(core_type core) {
#ifdef __x86_64__
    const bool has[UNKNOWN + 1] = {[SSE3] = __builtin_cpu_supports("sse3"),
                                   [SSSE3] = __builtin_cpu_supports("ssse3"),
                                   [SSE41] = __builtin_cpu_supports("sse4.1"),
                                   [SSE42] = __builtin_cpu_supports("sse4.2"),
                                   [SSE4A] = __builtin_cpu_supports("sse4a"),
                                   [AVX] = __builtin_cpu_supports("avx"),
                                   [FMA4] = __builtin_cpu_supports("fma4"),
                                   [AVX2] = __builtin_cpu_supports("avx2") &&
                                            __builtin_cpu_supports("fma"),
                                   [AVX512] = __builtin_cpu_supports("avx512vl")};
    return has[core.needs];
#else
    (void)core;
    return false;
#endif
}

const char *ksv_core_spelling(const char *core) {
    return find_core(core).name;
}

const char *ksv_blas_core(void) {
    return ksv_core_spelling(openblas_get_corename());
}

static bool select_core(const char *name) {
    if (gotoblas_dynamic_init && setenv("OPENBLAS_CORETYPE", name, 1) == 0) {
        gotoblas_dynamic_quit();
        gotoblas_dynamic_init();
    }
    return ksv_equal(name, ksv_blas_core());
}

void ksv_blas_pin_core(ksv_scope *scope, const char *name) {
    const char *before = ksv_blas_core();
    core_type core = find_core(name);
    if (strcasecmp(core.name, before) == 0)
        return;
    if (!can_run(core))
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "the study's results come from the BLAS core %s, which this processor cannot run%s; "
            "use a node that can, or a new folder with OPENBLAS_CORETYPE set to a core that "
            "all nodes share",
            core.name, core.needs == UNKNOWN ? " as far as kernsieve knows" : "");
    if (select_core(core.name))
        return;
    select_core(before);
    ksv_fail(
        scope, KSV_BAD_INPUT,
        "the study's results come from the BLAS core %s, which this OpenBLAS will not select (it "
        "uses %s)",
        core.name, ksv_blas_core());
}
