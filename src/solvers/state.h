/* Saving and loading a learner's state. One function lists the state, and serves both ways. */
#pragma once

#include "base/checkpoint.h"
#include "numeric/triangle.h"
#include "solvers/rows.h"

void ksv_serialise_number(const ksv_archive *archive, const char *name, double *number);
void ksv_serialise_count(const ksv_archive *archive, const char *name, size_t *count);
void ksv_serialise_vector(const ksv_archive *archive, const char *name, double **values,
                          size_t count);
/* A list of at most so many rows, which is left out if it is empty. */
void ksv_serialise_list(const ksv_archive *archive, const char *count_name, size_t *count,
                        size_t most, const char *name, double **rows, size_t width);
/* Doubles, or structs of them, that have their room already. */
void ksv_serialise_in_place(const ksv_archive *archive, const char *name, void *values,
                            size_t bytes);
void ksv_serialise_triangle(ksv_archive *archive, const char *name, ksv_triangle *triangle,
                            size_t size);
/* For checkpoints: by blocks of rows, which are final if it only grows. */
void ksv_serialise_factor(ksv_archive *archive, const char *name, ksv_triangle *factor,
                          bool only_grows);
/* The list is empty before it is loaded. */
void ksv_serialise_rows(ksv_archive *archive, const char *name, ksv_rows *rows);
