/* The selector of a kernel learner that streams with no sigma. It keeps its first rows, and answers
 * with the baseline until there are a few. Then, and at each doubling, it chooses its scaling,
 * trend, length scales and step afresh, and learns them all again. */
#pragma once

#include "selection/selector.h"

typedef struct ksv_online ksv_online;

/* Whether its learner is to learn nothing yet. `self` may be NULL. */
bool ksv_is_waiting(const ksv_online *self);
/* While it waits. */
size_t ksv_rows_held(const ksv_online *self);
/* After the pipeline has answered and learnt this encoded row. It may rewrite `*choice`. */
void ksv_online_update(ksv_scope *scope, ksv_online *self, const ksv_samples *row,
                       const char **choice);
void ksv_online_serialise(ksv_online *self, const ksv_archive *archive);
bool ksv_holds_online(const ksv_archive *archive);
/* For the fit's pipeline, which has been loaded. */
ksv_online *ksv_online_load(const ksv_fitting *fit, const ksv_archive *archive);
