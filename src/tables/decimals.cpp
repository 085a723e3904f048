#include "tables/decimals.h"

#include <charconv>
#include <cmath>
#include <cstdio>
#include <fast_float/fast_float.h>

/* Signs are often random, so they are taken without a branch. */
__attribute__((flatten)) char *ksv_decimal_read(char *start, const char *end, char mark,
                                                double *number) {
    static const double signs[] = {1, -1};
    const bool is_negative = *start == '-';
    const char *digits = start + is_negative;
    if (digits >= end || !((*digits >= '0' && *digits <= '9') || *digits == mark))
        return nullptr;
    double size = 0;
    const fast_float::parse_options options(fast_float::chars_format::general, mark);
    const auto read = fast_float::from_chars_advanced(digits, end, size, options);
    *number = signs[is_negative] * size;
    return read.ec == std::errc() && std::isfinite(size) ? start + (read.ptr - start) : nullptr;
}

char *ksv_decimal_write(char text[KSV_DECIMAL_BYTES], double number) {
#ifdef __cpp_lib_to_chars /* from GCC 11 */
    return std::to_chars(text, text + KSV_DECIMAL_BYTES, number, std::chars_format::general, 17)
        .ptr;
#else
    return text + std::snprintf(text, KSV_DECIMAL_BYTES, "%.17g", number);
#endif
}
