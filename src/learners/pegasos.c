/* Shalev-Shwartz, Singer and Srebro, Pegasos, 2007.
 *
 * `norma` with the hinge loss and μ = 1/(`ridge`·t), without the paper's projection.
 *
 * A step costs m. */
#include "learners/descent.h"

const ksv_learner_type ksv_pegasos_learner = {
    .about = {.name = "pegasos",
              .summary = "An online support vector machine",
              .paper = "Shalev-Shwartz, Singer and Srebro, Pegasos, 2007",
              .params = KSV_PARAMS(KSV_SMOOTH_KERNEL_PARAMS, &ksv_pegasos_ridge_param)},
    .model = KSV_CENTRES,
    .pace = KSV_STREAM,
    .numerics_version = 1,
    KSV_BY_DESCENT(ksv_pegasos_rule)};
