/* What the commands on models share. They use an estimator through its public calls. */
#pragma once

#include "cli/options.h"
#include "tables/reader.h"

#define KSV_READING_OPTION                                                                         \
    {                                                                                              \
        .name = "set", .value = "KEY=VALUE",                                                       \
        .help = "how the table is written: header, delimiter, decimal, skip, comments or dataset"  \
    }

/* Fails as a public call has. */
void ksv_require_ok(ksv_scope *scope, ksv_status status, const ksv_error *error);

/* The scope owns both of these. */

/* From the values of --set. `defaults` holds KEY=VALUE texts, and ends with NULL. */
ksv_estimator *ksv_estimator_of_options(ksv_scope *scope, const ksv_arguments *arguments,
                                        const char *const *defaults);
/* Also pins the BLAS core that trained the model, if this processor can run it. */
ksv_estimator *ksv_estimator_of_file(ksv_scope *scope, const char *path);

/* How to read rows for the estimator. One from a file takes only the reading keys from --set. */
ksv_reading ksv_reading_for(ksv_scope *scope, const ksv_arguments *arguments,
                            const ksv_estimator *estimator, bool is_from_file);
/* Finds a table that the user has named. */
ksv_reader *ksv_reader_of_operand(ksv_scope *scope, const char *name, const ksv_reading *reading,
                                  ksv_reading_pace pace);

/* From the counts of ksv_count_gaps. Says nothing if there are none. */
void ksv_say_gaps(ksv_scope *scope, const ksv_description *model, const size_t *gaps);
/* Such as 'price', or 3 outputs. */
const char *ksv_outputs_text(ksv_scope *scope, const ksv_description *model);
/* Such as "the mean". */
const char *ksv_baseline_name(const ksv_description *model);
/* The value of --interval; 0 without it. */
double ksv_interval_level(ksv_scope *scope, const ksv_arguments *arguments);
/* A setting of the table, spelt so that the estimator's learner does not take it. */
const char *ksv_table_default(ksv_scope *scope, const ksv_estimator *estimator, const char *key,
                              const char *value);
enum { KSV_MOST_LISTED = 12 };
/* Such as "a, b, and 3 more". Only the first few cells need exist. */
const char *ksv_cells_text(ksv_scope *scope, const ksv_cell *cells, size_t count);
/* Such as "120 centres". */
const char *ksv_size_text(ksv_scope *scope, const ksv_description *model);
/* Whether its rows were held out in any way but the usual one, and a line on each way. */
bool ksv_has_several_errors(const ksv_description *model);
const char *ksv_held_out_text(ksv_scope *scope, const ksv_description *model, size_t index);
