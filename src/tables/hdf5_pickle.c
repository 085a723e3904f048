#include "tables/hdf5_pickle.h"

#include <stdlib.h>

static void add_utf8(ksv_buffer *text, unsigned long code) {
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int tails = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    ksv_buffer_add(text, &(unsigned char){(unsigned char)(leads[tails] | code >> 6 * tails)}, 1);
    while (tails-- > 0)
        ksv_buffer_add(text, &(unsigned char){0x80 | (code >> 6 * tails & 0x3F)}, 1);
}

/* From Latin-1 with the escapes \uXXXX and \UXXXXXXXX. */
static const char *decoded(ksv_scope *scope, const char *at, const char *end) {
    ksv_buffer text = ksv_buffer_new(scope);
    while (at < end) {
        unsigned long code = (unsigned char)*at++;
        size_t digits = code != '\\' ? 0 : *at == 'u' ? 4 : *at == 'U' ? 8 : 0;
        if (digits && at + digits < end) {
            char hexadecimal[9] = "";
            code = strtoul(memcpy(hexadecimal, at + 1, digits), NULL, 16);
            at += 1 + digits;
        }
        add_utf8(&text, code);
    }
    return text.data;
}

const char **ksv_pickled_names(ksv_scope *scope, const char *pickle) {
    ksv_names names = ksv_names_new(scope);
    for (const char *at = pickle; at && *at;) {
        char code = *at++;
        if (code == '.')
            return *at ? NULL : names.items;
        if (strchr("(ltaN", code)) /* these build lists and tuples, or are None */
            continue;
        const char *end = strchr(at, '\n');
        if (!end)
            return NULL;
        if (strchr("VIF", code))
            ksv_names_add(&names, decoded(scope, at, end));
        else if (code == 'L' && end > at) /* a long integer ends with another L */
            ksv_names_add(&names, decoded(scope, at, end - 1));
        else if (code == 'S' && end - at >= 2 && !memchr(at, '\\', (size_t)(end - at)))
            ksv_names_add(&names, decoded(scope, at + 1, end - 1)); /* Python 2's, in quotes */
        else if (code != 'p') /* which only numbers the last value */
            return NULL;
        at = end + 1;
    }
    return NULL;
}
