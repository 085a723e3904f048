/* The latest values of one dear function, for a loop that asks for the same few again and again. */
#pragma once

#include <stdint.h>
#include <string.h>

enum { KSV_MEMO_BITS = 7 };

/* It begins as zeros, so it never holds the argument 0. */
typedef struct {
    double arguments[1 << KSV_MEMO_BITS], values[1 << KSV_MEMO_BITS];
} ksv_memo;

static inline double ksv_memo_value(ksv_memo *self, double (*function)(double), double argument) {
    uint64_t bits;
    memcpy(&bits, &argument, sizeof bits);
    uint64_t slot = bits * 0x9e3779b97f4a7c15 >> (64 - KSV_MEMO_BITS);
    if (self->arguments[slot] != argument || argument == 0) {
        self->arguments[slot] = argument;
        self->values[slot] = function(argument);
    }
    return self->values[slot];
}
