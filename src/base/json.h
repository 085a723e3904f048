/* Writes JSON. Each value has a key within an object, and NULL within a list. */
#pragma once

#include "base/text.h"

/* `bracket` is { or [, and then } or ]. */
void ksv_json_open(ksv_buffer *out, const char *key, char bracket);
void ksv_json_close(ksv_buffer *out, char bracket);
/* A NULL text, and a number that is not finite, become null. */
void ksv_json_text(ksv_buffer *out, const char *key, const char *text);
void ksv_json_number(ksv_buffer *out, const char *key, double number);
void ksv_json_numbers(ksv_buffer *out, const char *key, const double *numbers, size_t count);
