/* Random Fourier features ψ(x) = √(2/D)·cos(ωᵀx + b), with E ψ(x)ᵀψ(x′) = κ(x, x′).
 * Singh, Ahuja and Moulin, equations 17 to 19. They print ψ without the factor 1/√D, but only the
 * scaled form satisfies equation 17. */
#pragma once

#include "kernels/choice.h"

typedef struct {
    ksv_scope *scope;
    const ksv_loops *loops;
    size_t count, inputs;
    double *frequencies; /* [input][padded count]; the phases follow as one more input */
    double *extended;    /* room for a tile of rows, each followed by a 1 */
} ksv_features;

extern const ksv_param ksv_features_param, ksv_map_param;

/* Reads `features` and `map`. */
ksv_features *ksv_features_new(ksv_scope *scope, const ksv_settings *settings,
                               const ksv_kernel *kernel, size_t inputs, ksv_seed seed);
/* ψ(x) = x, for the linear baseline. It has no frequencies. */
ksv_features *ksv_features_linear(ksv_scope *scope, size_t inputs);
/* Sets the frequencies and phases, as `map` says. */
void ksv_features_draw(ksv_features *features, const ksv_settings *settings,
                       const ksv_kernel *kernel, ksv_seed seed);
/* out[row][feature] for at most a tile of rows. Each row is padded with zeros to whole panels. */
void ksv_features_by_row(const ksv_features *features, const ksv_samples *rows, double *out);
/* out[feature − first][row] for at most a tile of rows, padded to whole panels. */
void ksv_features_by_feature(const ksv_features *features, const ksv_samples *rows, size_t first,
                             size_t count, double *out);
/* The same map with working room of its own, for so many rows at once. */
ksv_features ksv_features_borrow(ksv_scope *scope, const ksv_features *features, size_t rows);
