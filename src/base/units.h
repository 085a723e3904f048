/* Times and sizes, for people to read. */
#pragma once

typedef struct {
    char text[32];
} ksv_words;

/* Such as "12 ms", "3.4 s", "5 min" or "2.1 h". */
ksv_words ksv_duration(double seconds);
ksv_words ksv_size(double bytes);
