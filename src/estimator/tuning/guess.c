#include "estimator/tuning/guess.h"

#include "numeric/elementary.h"

/* The centres of the priors. Sigma's is the root of the number of groups, and the trend's variance
 * is shared among them. */
#define USUAL_RIDGE 0.05
#define USUAL_TREND_VARIANCE 0.3

/* For each kind of number in turn: the deviation of its normal prior, and a step that changes the
 * criterion about as much as the others' do. */
static const struct {
    double deviation, unit;
} kinds[] = {{3, 0.5}, {8, 1}, {4, 2}, {1, 1}, {1.5, 2}, {0.15, 0.3}, {0.15, 0.3}};

ksv_layout ksv_layout_of(const ksv_tuning *tuning) {
    size_t inputs = tuning->train->inputs;
    ksv_layout at = {.stretches = KSV_SHARED_NUMBERS};
    at.variances = at.stretches + ksv_group_count(tuning);
    at.heights = at.variances + ksv_group_count(tuning);
    at.mixing = at.heights + (inputs <= KSV_MOST_BENT ? inputs * KSV_BENDS : 0);
    at.end = at.mixing + (inputs <= KSV_MOST_MAPPED ? inputs * inputs : 0);
    return at;
}

ksv_guess ksv_guess_new(ksv_scope *scope, const ksv_tuning *tuning, ksv_form form,
                        ksv_kernel_kind kind, const ksv_warp *warps) {
    return (ksv_guess){.form = form,
                       .kind = kind,
                       .warps = warps,
                       .numbers = ksv_alloc(scope, ksv_layout_of(tuning).end, sizeof(double)),
                       .beta = ksv_alloc(scope, ksv_beta_size(tuning), sizeof(double))};
}

ksv_guess ksv_guess_copy(ksv_scope *scope, const ksv_tuning *tuning, const ksv_guess *guess) {
    ksv_guess copy = *guess,
              room = ksv_guess_new(scope, tuning, guess->form, guess->kind, guess->warps);
    copy.numbers = memcpy(room.numbers, guess->numbers, ksv_layout_of(tuning).end * sizeof(double));
    copy.beta = memcpy(room.beta, guess->beta, ksv_beta_size(tuning) * sizeof(double));
    copy.predictions = NULL;
    return copy;
}

static ksv_geometry *geometry_of(ksv_scope *scope, const ksv_tuning *tuning,
                                 const ksv_guess *guess) {
    size_t inputs = tuning->train->inputs, sloped = ksv_trend_inputs(tuning, guess->form);
    ksv_layout at = ksv_layout_of(tuning);
    ksv_geometry *geometry = ksv_geometry_new(scope, inputs, ksv_outputs(tuning->train));
    for (size_t k = 0; k < inputs && guess->warps; k++) {
        ksv_warp *warp = memcpy(&geometry->warps[k], &guess->warps[k], sizeof *warp);
        if (guess->has_bends)
            memcpy(warp->heights, guess->numbers + at.heights + k * KSV_BENDS,
                   sizeof warp->heights);
        else
            memset(warp->spans, 0, sizeof warp->spans);
        geometry->stretches[k] = ksv_exp(guess->numbers[at.stretches + tuning->groups[k]]);
    }
    if (guess->has_map)
        geometry->map = ksv_alloc(scope, inputs * inputs, sizeof(double));
    for (size_t k = 0; k < inputs * inputs && guess->has_map; k++)
        geometry->map[k] = geometry->stretches[k / inputs] *
                           (guess->numbers[at.mixing + k] + (k / inputs == k % inputs));
    for (size_t output = 0; output < geometry->outputs; output++) {
        const double *beta = guess->beta + output * (sloped + 1),
                     weight = ksv_weight_of(tuning->train, output);
        for (size_t k = 0; k < sloped; k++)
            geometry->slopes[output * inputs + k] = beta[k] / weight;
        geometry->constants[output] = beta[sloped] / weight;
    }
    if (guess->form == KSV_LAST_VALUE) {
        geometry->slopes[tuning->series->last] = tuning->series->slope;
        *geometry->constants = tuning->series->intercept;
    }
    return geometry;
}

ksv_choice ksv_guess_choice(ksv_scope *scope, const ksv_tuning *tuning, const ksv_guess *guess) {
    double sigma = ksv_number(tuning->settings, "sigma"),
           ridge = ksv_number(tuning->settings, "ridge");
    if (isnan(sigma))
        sigma = sqrt((double)ksv_group_count(tuning)) * ksv_exp(-guess->numbers[KSV_SCALE]);
    if (isnan(ridge))
        ridge = ksv_interpolates(tuning)
                    ? 0
                    : KSV_LEAST_RIDGE + USUAL_RIDGE * ksv_exp(guess->numbers[KSV_RIDGE]);
    return (ksv_choice){
        .form = guess->form,
        .geometry = geometry_of(scope, tuning, guess),
        .kernel = {.kind = guess->kind, .sigma = sigma, .loops = ksv_loops_select(scope)},
        .link = guess->link,
        .ridge = ridge};
}

bool ksv_guess_is_free(const ksv_tuning *tuning, const ksv_guess *guess, size_t place) {
    ksv_layout at = ksv_layout_of(tuning);
    size_t inputs = tuning->train->inputs;
    bool has_trend = ksv_trend_inputs(tuning, guess->form) > 0 && !guess->goes_by_errors,
         has_groups = ksv_group_count(tuning) > 1;
    if (place == KSV_SCALE)
        return ksv_has_centres(guess->form) && !ksv_is_fixed(tuning, "sigma");
    if (place == KSV_RIDGE)
        return ksv_has_centres(guess->form) && !ksv_is_fixed(tuning, "ridge") &&
               !ksv_interpolates(tuning);
    if (place == KSV_TREND_VARIANCE)
        return has_trend;
    if (place < at.variances)
        return guess->form == KSV_WIDTHS && has_groups;
    if (place < at.heights)
        return has_trend && has_groups && guess->form != KSV_ONE_WIDTH;
    if (place < at.mixing)
        return guess->has_bends && guess->warps[(place - at.heights) / KSV_BENDS]
                                           .spans[(place - at.heights) % KSV_BENDS] > 0;
    return guess->has_map && (place - at.mixing) % (inputs + 1) != 0;
}

static size_t kind_of(const ksv_layout *at, size_t place) {
    if (place < at->stretches)
        return place;
    return (size_t)KSV_SHARED_NUMBERS + (place >= at->variances) + (place >= at->heights) +
           (place >= at->mixing);
}

double ksv_guess_unit(const ksv_tuning *tuning, size_t place) {
    ksv_layout at = ksv_layout_of(tuning);
    return kinds[kind_of(&at, place)].unit;
}

double ksv_guess_prior(const ksv_tuning *tuning, const ksv_guess *guess, double *gradient) {
    ksv_layout at = ksv_layout_of(tuning);
    double value = 0;
    for (size_t place = 0; place < at.end; place++) {
        double deviation = kinds[kind_of(&at, place)].deviation,
               score = guess->numbers[place] / deviation;
        value += score * score / 2;
        gradient[place] += score / deviation;
    }
    return value;
}

void ksv_guess_precisions(const ksv_tuning *tuning, const ksv_guess *guess, double *precisions) {
    const double *variances = guess->numbers + ksv_layout_of(tuning).variances;
    size_t sloped = ksv_trend_inputs(tuning, guess->form);
    for (size_t k = 0; k < sloped; k++)
        precisions[k] = (double)ksv_group_count(tuning) / USUAL_TREND_VARIANCE *
                        ksv_exp(-guess->numbers[KSV_TREND_VARIANCE] - variances[tuning->groups[k]]);
    if (tuning->series && sloped > 0)
        precisions[tuning->series->last] = 0;
    precisions[sloped] = 0;
}
