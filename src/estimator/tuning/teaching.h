/* The learner auto, with what has been chosen for it. */
#ifndef KSV_TEACHING_H
#define KSV_TEACHING_H

#include "estimator/tuning/tuning.h"

/* The centres that the final model may have. */
size_t ksv_most_centres(const ksv_tuning *tuning, const ksv_choice *choice);
/* Room for the rows that the syllabus holds out. All NaN, as they stay if the run diverges. */
ksv_held ksv_held_new(ksv_scope *scope, const ksv_tuning *tuning, const ksv_syllabus *syllabus);
/* Prepares the scaled `rows`, which must outlive the learner, and begins the course on them. */
ksv_learner *ksv_learner_of_choice(ksv_scope *scope, const ksv_tuning *tuning,
                                   const ksv_choice *choice, ksv_samples *rows, ksv_course course);
/* What it makes of the rows that are held out, with at most so many centres, from at most so many
 * learning rows.
 */
ksv_held ksv_rehearse(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice,
                      ksv_syllabus syllabus, size_t centres, size_t learning);
/* Whether rounding would keep this choice from meeting epsilon. */
bool ksv_is_too_smooth(ksv_scope *scope, const ksv_tuning *tuning, const ksv_choice *choice,
                       const ksv_syllabus *syllabus);

#endif
