#include "base/random.h"

#include <Random123/philox.h>
#include <string.h>

ksv_random ksv_random_stream(ksv_seed seed, ksv_purpose purpose, uint64_t index) {
    return (ksv_random){.seed = seed, .purpose = purpose, .index = index};
}

static uint64_t next_word(ksv_random *random) {
    if (random->drawn % 4 == 0) {
        philox4x64_ctr_t counter = {{random->purpose, random->index, random->drawn / 4, 0}};
        philox4x64_key_t key = {{random->seed.study, random->seed.trial}};
        counter = philox4x64(counter, key);
        memcpy(random->block, counter.v, sizeof random->block);
    }
    return random->block[random->drawn++ % 4];
}

double ksv_uniform(ksv_random *random) {
    return ((double)(next_word(random) >> 12) + 0.5) * 0x1p-52;
}

size_t ksv_random_below(ksv_random *random, size_t bound) {
    return next_word(random) % bound; /* the bias is bound / 2^64 */
}
