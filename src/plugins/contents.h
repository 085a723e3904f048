/* What a plug-in in any language offers, and the rules that it must keep. */
#pragma once

#include "learners/learner.h"
#include "plugins/file.h"
#include "trial/metrics.h"

#define KSV_MOST_SOURCE_BYTES ((size_t)64 << 20)

typedef enum { KSV_A_KERNEL, KSV_A_LEARNER, KSV_A_PROBLEM, KSV_A_METRIC } ksv_offer_kind;

typedef struct {
    ksv_offer_kind kind;
    void *type; /* a type table of that kind, which begins with its ksv_component */
} ksv_offer;

typedef struct {
    ksv_scope *scope;
    size_t count;
    ksv_offer *offers;
} ksv_plugin_contents;

void ksv_plugin_offer(ksv_plugin_contents *contents, ksv_offer_kind kind, void *type);
/* Checks the names and the parameters, and adds the types to the lists. */
void ksv_plugin_register(ksv_scope *scope, const ksv_plugin_file *file,
                         ksv_plugin_contents contents);
/* Whether studies or result files have another use for a parameter's name. */
bool ksv_is_reserved(const char *name, bool of_learner);
/* Makes the checksum depend on another file. */
void ksv_plugin_cover(ksv_scope *scope, ksv_plugin_file *file, const char *path);
/* Sets the outputs of a problem's shape, and names them. */
void ksv_plugin_outputs(ksv_scope *scope, ksv_problem *problem, size_t outputs);
/* Whole data, of the training rows and the test rows that follow them. It borrows `all`. */
ksv_data ksv_plugin_rows(const ksv_samples *all, size_t train, bool is_in_time_order);
/* A checked copy, for the team. */
ksv_data ksv_data_of_plugin(ksv_scope *scope, const ksv_problem *problem, const ksv_data *given,
                            ksv_team *team);
