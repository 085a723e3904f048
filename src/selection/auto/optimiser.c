#include "selection/auto/optimiser.h"

#include "base/clock.h"
#include "selection/auto/refine.h"
#include "selection/auto/warps.h"

enum {
    FULL_ROWS = 12288,
    PILOT_ROWS = 2048,
    LEAST_ROWS = 1024,
    NARROW = 100,   /* inputs; wider samples have fewer rows */
    TREND_ROWS = 8, /* times as many, without a kernel */
    BLOCK_ROWS = 256,
    FIRST_EVALUATIONS = 30,
    KERNEL_EVALUATIONS = 15,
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
    size_t rows = sample->rows.count, largest = rows < self->full.rows.count
                                                    ? 0
                                                    : (size_t)sqrt(AFFORDABLE_WORK / (double)rows);
    return ksv_min(rows, ksv_max(BLOCK_ROWS, largest));
}

static double work_of(const ksv_optimiser *self, const ksv_sample *sample) {
    double block = (double)block_rows(self, sample);
    return (double)sample->rows.count * block * block;
}

ksv_optimiser ksv_optimiser_new(ksv_scope *scope, const ksv_tuning *tuning,
                                const ksv_split *split) {
    ksv_optimiser self = {.scope = scope,
                          .tuning = *tuning,
                          .full = ksv_sample_new(scope, tuning->train, split->rows, split->training,
                                                 ksv_sample_limit(tuning, KSV_LENGTH_SCALES),
                                                 split->digests)};
    self.pilot = self.full;
    self.pilot.rows.count = ksv_min(self.full.rows.count, PILOT_ROWS);
    self.work_left =
        USUAL_ON_PILOT * work_of(&self, &self.pilot) + USUAL_ON_FULL * work_of(&self, &self.full);
    if (ksv_is_fixed(tuning, "sigma"))
        return self;
    self.plain = ksv_warps_of(scope, &self.full.rows, tuning->train, false);
    const ksv_warp *softened =
        tuning->series ? self.plain : ksv_warps_of(scope, &self.full.rows, tuning->train, true);
    for (size_t k = 0; k < tuning->train->inputs; k++)
        self.softened = softened[k].softness > 0 ? softened : self.softened;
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
    return ksv_candidate_new(self->scope, tuning, form,
                             ksv_is_fixed(tuning, "kernel")
                                 ? (ksv_kernel_kind)ksv_integer(tuning->settings, "kernel")
                                 : usual,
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

ksv_candidate ksv_rougher(const ksv_optimiser *self, const ksv_candidate *candidate) {
    return with_kernel(self, candidate, place_of(candidate->kind) - 1);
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
            if (other.value >= best->value && isfinite(best->value))
                break;
            *best = other;
        }
}

ksv_candidate ksv_likeliest(ksv_optimiser *self, ksv_form form, const ksv_sample *sample) {
    ksv_candidate start = ksv_first_candidate(self, form, KSV_MATERN52),
                  best = ksv_candidate_copy(self->scope, &self->tuning, &start);
    refine(self, &best, sample, &start, FIRST_EVALUATIONS);
    if (!ksv_has_centres(form))
        return best;
    if (self->softened && !ksv_is_late(self)) {
        ksv_candidate other =
            ksv_candidate_new(self->scope, &self->tuning, form, start.kind, self->plain);
        refine(self, &other, sample, &start, FIRST_EVALUATIONS);
        best = other.value < best.value ? other : best;
    }
    walk_kernels(self, &best, sample, &start);
    return best;
}
