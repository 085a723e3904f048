#include "base/json.h"

#include <math.h>
#include <string.h>

static void begin_value(ksv_buffer *out, const char *key) {
    if (out->length > 0 && !strchr("{[", out->data[out->length - 1]))
        ksv_buffer_add(out, ",", 1);
    if (key)
        ksv_buffer_print(out, "\"%s\":", key);
}

void ksv_json_open(ksv_buffer *out, const char *key, char bracket) {
    begin_value(out, key);
    ksv_buffer_add(out, &bracket, 1);
}

void ksv_json_close(ksv_buffer *out, char bracket) {
    ksv_buffer_add(out, &bracket, 1);
}

void ksv_json_text(ksv_buffer *out, const char *key, const char *text) {
    begin_value(out, key);
    ksv_buffer_print(out, text ? "\"" : "null");
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
        ksv_buffer_print(out, *c < ' ' || *c == '"' || *c == '\\' || *c == 0x7f ? "\\u%04x" : "%c",
                         *c);
    ksv_buffer_add(out, "\"", text != NULL);
}

void ksv_json_number(ksv_buffer *out, const char *key, double number) {
    begin_value(out, key);
    ksv_buffer_print(out, "%s", isfinite(number) ? ksv_number_text(out->scope, number) : "null");
}

void ksv_json_numbers(ksv_buffer *out, const char *key, const double *numbers, size_t count) {
    ksv_json_open(out, key, '[');
    for (size_t i = 0; i < count; i++)
        ksv_json_number(out, NULL, numbers[i]);
    ksv_json_close(out, ']');
}
