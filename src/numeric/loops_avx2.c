/* The loops at AVX2 width. */
#include <immintrin.h>
#include <stdint.h>

#define ISA_NAME "avx2"
#define ISA_TABLE ksv_loops_avx2
#define WIDTH ((size_t)4)
#define PRODUCT_STRIP ((size_t)2)
#define VECTOR_SINE Sleef_cinz_sind4_u35avx

typedef __m256d lanes;
typedef uint64_t words __attribute__((vector_size(32)));

static inline lanes spread(double value) {
    return _mm256_set1_pd(value);
}

static inline lanes fused(lanes a, lanes b, lanes c) {
    return _mm256_fmadd_pd(a, b, c);
}

static inline lanes root(lanes a) {
    return _mm256_sqrt_pd(a);
}

static inline lanes smaller(lanes a, lanes b) {
    return _mm256_min_pd(a, b);
}

static inline lanes larger(lanes a, lanes b) {
    return _mm256_max_pd(a, b);
}

static inline lanes if_less(lanes a, lanes b, lanes then, lanes otherwise) {
    return _mm256_blendv_pd(otherwise, then, _mm256_cmp_pd(a, b, _CMP_LT_OQ));
}

#include "numeric/loops_body.h"
