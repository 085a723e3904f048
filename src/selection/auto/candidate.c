#include "selection/auto/candidate.h"

#include "numeric/elementary.h"

/* The centres of the priors. Sigma's is the root of the number of groups, and the trend's variance
 * is shared among them. */
#define USUAL_RIDGE 0.05
#define USUAL_TREND_VARIANCE 0.3
/* A kernel can follow a trend by itself, except beyond the rows, where a series goes. So beside
 * one that is solved for, the logarithm of the trend's variance has its prior centred this far
 * below its start. */
#define FAINT_TREND (-20.0)

/* For each kind of number in turn: the deviation of its normal prior; the same for a filter, which
 * cannot use the extremes that suit an exact solve; and a step that changes the criterion about as
 * much as the others' do. */
static const struct {
    double deviation, for_filter, unit;
} kinds[] = {{6, 3, 0.5},   {30, 8, 1},        {8, 4, 2},        {3, 1, 1},
             {1.5, 1.5, 2}, {0.15, 0.15, 0.3}, {0.15, 0.15, 0.3}};

ksv_layout ksv_layout_of(const ksv_tuning *tuning) {
    size_t inputs = tuning->train->inputs;
    ksv_layout at = {.inverse_scales = KSV_SHARED_NUMBERS};
    at.variances = at.inverse_scales + ksv_group_count(tuning);
    at.heights = at.variances + ksv_group_count(tuning);
    at.mixing = at.heights + (inputs <= KSV_MOST_WARPED ? inputs * KSV_WARP_BASES : 0);
    at.end = at.mixing + (inputs <= KSV_MOST_MAPPED ? inputs * inputs : 0);
    return at;
}

ksv_candidate ksv_candidate_new(ksv_scope *scope, const ksv_tuning *tuning, ksv_form form,
                                ksv_kernel_kind kind, const ksv_warp *warps) {
    return (ksv_candidate){.form = form,
                           .kind = kind,
                           .warps = warps,
                           .numbers = ksv_alloc(scope, ksv_layout_of(tuning).end, sizeof(double)),
                           .beta = ksv_alloc(scope, ksv_beta_size(tuning), sizeof(double))};
}

ksv_candidate ksv_candidate_copy(ksv_scope *scope, const ksv_tuning *tuning,
                                 const ksv_candidate *candidate) {
    ksv_candidate copy = *candidate, room = ksv_candidate_new(scope, tuning, candidate->form,
                                                              candidate->kind, candidate->warps);
    copy.numbers =
        memcpy(room.numbers, candidate->numbers, ksv_layout_of(tuning).end * sizeof(double));
    copy.beta = memcpy(room.beta, candidate->beta, ksv_beta_size(tuning) * sizeof(double));
    copy.predictions = NULL;
    return copy;
}

static ksv_warping *warping_of(ksv_scope *scope, const ksv_tuning *tuning,
                               const ksv_candidate *candidate) {
    size_t inputs = tuning->train->inputs, sloped = ksv_trend_inputs(tuning, candidate->form);
    ksv_layout at = ksv_layout_of(tuning);
    ksv_warping *warping = ksv_warping_new(scope, inputs, ksv_outputs(tuning->train));
    for (size_t k = 0; k < inputs && candidate->warps; k++) {
        ksv_warp *warp = memcpy(&warping->warps[k], &candidate->warps[k], sizeof *warp);
        if (candidate->has_bases)
            memcpy(warp->heights, candidate->numbers + at.heights + k * KSV_WARP_BASES,
                   sizeof warp->heights);
        else
            memset(warp->spans, 0, sizeof warp->spans);
        warping->inverse_scales[k] =
            ksv_is_linear(tuning, k)
                ? 1 / KSV_LARGEST
                : ksv_exp(candidate->numbers[at.inverse_scales + tuning->groups[k]]);
    }
    if (candidate->has_map)
        warping->map = ksv_alloc(scope, inputs * inputs, sizeof(double));
    for (size_t k = 0; k < inputs * inputs && candidate->has_map; k++)
        warping->map[k] = warping->inverse_scales[k / inputs] *
                          (candidate->numbers[at.mixing + k] + (k / inputs == k % inputs));
    for (size_t output = 0; output < warping->outputs; output++) {
        const double *beta = candidate->beta + output * (sloped + 1),
                     weight = ksv_output_weight(tuning->train, output);
        for (size_t k = 0; k < sloped; k++)
            warping->slopes[output * inputs + k] = beta[k] / weight;
        warping->constants[output] = beta[sloped] / weight;
    }
    if (candidate->form == KSV_LAST_VALUE) {
        warping->slopes[tuning->series->last] = tuning->series->slope;
        *warping->constants = tuning->series->intercept;
    }
    return warping;
}

ksv_choice ksv_candidate_choice(ksv_scope *scope, const ksv_tuning *tuning,
                                const ksv_candidate *candidate) {
    double sigma = tuning->sigma, ridge = tuning->ridge;
    if (isnan(sigma))
        sigma = sqrt((double)ksv_group_count(tuning)) * ksv_exp(-candidate->numbers[KSV_SCALE]);
    if (isnan(ridge))
        ridge = tuning->interpolates ? 0
                                     : KSV_LEAST_RIDGE + tuning->least_ridge +
                                           USUAL_RIDGE * ksv_exp(candidate->numbers[KSV_RIDGE]);
    return (ksv_choice){.form = candidate->form,
                        .warping = warping_of(scope, tuning, candidate),
                        .kernel = {.kind = candidate->kind,
                                   .sigma = sigma,
                                   .inputs = tuning->train->inputs,
                                   .loops = ksv_loops_select(scope)},
                        .loss = candidate->loss,
                        .ridge = ridge};
}

bool ksv_candidate_is_free(const ksv_tuning *tuning, const ksv_candidate *candidate, size_t place) {
    ksv_layout at = ksv_layout_of(tuning);
    size_t inputs = tuning->train->inputs;
    bool has_trend = ksv_trend_inputs(tuning, candidate->form) > 0 && !candidate->goes_by_errors,
         has_groups = ksv_group_count(tuning) > 1;
    if (place == KSV_SCALE)
        return ksv_has_centres(candidate->form) && isnan(tuning->sigma);
    if (place == KSV_RIDGE)
        return ksv_has_centres(candidate->form) && isnan(tuning->ridge) && !tuning->interpolates;
    if (place == KSV_TREND_VARIANCE)
        return has_trend;
    if (place < at.variances)
        return candidate->form == KSV_LENGTH_SCALES && has_groups;
    if (place < at.heights)
        return has_trend && has_groups && candidate->form != KSV_ONE_LENGTH_SCALE;
    if (place < at.mixing)
        return candidate->has_bases && candidate->warps[(place - at.heights) / KSV_WARP_BASES]
                                               .spans[(place - at.heights) % KSV_WARP_BASES] > 0;
    return candidate->has_map && (place - at.mixing) % (inputs + 1) != 0 &&
           !ksv_is_linear(tuning, (place - at.mixing) % inputs);
}

static size_t kind_of(const ksv_layout *at, size_t place) {
    if (place < at->inverse_scales)
        return place;
    return (size_t)KSV_SHARED_NUMBERS + (place >= at->variances) + (place >= at->heights) +
           (place >= at->mixing);
}

double ksv_candidate_unit(const ksv_tuning *tuning, size_t place) {
    ksv_layout at = ksv_layout_of(tuning);
    return kinds[kind_of(&at, place)].unit;
}

/* Among many inputs some will seem to matter by chance, so their length scales are held closer. */
static double deviation_of(const ksv_tuning *tuning, const ksv_layout *at, size_t place) {
    const double few_groups = 9, deviation = kinds[kind_of(at, place)].deviation;
    if (tuning->is_for_filter)
        return kinds[kind_of(at, place)].for_filter;
    if (place < at->inverse_scales || place >= at->variances)
        return deviation;
    return fmax(1, deviation * fmin(1, sqrt(few_groups / (double)ksv_group_count(tuning))));
}

/* The rows of a grid say nothing of what varies between its levels, so a length scale must not be
 * far below their spacing. Evenly spaced levels lie √(12/(levels² − 1)) deviations apart. */
static double cost_of_short_scales(const ksv_tuning *tuning, const ksv_candidate *candidate,
                                   double *gradient) {
    const double spacings = candidate->spans_levels ? 4 : 0.6, weight = 10 * (double)tuning->rows;
    size_t first = ksv_layout_of(tuning).inverse_scales;
    double cost = 0;
    for (size_t k = 0; tuning->levels && k < tuning->train->inputs; k++) {
        if (tuning->levels[k] == 0 || !ksv_has_centres(candidate->form) || !isnan(tuning->sigma))
            continue;
        double levels = (double)tuning->levels[k],
               least = spacings * sqrt(12 / (levels * levels - 1)),
               excess = fmax(0, candidate->numbers[KSV_SCALE] +
                                    candidate->numbers[first + tuning->groups[k]] +
                                    ksv_log(least / sqrt((double)ksv_group_count(tuning))));
        cost += weight * excess * excess / 2;
        gradient[KSV_SCALE] += weight * excess;
        gradient[first + tuning->groups[k]] += weight * excess;
    }
    return cost;
}

double ksv_candidate_prior(const ksv_tuning *tuning, const ksv_candidate *candidate,
                           double *gradient) {
    ksv_layout at = ksv_layout_of(tuning);
    bool doubts_trend =
        ksv_has_centres(candidate->form) && !tuning->series && !tuning->is_for_filter;
    double value = 0;
    for (size_t place = 0; place < at.end; place++) {
        double deviation = deviation_of(tuning, &at, place),
               centre = place == KSV_TREND_VARIANCE && doubts_trend ? FAINT_TREND : 0,
               score = (candidate->numbers[place] - centre) / deviation;
        value += score * score / 2;
        gradient[place] += score / deviation;
    }
    return value + cost_of_short_scales(tuning, candidate, gradient);
}

void ksv_candidate_precisions(const ksv_tuning *tuning, const ksv_candidate *candidate,
                              double *precisions) {
    const double *variances = candidate->numbers + ksv_layout_of(tuning).variances;
    size_t sloped = ksv_trend_inputs(tuning, candidate->form);
    for (size_t k = 0; k < sloped; k++)
        precisions[k] =
            (double)ksv_group_count(tuning) / USUAL_TREND_VARIANCE *
            (ksv_is_linear(tuning, k) /* so the kernel cannot stand in for its slope */
                 ? 1
                 : ksv_exp(-candidate->numbers[KSV_TREND_VARIANCE] - variances[tuning->groups[k]]));
    if (tuning->series && sloped > 0)
        precisions[tuning->series->last] = 0;
    precisions[sloped] = 0;
}
