/* Held-out predictions with the final hyperparameters. They show how the error varies from place to
 * place, and what it is when whole units of a structure are held out. */
#pragma once

#include "selection/auto/tuning.h"

enum { KSV_FEW_GROUPS = 150 }; /* whose offsets the hyperparameters could learn */

/* Gives the rows of the learner as a split may know them. */
typedef const ksv_samples *ksv_rows_for(const ksv_fitting *fit, const ksv_tuning *tuning,
                                        const ksv_split *split);

/* The predictions of a split's held rows, by a model of its other rows. */
ksv_held ksv_predict_held(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice,
                          ksv_split split, size_t centres);
ksv_fold *ksv_add_auto_fold(ksv_fitting *fit, const ksv_samples *learnt, const ksv_split *split,
                            ksv_held held);
/* Both take all the rows of `split`. */
void ksv_add_random_folds(ksv_fitting *fit, const ksv_tuning *tuning, const ksv_choice *choice,
                          const ksv_split *split);
void ksv_add_structured_folds(ksv_fitting *fit, const ksv_tuning *tuning, const ksv_choice *choice,
                              const ksv_split *split, ksv_rows_for *rows_for);
