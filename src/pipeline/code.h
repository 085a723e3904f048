/* Writing C source for `export`. Each stage of a pipeline becomes one function. */
#pragma once

#include "base/text.h"

typedef struct {
    ksv_buffer *file; /* the functions that have ended */
    const char *name;
    size_t inputs, outputs;
    ksv_buffer body;
} ksv_code;

/* A function from the row x to the outputs y, which knows the parent's counts as INPUTS and
 * OUTPUTS. */
ksv_code ksv_code_begin(const ksv_code *parent, const char *name);
/* Moves it to the file, and returns the name that it has there. */
const char *ksv_code_end(const ksv_code *self);
/* Each number is followed by a comma. */
void ksv_code_numbers(ksv_buffer *out, const double *numbers, size_t count);
void ksv_code_array(ksv_code *self, const char *name, const double *numbers, size_t count);
void ksv_code_text(ksv_code *self, const char *code);
