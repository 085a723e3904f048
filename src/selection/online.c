#include "selection/online.h"

#include "base/order.h"
#include "pipeline/pairs.h"
#include "selection/auto/refine.h"
#include "selection/auto/warps.h"
#include "selection/fitting.h"
#include "training/training.h"

enum {
    FIRST_CHOICE = 32,
    LAST_CHOICE = 1024,
    FIRST_SCALES = 128,
    BLOCK_ROWS = 256,
    EVALUATIONS = 20
};
/* A richer form must take this share off the squared error. */
#define WORTHWHILE_GAIN 0.05

struct ksv_online {
    ksv_scope *scope;
    ksv_scope *latest; /* owns the pipeline's warping and learner; may be NULL */
    ksv_pipeline *pipeline;
    ksv_settings settings;
    ksv_seed seed;
    bool chooses_step;    /* not for a learner that finds its own, as its centres grow in number */
    ksv_rows *first_rows; /* encoded; NULL after the last choice */
};

static ksv_warping *warping_of(const ksv_online *self) {
    return self->pipeline->transforms[1].state;
}

static void install(ksv_online *self, ksv_scope *own, ksv_warping *warping, ksv_learner *learner) {
    ksv_scope_free(self->latest);
    self->latest = own;
    self->pipeline->transforms[1].state = warping;
    self->pipeline->predictor = ksv_predictor_of(learner);
}

static void empty_first_rows(ksv_online *self) {
    ksv_scope *scope = ksv_scope_child(self->scope);
    ksv_rows *rows = ksv_alloc(scope, 1, sizeof *rows);
    *rows = ksv_rows_new(scope, self->pipeline->schema->count);
    rows->samples.outputs = self->pipeline->schema->outputs;
    self->first_rows = rows;
}

static ksv_online *online_of(const ksv_fitting *fit) {
    ksv_online *self = ksv_alloc(fit->scope, 1, sizeof *self);
    *self = (ksv_online){.scope = fit->scope,
                         .pipeline = fit->pipeline,
                         .settings = fit->settings,
                         .seed = fit->seed,
                         .chooses_step = ksv_has_ours(&fit->settings, "step_size") &&
                                         !fit->has_step_size &&
                                         !isnan(ksv_number(&fit->settings, "step_size"))};
    return self;
}

/* With no rows, no scaling, and the baseline. */
static void start(ksv_fitting *fit) {
    const ksv_schema *schema = fit->schema;
    ksv_scale_in_pairs(fit->brief, fit->pipeline->scaling, &fit->settings);
    ksv_pipeline_add(fit->pipeline, &ksv_warping_transform, NULL);
    ksv_online *self = fit->online = online_of(fit);
    ksv_scope *own = ksv_scope_child(self->scope);
    ksv_samples none = {.inputs = schema->count, .outputs = schema->outputs};
    ksv_kernel kernel = ksv_learner_kernel_with_sigma(own, &self->settings, none.inputs, 1);
    install(self, own, ksv_warping_new(own, none.inputs, none.outputs),
            ksv_learner_new(own, &self->settings, &kernel, &none, self->seed, NULL));
    empty_first_rows(self);
    if (ksv_is_series(schema))
        warping_of(self)->slopes[none.inputs - 1] = 1;
}

const ksv_selector ksv_online_selector = {.start = start};

bool ksv_is_waiting(const ksv_online *self) {
    return self && self->first_rows && ksv_rows_held(self) < FIRST_CHOICE;
}

size_t ksv_rows_held(const ksv_online *self) {
    return self->first_rows->samples.count;
}

/* An input that has not varied yet stays, since it may. Rows with an outlier go. */
static ksv_samples scale_afresh(ksv_scope *scope, const ksv_online *online, ksv_scaling *scaling) {
    const ksv_samples *raw = &online->first_rows->samples;
    const bool *is_left_out = ksv_find_outliers(scope, scope, scaling, raw, NULL).is_left_out;
    size_t count = 0, *order = ksv_alloc(scope, raw->count, sizeof *order);
    for (size_t i = 0; i < raw->count; i++)
        if (!is_left_out[i])
            order[count++] = i;
    ksv_samples rows = ksv_pick_rows(scope, raw, order, count);
    ksv_scaling_fit(scope, scaling, &rows, NULL);
    ksv_scale_in_pairs(scope, scaling, &online->settings);
    for (size_t k = 0; k < raw->inputs; k++)
        scaling->scale[k] = scaling->scale[k] != 0 ? scaling->scale[k] : 1;
    rows = ksv_scaling_apply(scope, scaling, &rows);
    rows.output_weights = ksv_output_weights(scope, &rows, NULL);
    return rows;
}

typedef struct {
    const ksv_online *online;
    ksv_tuning tuning;
    size_t *order; /* 0, 1, 2 ... */
} search;

/* A choice, and a run of it over the first rows. */
typedef struct {
    const search *search;
    ksv_choice choice;
    const char *step_size; /* NULL if it is not to be chosen */
    double sigma_factor;   /* on the median distance */
    ksv_learner *learner;
    size_t seen;
    double error; /* prequential, over the later half of the rows */
} replay;

/* From so many first rows. Its sigma is the median distance. */
static ksv_choice choice_of(ksv_scope *scope, const search *self, ksv_form form, size_t count) {
    const ksv_tuning *tuning = &self->tuning;
    ksv_sample sample = ksv_sample_new(scope, tuning->train, self->order, count, count, NULL);
    ksv_candidate candidate = ksv_candidate_new(
        scope, tuning, form, ksv_kernel_kind_of(&self->online->settings),
        form >= KSV_LINEAR ? ksv_warps_of(scope, &sample.rows, tuning, false) : NULL);
    ksv_refine(scope, tuning,
               &(ksv_blocking){.sample = &sample, .rows = BLOCK_ROWS, .candidate = &candidate},
               EVALUATIONS, &candidate);
    ksv_choice choice = ksv_candidate_choice(scope, tuning, &candidate);
    if (self->online->pipeline->schema->is_classification)
        memset(choice.warping->constants, 0, choice.warping->outputs * sizeof(double));
    ksv_samples mapped = ksv_warping_apply(scope, choice.warping, &sample.rows);
    choice.kernel = ksv_kernel_with_sigma(scope, &self->online->settings, mapped.inputs, NAN);
    choice.kernel.sigma = ksv_usual_sigma(
        &choice.kernel, ksv_extent_of(scope, &self->online->settings, &mapped, tuning->seed));
    return choice;
}

static void add_errors(void *context, const double *predictions, const ksv_samples *rows) {
    replay *self = context;
    size_t outputs = ksv_outputs(rows);
    for (size_t i = 0; i < rows->count; i++, self->seen++)
        for (size_t k = 0; k < outputs && 2 * self->seen >= self->search->tuning.train->count;
             k++) {
            double error = (predictions[i * outputs + k] - ksv_targets(rows, i)[k]) *
                           ksv_output_weight(rows, k);
            self->error += ksv_weight_of(rows, i) * error * error;
        }
}

static void learn_again(ksv_scope *scope, void *context) {
    replay *self = context;
    const ksv_online *online = self->search->online;
    ksv_settings settings = ksv_settings_copy(scope, &online->settings);
    if (self->step_size)
        *ksv_setting(&settings, "step_size") =
            ksv_value_parse(scope, &ksv_step_size_param, self->step_size);
    ksv_samples rows = ksv_warping_apply(scope, self->choice.warping, self->search->tuning.train);
    ksv_learner_check(scope, &settings,
                      &(ksv_shape){.inputs = rows.inputs, .is_classification = true});
    self->learner =
        ksv_learner_new(scope, &settings, &self->choice.kernel, &rows, online->seed, NULL);
    self->seen = 0;
    self->error = 0;
    ksv_train(self->learner, &rows, rows.count,
              &(ksv_observer){.predicted = add_errors, .context = self});
    ksv_require_all_learnt(scope, self->learner, NULL);
}

static void take_if_better(ksv_scope *parent, replay *best, replay other) {
    ksv_scope *scope = ksv_scope_child(parent);
    if (ksv_try(scope, learn_again, &other, &(ksv_error){""}) == KSV_OK &&
        other.error < best->error)
        *best = other;
    ksv_scope_free(scope);
}

/* The trend and the length scales come from the earlier half, which the error leaves out. */
static replay best_of_form(ksv_scope *scope, const search *self, ksv_form form) {
    static const double factors[] = {1, 0.5, 0.25, 2};
    static const char *const step_sizes[] = {"0.01", "0.03", "0.3", "0.7"};
    replay first = {.search = self,
                    .choice = choice_of(scope, self, form, self->tuning.train->count / 2),
                    .step_size = self->online->chooses_step ? "0.1" : NULL,
                    .sigma_factor = 1,
                    .error = INFINITY},
           best = first;
    for (size_t i = 0; i < KSV_COUNT_OF(factors); i++) {
        replay other = first;
        other.choice.kernel.sigma *= other.sigma_factor = factors[i];
        take_if_better(scope, &best, other);
    }
    for (size_t i = 0; i < KSV_COUNT_OF(step_sizes) && best.step_size; i++) {
        replay other = best;
        other.step_size = step_sizes[i];
        take_if_better(scope, &best, other);
    }
    return best;
}

/* Other losses than the square act on the targets themselves, and not on what a trend leaves. A
 * warping would part the two halves of a complex number. */
static bool is_allowed(const search *self, ksv_form form) {
    return !self->online->pipeline->schema->is_classification &&
           !ksv_learner_type_of(&self->online->settings)->is_complex &&
           (form == KSV_LAST_VALUE ? self->tuning.series != NULL
            : form == KSV_LENGTH_SCALES
                ? self->tuning.train->count >= FIRST_SCALES &&
                      ksv_kernel_has(ksv_kernel_kind_of(&self->online->settings),
                                     KSV_HAS_RADIAL_GRADIENT)
                : form == KSV_LINEAR);
}

/* It works on copies, so that a failure changes nothing. */
static const char *choose(ksv_scope *scope, ksv_online *online) {
    ksv_schema schema = *online->pipeline->schema;
    schema.keeps_targets = schema.is_classification;
    ksv_scaling *scaling = ksv_scaling_new(scope, &schema);
    ksv_scaling_copy(scaling, online->pipeline->scaling);
    ksv_samples rows = scale_afresh(scope, online, scaling);
    search self = {.online = online,
                   .order = ksv_indices(scope, rows.count),
                   .tuning = {.sigma = NAN,
                              .ridge = NAN,
                              .is_for_filter = true,
                              .train = &rows,
                              .groups = ksv_input_groups(scope, scaling, rows.inputs),
                              .series = ksv_series_of(scope, scaling),
                              .seed = online->seed,
                              .team = &(ksv_team){.size = 1}}};
    replay best = best_of_form(scope, &self, KSV_MEAN);
    for (ksv_form form = KSV_MEAN + 1; form <= KSV_LENGTH_SCALES; form++) {
        replay other = is_allowed(&self, form) ? best_of_form(scope, &self, form) : best;
        best = other.error < (1 - WORTHWHILE_GAIN) * best.error ? other : best;
    }
    ksv_scope *own = ksv_scope_child(online->scope);
    best.choice = choice_of(own, &self, best.choice.form, rows.count);
    best.choice.kernel.sigma *= best.sigma_factor;
    learn_again(own, &best);
    ksv_scaling_copy(online->pipeline->scaling, scaling);
    install(online, own, best.choice.warping, best.learner);
    return ksv_stream_choice_text(own, &self.tuning, &best.choice, best.step_size);
}

void ksv_online_update(ksv_scope *scope, ksv_online *self, const ksv_samples *row,
                       const char **choice) {
    const ksv_schema *schema = self->pipeline->schema;
    ksv_rows *rows = self->first_rows;
    if (!rows)
        return;
    ksv_rows_add(rows, row, 0, 0);
    size_t count = rows->samples.count;
    double *means = warping_of(self)->constants;
    for (size_t k = 0; k < row->outputs && ksv_is_waiting(self) && !ksv_is_series(schema); k++)
        means[k] += (row->y[k] - means[k]) / (double)count;
    if (!ksv_is_waiting(self) && (count & (count - 1)) == 0)
        *choice = choose(scope, self);
    if (count < LAST_CHOICE)
        return;
    ksv_scope_free(rows->scope);
    self->first_rows = NULL;
}

void ksv_online_serialise(ksv_online *self, const ksv_archive *archive) {
    ksv_archive group = ksv_archive_group(archive, "state");
    if (archive->get)
        empty_first_rows(self);
    if (self->first_rows)
        ksv_serialise_rows(&group, "first_rows", self->first_rows);
}

bool ksv_holds_online(const ksv_archive *archive) {
    ksv_archive group = ksv_archive_group(archive, "state");
    return ksv_is_stored(&group, "first_rows_count");
}

ksv_online *ksv_online_load(const ksv_fitting *fit, const ksv_archive *archive) {
    const ksv_pipeline *pipeline = fit->pipeline;
    if (!ksv_is_stream(ksv_learner_of(pipeline)->type) ||
        pipeline->transforms[1].type != &ksv_warping_transform ||
        pipeline->calibration.inputs != pipeline->schema->count)
        ksv_archive_damaged(archive, "geometry");
    ksv_online *self = online_of(fit);
    ksv_online_serialise(self, archive);
    return self;
}
