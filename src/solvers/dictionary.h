/* A model's centres with the Cholesky factor L of their K + ridge·I. Centres join and leave in
 * O(m²). */
#pragma once

#include "numeric/cholesky.h"
#include "solvers/model.h"
#include "solvers/state.h"

typedef struct {
    ksv_model *model;
    double ridge;
    ksv_triangle factor;
    double *solved;           /* L⁻¹ times the values that the centres came with */
    double *inverse_diagonal; /* of (K + ridge·I)⁻¹, if the dictionary prunes */
    bool prunes;
    size_t removals;         /* since that diagonal was last computed afresh */
    double *former_diagonal; /* before the newest centre came */
    double *work;
    bool has_foreseen; /* the next sample, whose coordinates and shares are in the column and `work`
                        */
} ksv_dictionary;

/* One sample against the centres. */
typedef struct {
    double *coordinates;  /* L⁻¹k; valid until the model's next column */
    const double *shares; /* (K + ridge·I)⁻¹k, if the dictionary prunes; valid until it does */
    double power;         /* κ(x, x) + ridge/weight − |L⁻¹k|²; 0 if that is rounding error */
    double value;         /* the model's, from its weights, unless the sample was foreseen */
} ksv_projection;

ksv_dictionary ksv_dictionary_new(ksv_model *model, double ridge, bool prunes);
ksv_projection ksv_dictionary_project(ksv_dictionary *dictionary, const ksv_samples *samples,
                                      size_t row);
/* Adds the projected sample, whose power is above 0, with weight 0. */
void ksv_dictionary_add(ksv_dictionary *dictionary, const ksv_projection *projection,
                        const ksv_samples *samples, size_t row, size_t origin);
/* Of a dictionary that does not prune. */
void ksv_dictionary_remove(ksv_dictionary *dictionary, size_t index);
/* Sets the model's weights to L⁻ᵀ·`coefficients`, and returns αᵀKα. */
double ksv_dictionary_weigh(const ksv_dictionary *dictionary, const double *coefficients);
/* For a dictionary that prunes: the same, from values at the centres. Unless it is NULL, `next` is
 * the sample that will be projected next. It joins both sweeps of the factor, in case the newest
 * centre is pruned meanwhile. That changes no result. */
double ksv_dictionary_interpolate(ksv_dictionary *dictionary, const double *values,
                                  const ksv_samples *next);
/* Follows an addition, and needs the model's weights. Removes the centre of least
 * |αᵢ| / (K + ridge·I)⁻¹ᵢᵢ, which is the error that its removal leaves there, and returns its
 * index. */
size_t ksv_dictionary_prune(ksv_dictionary *dictionary);

void ksv_dictionary_serialise(ksv_dictionary *dictionary, ksv_archive *archive);
