#include "cli/options.h"
#include "store/difference.h"

#include <stdio.h>

typedef struct {
    const char *path;
    ksv_results *results;
    const ksv_catalog *catalog;
} side;

static side open_side(ksv_scope *scope, const char *path) {
    side self = {.path = ksv_results_path(scope, path)};
    self.results = ksv_results_open(scope, self.path, false);
    self.catalog = ksv_results_catalog(self.results);
    return self;
}

/* Runs are matched by their settings and trial, not by their numbers. */
static const char *first_difference(ksv_scope *scope, const side *a, const side *b) {
    const size_t *order = ksv_catalog_order(scope, b->catalog);
    for (size_t config = 0; config < a->catalog->configs; config++) {
        const char *label = a->catalog->labels[config];
        size_t match = ksv_catalog_find(b->catalog, order, a->catalog->keys[config]);
        if (match == b->catalog->configs)
            return ksv_format(scope,
                              "%s has no configuration with the settings and data of '%s' in %s",
                              b->path, label, a->path);
        for (size_t trial = 0; trial < ksv_min(a->catalog->trials, b->catalog->trials); trial++) {
            ksv_scope *brief = ksv_scope_child(scope);
            ksv_run other = ksv_results_get(b->results, brief, match, trial);
            const char *found = ksv_run_difference(brief, a->results, config, trial, &other);
            if (found)
                return ksv_format(scope, "'%s', trial %zu, %s against %s: %s", label, trial,
                                  a->path, b->path, found);
            ksv_scope_free(brief);
        }
    }
    if (a->catalog->trials != b->catalog->trials)
        return ksv_format(scope, "%s has %zu trials, and %s has %zu", a->path, a->catalog->trials,
                          b->path, b->catalog->trials);
    return NULL;
}

static void diff(ksv_scope *scope, const ksv_arguments *arguments) {
    side a = open_side(scope, arguments->operands[0]), b = open_side(scope, arguments->operands[1]);
    for (size_t i = 0; i < KSV_FIELDS; i++)
        if (!ksv_equal(a.catalog->provenance.fields[i], b.catalog->provenance.fields[i]))
            printf("Provenance differs in %s: '%s' against '%s'\n", ksv_field_names[i],
                   a.catalog->provenance.fields[i], b.catalog->provenance.fields[i]);
    const char *found = first_difference(scope, &a, &b);
    found = found ? found : first_difference(scope, &b, &a);
    if (found) {
        printf("First difference: %s\n", found);
        ksv_fail(scope, KSV_FAILED, "the results differ");
    }
    printf("All %zu runs are bitwise identical, timings apart.\n", ksv_run_count(a.catalog));
}

const ksv_command ksv_diff_command = {.name = "diff",
                                      .operands = "A B",
                                      .summary = "Compare two result files, bit for bit",
                                      .least_operands = 2,
                                      .most_operands = 2,
                                      .options = NULL,
                                      .run = diff};
