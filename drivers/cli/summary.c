#include "cli/summary.h"

#include "store/results.h"
#include "system/messages.h"

#include <stdio.h>

enum { MOST_NOTES = 10 };

/* Welford's running mean. */
typedef struct {
    double count, mean, squares;
} average;

typedef struct {
    average metrics[KSV_METRICS], facts[KSV_FACTS];
    size_t outcomes[KSV_INFEASIBLE + 1];
    size_t failed_trial; /* the first, with its facts */
    ksv_run failure;
} tally;

static void add(average *self, double value) {
    if (isnan(value))
        return;
    double shift = value - self->mean;
    self->mean += shift / ++self->count;
    self->squares += shift * (value - self->mean);
}

static double mean_of(const average *self) {
    return self->count > 0 ? self->mean : NAN;
}

typedef struct {
    ksv_run_listener listener;
    ksv_scope *scope;
    tally *tallies; /* NULL until the first run */
} summary;

static void see(ksv_run_listener *listener, const ksv_catalog *catalog, size_t config, size_t trial,
                const ksv_run *run) {
    summary *all = (summary *)listener;
    all->tallies = ksv_grow(all->scope, all->tallies, catalog->configs, sizeof(tally));
    tally *self = &all->tallies[config];
    self->outcomes[run->outcome]++;
    if (ksv_has_failed(run->outcome) && self->failure.outcome == KSV_LIVE) {
        self->failed_trial = trial;
        self->failure = *run;
    }
    for (size_t i = 0; i < KSV_METRICS; i++)
        add(&self->metrics[i], ksv_curve(run, i)[run->records - 1]);
    for (size_t i = 0; i < KSV_FACTS; i++)
        add(&self->facts[i], run->facts[i]);
}

ksv_run_listener *ksv_summary_new(ksv_scope *scope) {
    summary *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (summary){.listener = {see}, .scope = scope};
    return &self->listener;
}

static void see_stored(summary *self, ksv_results *results) {
    const ksv_catalog *catalog = ksv_results_catalog(results);
    for (size_t config = 0; config < catalog->configs; config++)
        for (size_t trial = 0; trial < catalog->trials; trial++) {
            ksv_scope *brief = ksv_scope_child(self->scope);
            ksv_run run = ksv_results_get(results, brief, config, trial);
            see(&self->listener, catalog, config, trial, &run);
            ksv_scope_free(brief);
        }
}

static void print_number(int width, int digits, double value) {
    if (isnan(value))
        printf("  %*s", width, "-");
    else
        printf("  %*.*g", width, digits, value);
}

static double baseline_error(const tally *self, ksv_metric metric) {
    return mean_of(
        &self->facts[metric == KSV_TEST_ERROR_RATE ? KSV_BASELINE_ERROR_RATE : KSV_BASELINE_MSE]);
}

/* `features` is NaN unless the model is made of them. */
static void print_row(const tally *self, ksv_metric metric, double features) {
    const average *error = &self->metrics[metric];
    print_number(11, 5, mean_of(error));
    print_number(8, 2,
                 error->count > 1 ? sqrt(error->squares / (error->count - 1) / error->count) : NAN);
    print_number(11, 5, baseline_error(self, metric));
    if (metric != KSV_TEST_ERROR_RATE)
        print_number(9, 5, sqrt(mean_of(error)));
    print_number(8, 6,
                 isnan(features) ? round(10 * mean_of(&self->metrics[KSV_SUPPORT_VECTORS])) / 10
                                 : features);
    const average *wall = &self->metrics[KSV_TRAIN_SECONDS],
                  *processor = &self->metrics[KSV_TRAIN_CPU_SECONDS],
                  *seconds =
                      processor->count == wall->count ? processor : wall; /* older runs lack it */
    printf("  %8s ", seconds->count > 0 ? ksv_duration(seconds->mean).text : "-");
    for (size_t i = 0, shown = 0; i < KSV_COUNT_OF(self->outcomes); i++)
        if (self->outcomes[i])
            printf("%s %zu %s", shown++ ? "," : "", self->outcomes[i], ksv_outcome_names[i]);
    printf("\n");
}

/* NULL if the configuration needs no explanation. */
static const char *explain(ksv_scope *scope, const tally *self, const char *learner,
                           ksv_metric metric) {
    const ksv_run *failure = &self->failure;
    if (failure->outcome == KSV_DIVERGED)
        return ksv_format(scope,
                          "trial %zu diverged at step %.0f; failed runs are not in the means",
                          self->failed_trial, failure->facts[KSV_LAST_STEP]);
    if (failure->outcome == KSV_INFEASIBLE)
        return ksv_format(
            scope,
            "trial %zu is infeasible: the rows on lines %.0f and %.0f have equal inputs, and "
            "targets too far apart for one function; remove one, or allow more error",
            self->failed_trial,
            fmin(failure->facts[KSV_CONFLICT_ROW], failure->facts[KSV_CONFLICT_OTHER_ROW]),
            fmax(failure->facts[KSV_CONFLICT_ROW], failure->facts[KSV_CONFLICT_OTHER_ROW]));
    if (self->outcomes[KSV_SINGULAR])
        return "singular: the tolerance is unmet, and rounding allows no more rows (repeated "
               "inputs, or too wide a kernel); the last model is kept";
    const average *updates = &self->metrics[KSV_UPDATES];
    bool has_trend = ksv_equal(learner, "auto"); /* so it is a model even without centres */
    if (updates->count > 0 && updates->mean == 0 && !has_trend)
        return "the model is empty, because the zero function already fits every training row, "
               "within epsilon if there is one";
    if (metric != KSV_TRAIN_MSE && mean_of(&self->metrics[metric]) > baseline_error(self, metric))
        return metric == KSV_TEST_MSE ? "worse than predicting the mean"
                                      : "worse than predicting the commonest class";
    return NULL;
}

void ksv_print_summary(ksv_run_listener *listener, const char *path) {
    summary *all = (summary *)listener;
    ksv_scope *scope = all->scope;
    ksv_results *results = ksv_results_open(scope, path, false);
    const ksv_catalog *catalog = ksv_results_catalog(results);
    if (!all->tallies)
        see_stored(all, results);
    all->tallies = ksv_grow(scope, all->tallies, catalog->configs, sizeof(tally));
    unsigned metrics = ksv_catalog_metrics(catalog);
    for (size_t i = 0; i < catalog->configs; i++) /* a regression among the problems */
        if (all->tallies[i].facts[KSV_BASELINE_MSE].count >
            all->tallies[i].facts[KSV_BASELINE_ERROR_RATE].count)
            metrics &= ~KSV_BIT(KSV_TEST_ERROR_RATE);
    const double *features = ksv_results_parameter(results, "features");
    ksv_metric metric = metrics & KSV_BIT(KSV_TEST_ERROR_RATE) ? KSV_TEST_ERROR_RATE
                        : metrics & KSV_BIT(KSV_TEST_MSE) || !(metrics & KSV_BIT(KSV_TRAIN_MSE))
                            ? KSV_TEST_MSE
                            : KSV_TRAIN_MSE;
    int width = ksv_label_width(catalog);
    if (metric == KSV_TEST_ERROR_RATE)
        printf("%-*s   error rate   std err  of majority", width, "configuration");
    else
        printf("%-*s  %11s   std err  MSE of mean       RMSE", width, "configuration",
               metric == KSV_TEST_MSE ? "test MSE" : "train MSE");
    printf("      size  training  runs\n");

    ksv_buffer notes = ksv_buffer_new(scope);
    size_t note_count = 0;
    for (size_t i = 0; i < catalog->configs; i++) {
        tally self = all->tallies[i];
        self.outcomes[KSV_LIVE] = catalog->trials;
        for (size_t outcome = KSV_FINISHED; outcome <= KSV_INFEASIBLE; outcome++)
            self.outcomes[KSV_LIVE] -= self.outcomes[outcome];
        printf("%-*s", width, catalog->labels[i]);
        print_row(&self, metric, features ? features[i] : NAN);
        const char *note = explain(scope, &self, catalog->learners[i], metric);
        if (note && note_count++ < MOST_NOTES)
            ksv_buffer_print(&notes, "%s: %s.\n", catalog->labels[i], note);
    }
    if (note_count > MOST_NOTES)
        ksv_buffer_print(&notes, "There are %zu more such notes.\n", note_count - MOST_NOTES);
    printf("%s%s", notes.length ? "\n" : "", notes.data);
    ksv_results_close(results);
}
