#include "selection/auto/optimiser.h"

#include "selection/auto/refine.h"
#include "selection/auto/screening.h"
#include "selection/auto/warps.h"

enum {
    FULL_ROWS = 12288,
    PILOT_ROWS = 2048,
    FINE_LEVEL = 5,  /* of the screening; the usual start finds coarser scales */
    SPARSE_PART = 4, /* and inputs that matter, if they are one in so many */
    ROWS_A_BIN = 32,
    FEW_ROWS = 64,
    LEAST_ROWS = 1024,
    NARROW = 100,   /* inputs; wider samples have fewer rows */
    TREND_ROWS = 8, /* times as many, without a kernel */
    BLOCK_ROWS = 256,
    FIRST_EVALUATIONS = 30,
    KERNEL_EVALUATIONS = 15,
    FINE_EVALUATIONS = 4,
    MOST_EVALUATIONS = 150
};
/* An evaluation's work is its rows times the square of a block's. Smaller samples may have larger
 * blocks up to the first figure, and more evaluations up to the second. */
#define AFFORDABLE_WORK 2.7e8
#define CHEAP_WORK 6.7e7
/* Evaluations in a whole search, for its progress. */
#define USUAL_ON_PILOT 120
#define USUAL_ON_FULL 70

/* From the roughest, each with the logarithm of the 1/sigma at which it is most like matern52. */
static const struct {
    ksv_kernel_kind kind;
    double scale;
} kernels[] = {{KSV_MATERN12, -1.2}, {KSV_MATERN32, -0.3}, {KSV_MATERN52, 0}, {KSV_GAUSSIAN, 0.35}};

size_t ksv_sample_limit(const ksv_tuning *tuning, ksv_form form) {
    size_t rows =
        ksv_max(LEAST_ROWS, (size_t)FULL_ROWS * NARROW / ksv_max(NARROW, tuning->train->inputs));
    return ksv_has_centres(form) ? rows : TREND_ROWS * rows;
}

static size_t block_rows(const ksv_optimiser *self, const ksv_sample *sample) {
    size_t rows = sample->rows.count,
           largest = rows < self->full.rows.count
                         ? 0
                         : (size_t)sqrt(AFFORDABLE_WORK / (double)rows * NARROW /
                                        (double)ksv_max(NARROW, sample->rows.inputs));
    return ksv_min(rows, ksv_max(BLOCK_ROWS, largest));
}

static double work_of(const ksv_optimiser *self, const ksv_sample *sample) {
    double block = (double)block_rows(self, sample);
    return (double)sample->rows.count * block * block;
}

double *ksv_leave_out(const ksv_optimiser *self, ksv_candidate *candidate,
                      const ksv_sample *sample) {
    ksv_candidate own = *candidate;
    own.goes_by_errors = false;
    double *values = ksv_left_out_values(
        self->scope, &self->tuning,
        &(ksv_blocking){.sample = sample, .rows = block_rows(self, sample), .candidate = candidate},
        &own);
    if (own.loss.target_warp.softness != 0)
        ksv_correct_bias(&own.loss.target_warp, &sample->rows, values);
    for (size_t i = 0; i < sample->rows.count && own.loss.target_warp.softness != 0; i++)
        values[i] = ksv_unwarp(&own.loss.target_warp, values[i]);
    return values;
}

/* On what a linear trend leaves. A fine scale needs more rows in the pilot sample. */
static void screen(ksv_optimiser *self) {
    ksv_candidate linear = ksv_first_candidate(self, KSV_LINEAR, KSV_MATERN52);
    ksv_samples rows = self->full.rows;
    rows.y = ksv_leave_out(self, &linear, &self->full);
    for (size_t i = 0; i < rows.count * rows.outputs; i++)
        rows.y[i] = self->full.rows.y[i] - rows.y[i];
    const size_t *levels = ksv_screen(self->scope, &self->tuning, &rows);
    size_t groups = ksv_group_count(&self->tuning), found = 0, finest = 0;
    for (size_t k = 0; k < groups; k++) {
        found += levels[k] > 0;
        finest = ksv_max(finest, levels[k]);
    }
    self->levels =
        finest >= FINE_LEVEL || (found > 0 && SPARSE_PART * found <= groups) ? levels : NULL;
    self->pilot.rows.count =
        ksv_min(rows.count, ksv_max(self->pilot.rows.count, (size_t)ROWS_A_BIN << finest));
}

static ksv_sample with_even_noise(ksv_scope *scope, ksv_sample sample) {
    sample.noise = ksv_alloc(scope, sample.rows.count, sizeof(double));
    for (size_t i = 0; i < sample.rows.count; i++)
        sample.noise[i] = 1;
    return sample;
}

ksv_sample ksv_sample_for(const ksv_optimiser *self, const ksv_split *split, size_t first,
                          size_t count, size_t most) {
    ksv_sample sample = ksv_sample_new(self->scope, self->tuning.train, split->rows + first, count,
                                       most, split->digests);
    return self->has_even_noise ? with_even_noise(self->scope, sample) : sample;
}

/* By the evidence of a first candidate. */
static void choose_noise(ksv_optimiser *self) {
    const double clear = 3, least_spread = 10; /* the first in log-likelihood */
    const ksv_sample even = with_even_noise(self->scope, self->full);
    ksv_sample samples[] = {self->full, even};
    double values[2], spread = 0;
    for (size_t i = 0; i < even.rows.count; i++)
        spread += fabs(ksv_log(self->full.noise[i] / self->full.noise[0]));
    if (spread < least_spread || self->tuning.interpolates || !isnan(self->tuning.ridge))
        return;
    for (size_t k = 0; k < 2; k++) {
        ksv_candidate candidate = ksv_first_candidate(self, KSV_LENGTH_SCALES, KSV_MATERN52);
        samples[k].rows.count = ksv_min(even.rows.count, LEAST_ROWS);
        ksv_optimise(self, &candidate, &samples[k], KERNEL_EVALUATIONS);
        values[k] = candidate.value;
    }
    self->has_even_noise = values[1] + clear < values[0];
    self->full.noise = self->pilot.noise = samples[self->has_even_noise].noise;
}

ksv_optimiser ksv_optimiser_new(ksv_scope *scope, const ksv_tuning *tuning,
                                const ksv_split *split) {
    ksv_optimiser self = {.scope = scope,
                          .tuning = *tuning,
                          .full = ksv_sample_new(scope, tuning->train, split->rows, split->training,
                                                 ksv_sample_limit(tuning, KSV_LENGTH_SCALES),
                                                 split->digests)};
    self.pilot = self.full;
    self.pilot.rows.count =
        ksv_min(self.full.rows.count,
                split->validation > 0 || tuning->interpolates ? PILOT_ROWS : FULL_ROWS);
    self.work_left =
        USUAL_ON_PILOT * work_of(&self, &self.pilot) + USUAL_ON_FULL * work_of(&self, &self.full);
    if (ksv_is_fixed(tuning, "sigma"))
        return self;
    self.plain = ksv_warps_of(scope, &self.full.rows, tuning, false);
    const ksv_warp *softened =
        tuning->series ? self.plain : ksv_warps_of(scope, &self.full.rows, tuning, true);
    for (size_t k = 0; k < tuning->train->inputs; k++)
        self.softened = softened[k].softness > 0 ? softened : self.softened;
    screen(&self);
    choose_noise(&self);
    return self;
}

bool ksv_is_late(const ksv_optimiser *self) {
    return ksv_has_passed(self->tuning.observer.deadline);
}

static void refine(ksv_optimiser *self, ksv_candidate *candidate, const ksv_sample *sample,
                   const ksv_candidate *blocks, size_t evaluations) {
    const double most_of_the_rest = 0.5, time_to_refine = 0.7; /* the rest is to validate it */
    ksv_tuning *tuning = &self->tuning, own = *tuning;
    double each = work_of(self, sample),
           work = ksv_has_centres(candidate->form) ? each * (double)evaluations : 0;
    double part = fmin(work / self->work_left, most_of_the_rest);
    own.share *= part;
    own.observer.deadline = ksv_share_of_time(own.observer.deadline, time_to_refine);
    evaluations = (size_t)fmin(fmax(1, CHEAP_WORK / each) * (double)evaluations, MOST_EVALUATIONS);
    ksv_refine(
        self->scope, &own,
        &(ksv_blocking){.sample = sample, .rows = block_rows(self, sample), .candidate = blocks},
        evaluations, candidate);
    tuning->done_before += own.share;
    tuning->share -= own.share;
    self->work_left *= 1 - part;
}

void ksv_optimise(ksv_optimiser *self, ksv_candidate *candidate, const ksv_sample *sample,
                  size_t evaluations) {
    refine(self, candidate, sample, candidate, evaluations);
}

ksv_candidate ksv_first_candidate(const ksv_optimiser *self, ksv_form form, ksv_kernel_kind usual) {
    const ksv_tuning *tuning = &self->tuning;
    const ksv_warp *warps = ksv_has_centres(form) && self->softened ? self->softened : self->plain;
    return ksv_candidate_new(
        self->scope, tuning, form,
        ksv_is_fixed(tuning, "kernel") ? ksv_integer(tuning->settings, "kernel") : usual,
        form >= KSV_LINEAR ? warps : NULL);
}

static size_t place_of(ksv_kernel_kind kind) {
    size_t place = 0;
    while (kernels[place].kind != kind)
        place++;
    return place;
}

static ksv_candidate with_kernel(const ksv_optimiser *self, const ksv_candidate *from,
                                 size_t place) {
    ksv_candidate candidate = ksv_candidate_copy(self->scope, &self->tuning, from);
    candidate.kind = kernels[place].kind;
    if (!ksv_is_fixed(&self->tuning, "sigma"))
        candidate.numbers[KSV_SCALE] += kernels[place].scale - kernels[place_of(from->kind)].scale;
    return candidate;
}

ksv_candidate ksv_with_kernel(const ksv_optimiser *self, const ksv_candidate *candidate,
                              ksv_kernel_kind kind) {
    return with_kernel(self, candidate, place_of(kind));
}

ksv_candidate ksv_rougher(const ksv_optimiser *self, const ksv_candidate *candidate) {
    return with_kernel(self, candidate, place_of(candidate->kind) - 1);
}

/* Just beyond its rows, the Gaussian kernel can overshoot far more than the others. So it must gain
 * this much log-likelihood for each row. */
static double risk_of(const ksv_candidate *candidate, const ksv_sample *sample) {
    const double each = 0.03;
    return candidate->value +
           (candidate->kind == KSV_GAUSSIAN ? each * (double)sample->rows.count : 0);
}

/* Goes to rougher or smoother kernels while that helps. */
static void walk_kernels(ksv_optimiser *self, ksv_candidate *best, const ksv_sample *sample,
                         const ksv_candidate *blocks) {
    ksv_kernel_kind start = best->kind;
    for (size_t way = 0; way < 2 && best->kind == start && !ksv_is_fixed(&self->tuning, "kernel");
         way++)
        for (size_t place = place_of(start);
             (place += way ? 1 : SIZE_MAX) < KSV_COUNT_OF(kernels) && !ksv_is_late(self);) {
            ksv_candidate other = with_kernel(self, best, place);
            refine(self, &other, sample, blocks, KERNEL_EVALUATIONS);
            if (risk_of(&other, sample) >= risk_of(best, sample) && isfinite(best->value))
                break;
            *best = other;
        }
}

/* Each input that the screening found starts at about the width of its bins, and the others long.
 */
static ksv_candidate screened_start(const ksv_optimiser *self, ksv_form form) {
    const double of_others = -2.5, span = 6; /* the second in deviations */
    ksv_candidate start = ksv_first_candidate(self, form, KSV_MATERN52);
    size_t groups = ksv_group_count(&self->tuning);
    start.warps = self->plain;
    start.numbers[KSV_SCALE] = groups > 1 ? of_others : 0;
    for (size_t k = 0; k < groups; k++)
        if (self->levels[k] > 0)
            start
                .numbers[groups > 1 ? ksv_layout_of(&self->tuning).inverse_scales + k : KSV_SCALE] =
                ksv_log(ldexp(sqrt((double)groups) / span, (int)self->levels[k])) -
                start.numbers[KSV_SCALE];
    return start;
}

/* Keeps the better, and says whether that is the new one. */
static bool try_start(ksv_optimiser *self, ksv_candidate *best, const ksv_candidate *start,
                      const ksv_sample *sample, const ksv_candidate *blocks) {
    if (ksv_is_late(self))
        return false;
    ksv_candidate other = ksv_candidate_copy(self->scope, &self->tuning, start);
    refine(self, &other, sample, blocks, FIRST_EVALUATIONS);
    bool is_better = risk_of(&other, sample) < risk_of(best, sample);
    *best = is_better ? other : *best;
    return is_better;
}

/* Without noise, the other kernels' optimum can be too long a scale for the Gaussian to be
 * factored. And very few rows have many local optima, which are cheap to try. */
static void try_smooth_starts(ksv_optimiser *self, ksv_candidate *best, ksv_candidate start,
                              const ksv_sample *sample, const ksv_candidate *blocks) {
    static const double scales[] = {0, -1, -2, 1}, faint_trend = -8;
    bool is_smooth = best->kind == KSV_MATERN52 || best->kind == KSV_GAUSSIAN;
    size_t count = sample->rows.count <= FEW_ROWS ? KSV_COUNT_OF(scales)
                                                  : is_smooth && work_of(self, sample) < CHEAP_WORK;
    start = ksv_candidate_copy(self->scope, &self->tuning, &start);
    start.kind = KSV_GAUSSIAN;
    start.numbers[KSV_TREND_VARIANCE] = sample->rows.count <= FEW_ROWS ? faint_trend : 0;
    for (size_t i = 0; i < count && self->plain && !ksv_is_fixed(&self->tuning, "kernel"); i++) {
        start.numbers[KSV_SCALE] = scales[i];
        try_start(self, best, &start, sample, blocks);
    }
}

/* With few inputs, a pattern can be so fine that every longer scale takes it for noise, and no
 * single input shows it. So it looks at a scale of a few times the spacing of so many rows. */
static void try_fine_start(ksv_optimiser *self, ksv_candidate *best, const ksv_sample *sample,
                           size_t rows) {
    const double spacings = 2, clear = 10; /* the second in log-likelihood */
    const double inputs = (double)self->tuning.train->inputs;
    if (inputs > KSV_FEW_INPUTS || !self->plain || sample->rows.count < BLOCK_ROWS ||
        ksv_is_late(self))
        return;
    ksv_candidate start = ksv_first_candidate(self, best->form, KSV_MATERN52);
    start.warps = self->plain;
    start.loss = best->loss;
    start.numbers[KSV_SCALE] =
        ksv_log((double)rows) / inputs +
        ksv_log(sqrt((double)ksv_group_count(&self->tuning) / 12) / spacings);
    ksv_candidate blocks = ksv_candidate_copy(self->scope, &self->tuning, &start);
    refine(self, &start, sample, &blocks, FINE_EVALUATIONS);
    if (start.value + clear < best->value)
        try_start(self, best, &start, sample, &blocks);
}

ksv_candidate ksv_likeliest(ksv_optimiser *self, ksv_form form, const ksv_sample *sample) {
    ksv_candidate start = ksv_first_candidate(self, form, KSV_MATERN52), blocks = start,
                  best = ksv_candidate_copy(self->scope, &self->tuning, &start);
    refine(self, &best, sample, &blocks, FIRST_EVALUATIONS);
    if (!ksv_has_centres(form))
        return best;
    start.warps = self->plain;
    if (self->softened)
        try_start(self, &best, &start, sample, &blocks);
    if (self->levels && (form == KSV_LENGTH_SCALES || ksv_group_count(&self->tuning) == 1)) {
        ksv_candidate screened = screened_start(self, form);
        blocks = try_start(self, &best, &screened, sample, &screened) ? screened : blocks;
    }
    try_fine_start(self, &best, sample, sample->rows.count);
    walk_kernels(self, &best, sample, &blocks);
    try_smooth_starts(self, &best, start, sample, &blocks);
    return best;
}

void ksv_reconsider_inputs(ksv_optimiser *self, ksv_candidate *best, const ksv_sample *sample) {
    const double idle = 4, again = 2; /* below the greatest, in logarithms of 1/scale */
    const double large_gain = 30;
    size_t groups = ksv_group_count(&self->tuning), count = 0;
    ksv_candidate start = ksv_candidate_copy(self->scope, &self->tuning, best),
                  blocks = ksv_candidate_copy(self->scope, &self->tuning, best);
    double *inverse = start.numbers + ksv_layout_of(&self->tuning).inverse_scales,
           greatest = -INFINITY;
    for (size_t k = 0; k < groups; k++)
        greatest = fmax(greatest, inverse[k]);
    for (size_t k = 0; k < groups; k++) {
        count += inverse[k] < greatest - idle;
        inverse[k] = fmax(inverse[k], greatest - again);
    }
    if (2 * count <= groups || ksv_is_late(self))
        return;
    refine(self, best, sample, &blocks, KERNEL_EVALUATIONS);
    double before = best->value;
    if (try_start(self, best, &start, sample, &blocks) && before - best->value > large_gain)
        walk_kernels(self, best, sample, &blocks);
}

void ksv_optimise_kernel(ksv_optimiser *self, ksv_candidate *candidate, const ksv_sample *sample) {
    ksv_candidate blocks = ksv_candidate_copy(self->scope, &self->tuning, candidate);
    refine(self, candidate, sample, &blocks, KERNEL_EVALUATIONS);
    try_fine_start(self, candidate, sample, self->tuning.rows);
    walk_kernels(self, candidate, sample, &blocks);
}
