#include "plugins/contents.h"

#include "base/tuned.h"
#include "trial/metrics.h"

#include <ctype.h>

enum { LONGEST_NAME = 64, MOST_PARAMS = 400 /* which a stored study must be able to list */ };

void ksv_plugin_offer(ksv_plugin_contents *self, ksv_offer_kind kind, void *type) {
    self->offers = ksv_grow(self->scope, self->offers, self->count + 1, sizeof(ksv_offer));
    self->offers[self->count++] = (ksv_offer){kind, type};
}

bool ksv_is_reserved(const char *name, bool of_learner) {
    static const char *const of_both[] = {"name", "label", "plugin", NULL};
    static const char *const of_learners[] = {"tune",          "max_size",
                                              "learner",       "learner_label",
                                              "problem",       "study",
                                              "config",        "config_key",
                                              "trial",         "step",
                                              "output",        "output_name",
                                              "status",        "models",
                                              "snapshots",     "source",
                                              "planned_steps", "record_every",
                                              "train_rows",    "test_rows",
                                              "table_rows",    NULL};
    return ksv_is_listed(of_both, name) ||
           (of_learner &&
            (ksv_is_listed(of_learners, name) || ksv_metric_number(NULL, name) < KSV_DISAGREEMENT ||
             ksv_is_listed(ksv_fact_names, name) || ksv_is_listed(ksv_output_fact_names, name)));
}

static void require_word(ksv_scope *scope, const char *word, const char *what) {
    bool is_plain = isalpha((unsigned char)*word) && strlen(word) <= LONGEST_NAME;
    for (const char *c = word; *c; c++)
        is_plain &= isalnum((unsigned char)*c) || *c == '_' || *c == '-';
    if (!is_plain)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s is '%.80s', but must be at most %d ASCII letters, digits, _ and -, and begin "
                 "with a letter",
                 what, word, LONGEST_NAME);
}

static void check_range(ksv_scope *scope, const ksv_param *param) {
    const ksv_search *range = &param->search;
    bool is_number = param->type != KSV_FLAG && param->type != KSV_CHOICE;
    if (is_number ? range->kind == KSV_EVERY_VALUE || !(range->from > 0 && range->to > range->from)
                  : range->kind != KSV_EVERY_VALUE)
        ksv_fail(scope, KSV_BAD_INPUT, "the range to search for %s must be %s", param->name,
                 is_number ? "from a number above 0 to a larger one, as its scale is logarithmic"
                           : "KSV_EVERY_VALUE");
    if (range->limit)
        ksv_value_parse(scope, param, range->limit);
    for (size_t end = 0; end < 2 && is_number; end++) {
        double size = end ? range->to : range->from;
        ksv_value_parse(
            scope, param,
            ksv_number_text(scope, range->kind == KSV_RANGE_BELOW_ONE ? 1 - size : size));
    }
}

/* A learner's parameter and a metric each name an array of the result file. */
static bool is_taken(const char *name, bool is_array) {
    const char *ending = strrchr(name, '_');
    return ksv_is_reserved(name, is_array) ||
           (is_array &&
            (ksv_starts_with(name, "problem_") || (ending && ksv_equal(ending, "_used"))));
}

static void check_params(ksv_scope *scope, const ksv_component *about, bool of_learner) {
    if (ksv_param_count(about) > MOST_PARAMS)
        ksv_fail(scope, KSV_BAD_INPUT, "it has more than %d parameters", MOST_PARAMS);
    for (size_t i = 0; about->params[i]; i++) {
        const ksv_param *param = about->params[i];
        const char *name = param->name;
        require_word(scope, name, "a parameter's name");
        if (is_taken(name, of_learner) || ksv_param_index(about, name) != i)
            ksv_fail(scope, KSV_BAD_INPUT, "the parameter's name '%s' is taken; choose another",
                     name);
        for (const char *const *choice = param->choices; choice && *choice; choice++)
            require_word(scope, *choice, "a choice");
        if (param->fallback)
            ksv_value_parse(scope, param, param->fallback);
        if (ksv_has_range(param))
            check_range(scope, param);
    }
}

static void refuse_clash(ksv_scope *scope, const ksv_component *own, const ksv_component *other) {
    if (ksv_equal(own->name, other->name))
        ksv_fail(scope, KSV_BAD_INPUT, "the name is taken by %s; choose another",
                 other->plugin ? other->plugin : "a built-in learner or problem");
}

/* Later failures name the component. */
static void adopt(ksv_scope *scope, const ksv_plugin_file *file, ksv_component *about) {
    ksv_scope_place(scope, file->name);
    require_word(scope, about->name, "a name");
    ksv_scope_place(scope, ksv_format(scope, "%s, %s", file->name, about->name));
    about->summary = about->summary ? about->summary : file->name;
    about->plugin = file->name;
    about->checksum = file->checksum;
}

static void check_metric(ksv_scope *scope, const ksv_component *about) {
    if (is_taken(about->name, true) || ksv_equal(about->name, "all") ||
        ksv_metric_number(NULL, about->name) < KSV_METRICS)
        ksv_fail(scope, KSV_BAD_INPUT, "studies or result files use that name; choose another");
    for (const ksv_metric_type *const *type = ksv_plugin_metrics; *type; type++)
        refuse_clash(scope, about, &(*type)->about);
}

static void add_kernel(ksv_scope *scope, const ksv_kernel_type *type) {
    size_t count = ksv_name_count(ksv_kernel_names);
    if (ksv_is_listed(ksv_kernel_names, type->about.name) || ksv_equal(type->about.name, "auto"))
        ksv_fail(scope, KSV_BAD_INPUT, "the name is taken by another kernel; choose another");
    if (count == KSV_MOST_KERNELS)
        ksv_fail(scope, KSV_BAD_INPUT, "at most %d kernels can be loaded", KSV_MOST_KERNELS);
    ksv_kernel_types[count] = type;
    ksv_kernel_names[count] = type->about.name;
}

static void check_component(ksv_scope *scope, const ksv_component *about, bool of_learner) {
    for (const ksv_learner_type *const *type = ksv_learner_types; *type; type++)
        refuse_clash(scope, about, &(*type)->about);
    for (const ksv_problem_type *const *type = ksv_problem_types; *type; type++)
        refuse_clash(scope, about, &(*type)->about);
    check_params(scope, about, of_learner);
}

/* A copy of a list of pointers that ends with NULL, with one more. */
static void *extended(ksv_scope *scope, const void *list, const void *item) {
    size_t count = 0;
    while (((const void *const *)list)[count])
        count++;
    const void **longer =
        memcpy(ksv_alloc(scope, count + 2, sizeof item), list, count * sizeof item);
    longer[count] = item;
    return longer;
}

void ksv_plugin_register(ksv_scope *scope, const ksv_plugin_file *file,
                         ksv_plugin_contents contents) {
    if (contents.count == 0)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s lists no learners or problems, and no metrics or kernels; `kernsieve new` "
                 "writes an example",
                 file->name);
    for (const ksv_offer *offer = contents.offers; offer < contents.offers + contents.count;
         offer++) {
        adopt(scope, file, offer->type);
        if (offer->kind == KSV_A_KERNEL) {
            add_kernel(scope, offer->type);
        } else if (offer->kind == KSV_A_LEARNER) {
            check_component(scope, offer->type, true);
            ((ksv_learner_type *)offer->type)->numerics_version = 1; /* the checksum tells more */
            ksv_learner_types = extended(scope, ksv_learner_types, offer->type);
        } else if (offer->kind == KSV_A_PROBLEM) {
            check_component(scope, offer->type, false);
            ksv_problem_types = extended(scope, ksv_problem_types, offer->type);
        } else {
            check_metric(scope, offer->type);
            ksv_plugin_metrics = extended(scope, ksv_plugin_metrics, offer->type);
        }
    }
    ksv_scope_place(scope, NULL);
}

void ksv_plugin_cover(ksv_scope *scope, ksv_plugin_file *file, const char *path) {
    const char *both = ksv_format(scope, "%s%s", file->checksum, ksv_checksum(scope, path));
    file->checksum = ksv_text_checksum(scope, both);
}

void ksv_plugin_outputs(ksv_scope *scope, ksv_problem *problem, size_t outputs) {
    const ksv_component *about = problem->settings.component;
    if (outputs > KSV_MOST_OUTPUTS)
        ksv_fail(scope, KSV_BAD_INPUT, "%s, %s: it has %zu outputs, and the limit is %zu",
                 about->plugin, about->name, outputs, KSV_MOST_OUTPUTS);
    ksv_names names = ksv_names_new(scope);
    for (size_t k = 0; k < outputs; k++)
        ksv_names_add(&names, ksv_format(scope, "y%zu", k + 1));
    problem->shape.outputs = outputs;
    problem->targets = outputs > 1 ? names.items : NULL;
}

ksv_data ksv_plugin_rows(const ksv_samples *all, size_t train, bool is_in_time_order) {
    return (ksv_data){.train = ksv_slice(all, 0, train),
                      .test = ksv_slice(all, train, all->count - train),
                      .is_in_time_order = is_in_time_order};
}

/* `first` is the number of the first row, for the message. */
static void copy_rows(ksv_scope *scope, const ksv_component *about, ksv_samples *to,
                      const ksv_samples *from, size_t first) {
    size_t outputs = ksv_outputs(from);
    for (size_t i = 0; i < from->count; i++) {
        bool is_finite = true;
        for (size_t k = 0; k < outputs; k++)
            is_finite &= fabs(ksv_targets(from, i)[k]) <= KSV_LARGEST;
        for (size_t k = 0; k < from->inputs; k++)
            is_finite &= fabs(ksv_row(from, i)[k]) <= KSV_LARGEST;
        if (!is_finite)
            ksv_fail(scope, KSV_FAILED,
                     "%s, %s: row %zu, from 0, has a value that is not finite or is beyond 1e100",
                     about->plugin, about->name, first + i);
        if (ksv_holds(to, i))
            memcpy(ksv_row(to, i), ksv_row(from, i), from->inputs * sizeof(double));
    }
    memcpy(to->y, from->y, from->count * outputs * sizeof(double));
}

ksv_data ksv_data_of_plugin(ksv_scope *scope, const ksv_problem *problem, const ksv_data *given,
                            ksv_team *team) {
    const ksv_component *about = problem->settings.component;
    ksv_data data = ksv_data_new(scope, problem, team);
    data.is_in_time_order = given->is_in_time_order;
    copy_rows(scope, about, &data.train, &given->train, 0);
    copy_rows(scope, about, &data.test, &given->test, data.train.count);
    for (size_t i = 0; i < given->change_count; i++) {
        const ksv_test_change *change = &given->changes[i];
        if (i > 0 && change->step <= change[-1].step)
            ksv_fail(
                scope, KSV_FAILED,
                "%s, %s: the test set changes after step %zu and then %zu; the steps must rise",
                about->plugin, about->name, change[-1].step, change->step);
        ksv_samples *test = ksv_change_test(scope, &data, change->step);
        if (memcmp(change->test.x, ksv_test_set(given, change->step)->x,
                   test->count * test->inputs * sizeof(double)) != 0)
            test->x = ksv_alloc(scope, ksv_held_shard(test).count, test->inputs * sizeof(double));
        copy_rows(scope, about, test, &change->test, data.train.count);
    }
    return data;
}
