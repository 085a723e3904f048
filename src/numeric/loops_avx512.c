/* The loops at AVX-512 width. */
#include <immintrin.h>
#include <stdint.h>

#define ISA_NAME "avx512"
#define ISA_TABLE ksv_loops_avx512
#define WIDTH ((size_t)8)
#define PRODUCT_STRIP ((size_t)4)
#ifdef __AVX512F__ /* which the tests' emulation lacks */
#define VECTOR_SINE Sleef_cinz_sind8_u35avx512fnofma
#endif

typedef __m512d lanes;
typedef uint64_t words __attribute__((vector_size(64)));

static inline lanes spread(double value) {
    return _mm512_set1_pd(value);
}

static inline lanes fused(lanes a, lanes b, lanes c) {
    return _mm512_fmadd_pd(a, b, c);
}

static inline lanes root(lanes a) {
    return _mm512_sqrt_pd(a);
}

static inline lanes smaller(lanes a, lanes b) {
    return _mm512_min_pd(a, b);
}

static inline lanes larger(lanes a, lanes b) {
    return _mm512_max_pd(a, b);
}

static inline lanes if_less(lanes a, lanes b, lanes then, lanes otherwise) {
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LT_OQ), otherwise, then);
}

#include "numeric/loops_body.h"
