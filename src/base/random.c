#include "base/random.h"

#include <string.h>

ksv_random ksv_random_stream(ksv_seed seed, ksv_purpose purpose, uint64_t index) {
    return (ksv_random){.seed = seed, .purpose = purpose, .index = index};
}

/* Philox4x64-10, of Salmon, Moraes, Dror and Shaw (2011). It turns the counter x into its block. */
static void philox(uint64_t x[4], uint64_t key0, uint64_t key1) {
    for (int i = 0; i < 10; i++, key0 += 0x9E3779B97F4A7C15, key1 += 0xBB67AE8584CAA73B) {
        __uint128_t first = (__uint128_t)0xD2E7470EE14C6C93 * x[0],
                    second = (__uint128_t)0xCA5A826395121157 * x[2];
        x[0] = (uint64_t)(second >> 64) ^ x[1] ^ key0;
        x[1] = (uint64_t)second;
        x[2] = (uint64_t)(first >> 64) ^ x[3] ^ key1;
        x[3] = (uint64_t)first;
    }
}

static uint64_t next_word(ksv_random *random) {
    if (random->drawn % 4 == 0) {
        uint64_t counter[4] = {random->purpose, random->index, random->drawn / 4, 0};
        memcpy(random->block, counter, sizeof counter);
        philox(random->block, random->seed.study, random->seed.trial);
    }
    return random->block[random->drawn++ % 4];
}

double ksv_uniform(ksv_random *random) {
    return ((double)(next_word(random) >> 12) + 0.5) * 0x1p-52;
}

size_t ksv_random_below(ksv_random *random, size_t bound) {
    return next_word(random) % bound; /* the bias is bound / 2^64 */
}
