#include "base/text.h"

#include <ctype.h>
#include <locale.h>
#include <math.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

ksv_buffer ksv_buffer_new(ksv_scope *scope) {
    return (ksv_buffer){.scope = scope, .data = ksv_alloc(scope, 1, 1), .length = 0};
}

static char *extend(ksv_buffer *buffer, size_t length) {
    buffer->data = ksv_grow(buffer->scope, buffer->data, buffer->length + length + 1, 1);
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
    return buffer->data + buffer->length - length;
}

void ksv_buffer_add(ksv_buffer *buffer, const void *bytes, size_t length) {
    if (length)
        memcpy(extend(buffer, length), bytes, length);
}

static void print_list(ksv_buffer *buffer, const char *format, va_list arguments) {
    va_list copy;
    va_copy(copy, arguments);
    size_t length = (size_t)vsnprintf(NULL, 0, format, copy);
    va_end(copy);
    (void)vsnprintf(extend(buffer, length), length + 1, format, arguments);
}

void ksv_buffer_print(ksv_buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    print_list(buffer, format, arguments);
    va_end(arguments);
}

char *ksv_format(ksv_scope *scope, const char *format, ...) {
    ksv_buffer buffer = {.scope = scope};
    va_list arguments;
    va_start(arguments, format);
    print_list(&buffer, format, arguments);
    va_end(arguments);
    return buffer.data;
}

char *ksv_copy(ksv_scope *scope, const char *text) {
    size_t size = strlen(text) + 1;
    return ksv_duplicate(scope, text, size, 1);
}

char *ksv_percent_escaped(ksv_scope *scope, const char *text, const char *also) {
    ksv_buffer out = ksv_buffer_new(scope);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        ksv_buffer_print(&out, *c > 127 || *c == '%' || strchr(also, *c) ? "%%%02X" : "%c", *c);
    return out.data;
}

char *ksv_percent_unescaped(ksv_scope *scope, const char *text) {
    char *start = ksv_copy(scope, text), *out = start;
    while (*text) {
        bool is_code = text[0] == '%' && text[1] && text[2];
        *out++ = (char)(is_code ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text);
        text += is_code ? 3 : 1;
    }
    *out = '\0';
    return start;
}

const char *ksv_shell_word(ksv_scope *scope, const char *text) {
    if (*text &&
        !text[strspn(text,
                     "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_+-=./:,")])
        return text;
    ksv_buffer word = ksv_buffer_new(scope);
    ksv_buffer_print(&word, "'");
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '\'')
            ksv_buffer_print(&word, "'\\''");
        else if (*c < ' ')
            ksv_buffer_print(&word, "'$'\\x%02x''",
                             *c); /* a line break would let Slurm see a new line */
        else
            ksv_buffer_add(&word, c, 1);
    }
    ksv_buffer_print(&word, "'");
    return word.data;
}

ksv_names ksv_names_new(ksv_scope *scope) {
    return (ksv_names){.scope = scope, .items = ksv_alloc(scope, 1, sizeof(char *))};
}

void ksv_names_add(ksv_names *names, const char *name) {
    names->items = ksv_grow(names->scope, names->items, names->count + 2, sizeof(char *));
    names->items[names->count++] = name;
}

bool ksv_names_add_new(ksv_names *names, const char *name) {
    bool is_new = ksv_name_index(names->items, name) == names->count;
    if (is_new)
        ksv_names_add(names, name);
    return is_new;
}

const char **ksv_copy_names(ksv_scope *scope, const char *const *names) {
    ksv_names copy = ksv_names_new(scope);
    for (; *names; names++)
        ksv_names_add(&copy, ksv_copy(scope, *names));
    return copy.items;
}

ksv_names ksv_pieces(ksv_scope *scope, const char *text, const char *separators) {
    ksv_names pieces = ksv_names_new(scope);
    for (char *rest = ksv_copy(scope, text), *piece; (piece = strtok_r(rest, separators, &rest));)
        ksv_names_add(&pieces, piece);
    return pieces;
}

char *ksv_join(ksv_scope *scope, const char *const *names, const char *separator) {
    ksv_buffer buffer = ksv_buffer_new(scope);
    for (size_t i = 0; names[i]; i++)
        ksv_buffer_print(&buffer, "%s%s", i ? separator : "", names[i]);
    return buffer.data;
}

const char *ksv_join_first(ksv_names first, size_t total) {
    const char *text = ksv_join(first.scope, first.items, ", ");
    return total > first.count
               ? ksv_format(first.scope, "%s and %zu more", text, total - first.count)
               : text;
}

size_t ksv_name_count(const char *const *names) {
    size_t count = 0;
    while (names[count])
        count++;
    return count;
}

int ksv_compare_names(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

size_t ksv_name_index(const char *const *names, const char *name) {
    size_t i = 0;
    while (names[i] && !ksv_equal(names[i], name))
        i++;
    return i;
}

static bool are_alike(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* The letters to add, drop, change or swap with a neighbour, among the first 63 and in any case. */
static size_t edit_distance(const char *a, const char *b) {
    size_t edits[64][64], rows = strnlen(a, 63), columns = strnlen(b, 63);
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            edits[i][j] = i + j;
            if (i > 0 && j > 0)
                edits[i][j] = ksv_min(edits[i - 1][j - 1] + !are_alike(a[i - 1], b[j - 1]),
                                      1 + ksv_min(edits[i - 1][j], edits[i][j - 1]));
            if (i > 1 && j > 1 && are_alike(a[i - 1], b[j - 2]) && are_alike(a[i - 2], b[j - 1]))
                edits[i][j] = ksv_min(edits[i][j], 1 + edits[i - 2][j - 2]);
        }
    return edits[rows][columns];
}

static bool is_part_of(const char *part, const char *whole) {
    return strlen(part) > 2 && strcasestr(whole, part);
}

/* Near is within one slip in three letters, or a part of the other. NULL if none is. */
static const char *nearest_name(const char *const *names, const char *name) {
    const char *nearest = NULL;
    for (size_t least = SIZE_MAX; *names; names++) {
        size_t distance = edit_distance(name, *names);
        if (distance < least && (distance <= (strlen(name) + 1) / 3 || is_part_of(name, *names) ||
                                 is_part_of(*names, name))) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

size_t ksv_name_require(ksv_scope *scope, const char *const *names, const char *name,
                        const char *what) {
    size_t index = ksv_name_index(names, name);
    if (names[index])
        return index;
    if (!names[0])
        ksv_fail(scope, KSV_BAD_INPUT, "unknown %s '%.80s'; there are none", what, name);
    const char *nearest = nearest_name(names, name);
    ksv_fail(scope, KSV_BAD_INPUT, "unknown %s '%.80s'%s%s", what, name,
             nearest ? ksv_format(scope, "; the nearest is '%s'", nearest) : "",
             index <= 24 ? ksv_format(scope, " (choose from %s)", ksv_join(scope, names, ", "))
                         : "");
}

static const char *skip_digits(const char *text) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the text ends with a NUL
    while (*text >= '0' && *text <= '9')
        text++;
    return text;
}

#define MINUS_SIGN "\xE2\x88\x92" /* U+2212, which some locales and typeset tables write */

static bool has_minus_sign(const char *text) {
    return *text == *MINUS_SIGN && strncmp(text, MINUS_SIGN, strlen(MINUS_SIGN)) == 0;
}

const char *ksv_after_sign(const char *text) {
    return text + (has_minus_sign(text) ? strlen(MINUS_SIGN) : *text == '+' || *text == '-');
}

/* False if there is no room. */
static bool copy_with_plain_minus(char *copy, size_t room, const char *text) {
    for (; *text && room > 1; room--) {
        bool is_minus = has_minus_sign(text);
        *copy++ = (char)(is_minus ? '-' : *text);
        text += is_minus ? strlen(MINUS_SIGN) : 1;
    }
    *copy = '\0';
    return !*text;
}

bool ksv_parse_number(const char *text, char mark, double *number) {
    char copy[KSV_NUMBER_BYTES];
    if (!copy_with_plain_minus(copy, sizeof copy, text))
        return false;
    const char *whole = ksv_after_sign(copy), *point = skip_digits(whole);
    bool has_mark = *point == mark;
    const char *end = has_mark ? skip_digits(point + 1) : point;
    if (end - whole == has_mark)
        return false;
    if (*end == 'e' || *end == 'E') {
        const char *exponent = ksv_after_sign(end + 1);
        end = skip_digits(exponent);
        if (end == exponent)
            return false;
    }
    if (*end)
        return false;
    if (has_mark)
        copy[point - copy] = '.';
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    *number = strtod_l(copy, NULL, plain);
    freelocale(plain);
    return isfinite(*number);
}

char *ksv_number_text(ksv_scope *scope, double number) {
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};
    char text[32] = "", *first = text + sizeof text - 1;
    if (number >= 1 && number < 1e15 && number == floor(number)) {
        for (uint64_t rest = (uint64_t)number; rest > 0; rest /= 10)
            *--first = (char)('0' + rest % 10);
        return ksv_copy(scope, first);
    }
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0), previous = uselocale(plain);
    /* printf takes a slow path in a process that has libquadmath, which OpenBLAS brings. */
    for (size_t i = 0; i < KSV_COUNT_OF(formats); i++) {
        (void)strfromd(text, sizeof text, formats[i], number + 0.0);
        if (i + 1 < KSV_COUNT_OF(formats) && strtod(text, NULL) == number)
            break;
    }
    uselocale(previous);
    freelocale(plain);
    return ksv_copy(scope, text);
}

const char *ksv_repeated_name(ksv_scope *scope, const char *const *names, size_t count) {
    const char **sorted = ksv_duplicate(scope, names, count, sizeof *sorted), *repeated = NULL;
    qsort(sorted, count, sizeof *sorted, ksv_compare_names);
    for (size_t i = 1; i < count && !repeated; i++)
        repeated = ksv_equal(sorted[i - 1], sorted[i]) ? sorted[i] : NULL;
    ksv_release(sorted);
    return repeated;
}
