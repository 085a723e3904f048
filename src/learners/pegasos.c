/* NORMA with the hinge loss and μ = 1/(ridge·t), without the projection step. */
#include "learners/descent.h"

const ksv_learner_type ksv_pegasos_learner = {
    {"pegasos", "An online support vector machine",
     "Shalev-Shwartz, Singer and Srebro, Pegasos, 2007",
     KSV_PARAMS(&ksv_smooth_kernel_param, &ksv_sigma_param, &ksv_pegasos_ridge_param)},
    .numerics_version = 1,
    KSV_BY_DESCENT};
