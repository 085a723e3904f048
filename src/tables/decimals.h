/* Quick conversions between doubles and decimal text, for files of millions of numbers. They are
 * the program's only C++, and libkernsieve has none. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

enum { KSV_DECIMAL_BYTES = 32 };

/* Reads the number at the start of the text, to the double that strtod gives, and returns its end.
 * NULL if there is none, it has a plus sign in front, or it is out of range. */
char *ksv_decimal_read(char *start, const char *end, char mark, double *number);
/* As printf's %.17g, with no NUL. Returns the end. */
char *ksv_decimal_write(char text[KSV_DECIMAL_BYTES], double number);

#ifdef __cplusplus
}
#endif
