#include "estimator/tuning/adapt.h"

#include "estimator/call.h"
#include "estimator/tuning/refine.h"
#include "estimator/tuning/warps.h"

enum {
    FIRST_CHOICE = 32,
    LAST_CHOICE = 1024,
    FIRST_WIDTHS = 128,
    BLOCK_ROWS = 256,
    EVALUATIONS = 20,
    RACE_ROWS = 32
};
/* It has lost at this many times the squared error of the trivial forecast. */
#define LOSING 3.0
/* A richer form must take this share off the squared error. */
#define WORTHWHILE_GAIN 0.05

typedef struct {
    ksv_estimator *estimator;
    ksv_tuning tuning;
    size_t *order; /* 0, 1, 2 ... */
} adapter;

typedef struct {
    ksv_choice choice;
    const char *step_size; /* NULL if it is not to be chosen */
    double error;
} candidate;

static void install(ksv_estimator *self, ksv_scope *own, ksv_geometry *geometry,
                    ksv_learner *learner) {
    ksv_scope_free(self->adapted);
    self->adapted = own;
    self->geometry = geometry;
    self->learner = learner;
}

/* With no rows, no scaling, and the trivial forecast. */
static void start_afresh(ksv_estimator *self) {
    ksv_encoding *encoding = self->encoding;
    ksv_scope *own = ksv_scope_child(self->scope);
    ksv_samples none = {.inputs = encoding->count, .outputs = encoding->outputs};
    ksv_kernel kernel = ksv_learner_kernel_of_width(own, &self->setup.learner, 1);
    install(self, own, ksv_geometry_new(own, none.inputs, none.outputs),
            ksv_learner_new(own, &self->setup.learner, &kernel, &none, self->setup.seed, NULL));
    ksv_scope_free(self->first_rows ? self->first_rows->scope : NULL);
    self->first_rows = ksv_first_rows_new(self);
    for (ksv_input *input = encoding->inputs; input < encoding->inputs + encoding->count; input++) {
        input->shift = input->low = input->high = 0;
        input->scale = 1;
    }
    for (size_t k = 0; k < none.outputs; k++) {
        encoding->targets[k].shift = 0;
        self->geometry->constants[k] =
            encoding->targets->offset > 0 ? 0 : encoding->targets[k].mean;
    }
    if (encoding->targets->offset > 0)
        self->geometry->slopes[none.inputs - 1] = 1;
    self->description.choice = NULL;
}

ksv_rows *ksv_first_rows_new(const ksv_estimator *self) {
    ksv_scope *scope = ksv_scope_child(self->scope);
    ksv_rows *rows = ksv_alloc(scope, 1, sizeof *rows);
    *rows = ksv_rows_new(scope, self->encoding->count);
    rows->samples.outputs = self->encoding->outputs;
    return rows;
}

void ksv_adapt_begin(ksv_estimator *self, ksv_encoding *encoding) {
    if (!ksv_setting(&self->setup.table, "missing")->is_set && encoding->targets->offset == 0)
        encoding->missing = KSV_MISSING_MEAN;
    ksv_estimator_take(self, encoding);
    ksv_check_learner(self->scope, self, &(ksv_samples){.inputs = encoding->count});
    start_afresh(self);
}

bool ksv_is_waiting(const ksv_estimator *self) {
    return self->first_rows && self->first_rows->samples.count < FIRST_CHOICE;
}

/* An input that has not varied yet stays, since it may. Rows with a wild cell go. */
static ksv_samples scale_afresh(const ksv_estimator *self, ksv_scope *scope, ksv_encoding *encoding,
                                size_t *order) {
    const ksv_samples *raw = &self->first_rows->samples;
    encoding->standardises = ksv_equal(ksv_setting(&self->setup.table, "scale")->text, "standard");
    encoding->keeps_targets = encoding->is_classification;
    const bool *is_wild = ksv_fence_wild_cells(scope, encoding, raw);
    ksv_scaling_fit(scope, encoding, raw, is_wild);
    for (size_t k = 0; k < encoding->count; k++)
        encoding->inputs[k].scale = encoding->inputs[k].scale != 0 ? encoding->inputs[k].scale : 1;
    size_t count = 0;
    for (size_t i = 0; i < raw->count; i++)
        if (!is_wild || !is_wild[i])
            order[count++] = i;
    ksv_samples rows = ksv_pick_rows(scope, raw, order, count);
    ksv_scaling_apply(encoding, &rows);
    rows.weights = ksv_output_weights(scope, &rows, NULL);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    return rows;
}

/* From so many first rows. Without centres, its sigma is the median distance. */
static ksv_choice choice_of(ksv_scope *scope, const adapter *self, ksv_form form, size_t count) {
    const ksv_tuning *tuning = &self->tuning;
    ksv_sample sample = ksv_sample_new(scope, tuning->train, self->order, count, count, NULL);
    ksv_guess guess = ksv_guess_new(
        scope, tuning, form, (ksv_kernel_kind)ksv_integer(tuning->settings, "kernel"),
        form >= KSV_LINEAR ? ksv_warps_of(scope, &sample.rows, tuning->train, false) : NULL);
    ksv_refine(scope, tuning,
               &(ksv_blocking){.sample = &sample, .rows = BLOCK_ROWS, .guess = &guess}, EVALUATIONS,
               &guess);
    ksv_choice choice = ksv_guess_choice(scope, tuning, &guess);
    if (self->estimator->encoding->is_classification)
        memset(choice.geometry->constants, 0, choice.geometry->outputs * sizeof(double));
    ksv_samples mapped = ksv_geometry_apply(scope, choice.geometry, &sample.rows);
    choice.kernel = ksv_kernel_from(scope, tuning->settings, &mapped, tuning->seed);
    return choice;
}

typedef struct {
    const adapter *adapter;
    const candidate *candidate;
    ksv_learner *learner;
    size_t seen;
    double error; /* over the later half of the rows */
} replay;

static void add_errors(void *context, const double *predictions, const ksv_samples *rows) {
    replay *self = context;
    size_t outputs = ksv_outputs(rows);
    for (size_t i = 0; i < rows->count; i++, self->seen++)
        for (size_t k = 0; k < outputs && 2 * self->seen >= self->adapter->tuning.train->count;
             k++) {
            double error =
                (predictions[i * outputs + k] - ksv_targets(rows, i)[k]) * ksv_weight_of(rows, k);
            self->error += error * error;
        }
}

static void learn_again(ksv_scope *scope, void *context) {
    replay *self = context;
    const ksv_estimator *estimator = self->adapter->estimator;
    const ksv_choice *choice = &self->candidate->choice;
    ksv_settings settings = ksv_settings_copy(scope, &estimator->setup.learner);
    if (self->candidate->step_size)
        *ksv_setting(&settings, "step_size") =
            ksv_value_parse(scope, &ksv_step_size_param, self->candidate->step_size);
    ksv_samples rows = ksv_geometry_apply(scope, choice->geometry, self->adapter->tuning.train);
    ksv_learner_check(scope, &settings,
                      &(ksv_shape){.inputs = rows.inputs, .is_classification = true});
    self->learner =
        ksv_learner_new(scope, &settings, &choice->kernel, &rows, estimator->setup.seed, NULL);
    ksv_train(self->learner, &rows, rows.count,
              &(ksv_observer){.predicted = add_errors, .context = self});
    ksv_require_model(scope, self->learner, NULL);
    ksv_require_all_learnt(scope, self->learner);
}

static void keep_if_better(ksv_scope *parent, const adapter *self, candidate *best,
                           candidate other) {
    ksv_scope *scope = ksv_scope_child(parent);
    replay run = {.adapter = self, .candidate = &other};
    other.error =
        ksv_try(scope, learn_again, &run, &(ksv_error){""}) == KSV_OK ? run.error : INFINITY;
    *best = other.error < best->error ? other : *best;
    ksv_scope_free(scope);
}

/* The trend and the widths come from the earlier half, which the error leaves out. */
static candidate best_of_form(ksv_scope *scope, const adapter *self, ksv_form form,
                              double *width_factor) {
    static const double factors[] = {1, 0.5, 0.25, 2};
    static const char *const step_sizes[] = {"0.01", "0.03", "0.3", "0.7"};
    const ksv_setup *setup = &self->estimator->setup;
    candidate start = {.choice = choice_of(scope, self, form, self->tuning.train->count / 2),
                       .step_size =
                           ksv_has_ours(&setup->learner, "step_size") && !setup->has_step_size
                               ? "0.1"
                               : NULL,
                       .error = INFINITY},
              best = start;
    for (size_t i = 0; i < KSV_COUNT_OF(factors); i++) {
        candidate other = start;
        other.choice.kernel.sigma *= factors[i];
        keep_if_better(scope, self, &best, other);
    }
    for (size_t i = 0; i < KSV_COUNT_OF(step_sizes) && best.step_size; i++) {
        candidate other = best;
        other.step_size = step_sizes[i];
        keep_if_better(scope, self, &best, other);
    }
    *width_factor = best.choice.kernel.sigma / start.choice.kernel.sigma;
    return best;
}

static bool is_allowed(const adapter *self, ksv_form form) {
    const ksv_tuning *tuning = &self->tuning;
    /* Other losses act on the targets themselves, and not on what a trend leaves. */
    if (self->estimator->encoding->is_classification)
        return form == KSV_MEAN;
    return form == KSV_LAST_VALUE ? tuning->series != NULL
           : form == KSV_WIDTHS   ? tuning->train->count >= FIRST_WIDTHS
                                  : form != KSV_ONE_WIDTH;
}

static void choose(ksv_estimator *estimator, ksv_scope *scope) {
    ksv_encoding copy = *estimator->encoding,
                 *encoding = &copy; /* so that a failure changes nothing */
    size_t size = copy.count * sizeof *copy.inputs;
    copy.inputs = memcpy(ksv_alloc(scope, 1, size), copy.inputs, size);
    size_t targets_size = copy.outputs * sizeof *copy.targets;
    copy.targets = memcpy(ksv_alloc(scope, 1, targets_size), copy.targets, targets_size);
    size_t *order = ksv_alloc(scope, estimator->first_rows->samples.count, sizeof *order);
    ksv_samples rows = scale_afresh(estimator, scope, encoding, order);
    ksv_settings settings = ksv_settings_new(
        scope, &ksv_learner_type_named(scope, "auto")->about,
        (const char *[]){"kernel", ksv_kernel_names[ksv_kernel_kind_of(&estimator->setup.learner)],
                         NULL});
    adapter self = {.estimator = estimator,
                    .order = order,
                    .tuning = {.settings = &settings,
                               .train = &rows,
                               .groups = ksv_input_groups(scope, encoding, rows.inputs),
                               .series = ksv_series_of(scope, encoding),
                               .seed = estimator->setup.seed,
                               .team = &(ksv_team){.size = 1}}};
    double factor = 1, best_factor = 1;
    candidate best = best_of_form(scope, &self, KSV_MEAN, &best_factor);
    for (ksv_form form = KSV_MEAN + 1; form <= KSV_WIDTHS; form++) {
        candidate other =
            is_allowed(&self, form) ? best_of_form(scope, &self, form, &factor) : best;
        if (other.error < (1 - WORTHWHILE_GAIN) * best.error) {
            best = other;
            best_factor = factor;
        }
    }
    ksv_scope *own = ksv_scope_child(estimator->scope);
    best.choice = choice_of(own, &self, best.choice.form, rows.count);
    best.choice.kernel.sigma *= best_factor;
    replay run = {.adapter = &self, .candidate = &best};
    learn_again(own, &run);
    memcpy(estimator->encoding->inputs, copy.inputs, size);
    memcpy(estimator->encoding->targets, copy.targets, targets_size);
    install(estimator, own, best.choice.geometry, run.learner);
    estimator->description.choice =
        ksv_stream_choice_text(own, &self.tuning, &best.choice, best.step_size);
}

/* Whether the latest stretch of a regression's answers was much worse than the trivial forecast. */
static bool has_lost(ksv_estimator *self, const ksv_samples *row, const double *answers) {
    const ksv_encoding *encoding = self->encoding;
    ksv_race *race = &self->race;
    for (size_t k = 0; k < encoding->outputs; k++) {
        const ksv_input *target = &encoding->targets[k];
        double own = (target->is_logged ? ksv_log(answers[k]) : answers[k]) - row->y[k];
        double trivial = (target->offset > 0 ? row->x[row->inputs - 1] : target->mean) - row->y[k];
        race->own += own * own;
        race->trivial += trivial * trivial;
    }
    if (++race->rows < RACE_ROWS)
        return false;
    /* Where a series is flat, the last value is perfect, and any error would lose. */
    double sustained = encoding->targets->offset > 0
                           ? fmax(race->sustained, fmin(race->previous, race->trivial))
                           : 0;
    bool has_lost = race->own > LOSING * fmax(race->trivial, sustained);
    *race = (ksv_race){.previous = race->trivial, .sustained = sustained};
    return has_lost;
}

void ksv_adapt(ksv_estimator *self, ksv_scope *scope, const ksv_samples *row,
               const double *answers) {
    if (!ksv_is_waiting(self) && !self->encoding->is_classification && has_lost(self, row, answers))
        start_afresh(self);
    ksv_rows *rows = self->first_rows;
    if (!rows)
        return;
    ksv_rows_add(rows, row, 0, 0);
    size_t count = rows->samples.count;
    double *means = self->geometry->constants;
    for (size_t k = 0;
         k < row->outputs && ksv_is_waiting(self) && self->encoding->targets->offset == 0; k++)
        means[k] += (row->y[k] - means[k]) / (double)count;
    if (!ksv_is_waiting(self) && (count & (count - 1)) == 0)
        choose(self, scope);
    if (count < LAST_CHOICE)
        return;
    ksv_scope_free(rows->scope);
    self->first_rows = NULL;
}
