#include "prepare/weights.h"

#include "base/sharding.h"
#include "prepare/keys.h"

/* Within these, weighted squares of any number that a table may hold stay finite. */
#define LEAST_WEIGHT 1e-50
#define GREATEST_WEIGHT 1e50

static double weight_at(ksv_scope *scope, const ksv_table *table, size_t place, size_t row) {
    double own = place == KSV_ABSENT ? 1 : ksv_cell_at(table, row, place).number,
           given = table->sample_weight ? table->sample_weight[row] : 1;
    if (!(own >= 0 && given >= 0 && own * given <= GREATEST_WEIGHT))
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "%s: the weight is missing, negative or not finite; it must be a number from 0 to %g",
            ksv_row_place(scope, table, row), GREATEST_WEIGHT);
    return own * given < LEAST_WEIGHT ? 0 : own * given;
}

static void drop_weightless_rows(ksv_scope *scope, ksv_encoded *self) {
    size_t *kept = ksv_alloc(scope, self->samples.count, sizeof *kept), count = 0;
    for (size_t i = 0; i < self->samples.count; i++)
        if (self->samples.weights[i] > 0)
            kept[count++] = i;
    self->samples = ksv_pick_rows(scope, &self->samples, kept, count);
    for (size_t i = 0; self->rows && i < count; i++)
        kept[i] = self->rows[kept[i]];
    self->rows = kept;
}

void ksv_weigh_rows(ksv_scope *scope, const ksv_table *table, size_t place, bool answers,
                    ksv_encoded *self) {
    ksv_samples *rows = &self->samples;
    if (place == KSV_ABSENT && !table->sample_weight)
        return;
    rows->weights = ksv_alloc(scope, rows->count, sizeof(double));
    size_t zeros = 0, ones = 0;
    for (size_t i = 0; i < rows->count; i++) {
        rows->weights[i] = isnan(*ksv_targets(rows, i))
                               ? 1
                               : weight_at(scope, table, place, self->rows ? self->rows[i] : i);
        zeros += rows->weights[i] == 0;
        ones += rows->weights[i] == 1;
    }
    bool needs_weights = zeros + ones < rows->count;
    if (zeros > 0 && zeros == rows->count && !answers)
        ksv_fail(scope, KSV_BAD_INPUT, "every weight in %s is zero, so there is nothing to learn",
                 table->source);
    if (zeros > 0 && !answers)
        drop_weightless_rows(scope, self);
    if (zeros > 0 && answers) /* the targets may be the caller's own */
        rows->y = ksv_duplicate(scope, rows->y, rows->count * ksv_outputs(rows), sizeof(double));
    for (size_t i = 0; zeros > 0 && i < rows->count; i++)
        if (rows->weights[i] == 0)
            ksv_fill_nan(ksv_targets(rows, i), ksv_outputs(rows));
    rows->weights = needs_weights ? rows->weights : NULL;
}

/* Each class that has rows gets an equal share of their total weight. */
static void balance(const ksv_samples *train, size_t classes, double *weights) {
    double present = 0, total = ksv_total_weight(train);
    for (size_t i = 0; i < train->count; i++)
        weights[ksv_class_of(ksv_targets(train, i), ksv_outputs(train))] += ksv_weight_of(train, i);
    for (size_t k = 0; k < classes; k++)
        present += weights[k] > 0;
    for (size_t k = 0; k < classes; k++)
        weights[k] = weights[k] > 0 ? total / present / weights[k] : 1;
}

static void read_item(ksv_scope *scope, const char *item, ksv_levels labels, double *weights) {
    double weight;
    const char *text = ksv_split_pair(scope, item, &weight);
    if (!text || !(weight >= LEAST_WEIGHT && weight <= GREATEST_WEIGHT))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "class_weight is balanced, or a list of labels with weights above 0 such as "
                 "[yes:5], and not '%.40s'",
                 item);
    size_t index = ksv_find_level(scope, labels, (ksv_level_hints){0}, (ksv_cell){NAN, text});
    if (index == labels.count)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "class_weight names '%.40s', which is not a class; the first two are '%.40s' and "
                 "'%.40s'",
                 text, ksv_cell_text(scope, ksv_level_at(labels, 0)),
                 ksv_cell_text(scope, ksv_level_at(labels, 1)));
    weights[index] = weight;
}

const double *ksv_class_weights(ksv_scope *scope, const ksv_settings *settings,
                                const ksv_schema *schema, const ksv_samples *train) {
    static const ksv_cell signs[] = {{-1, NULL}, {1, NULL}};
    if (!ksv_setting(settings, "class_weight")->is_set)
        return NULL;
    if (!schema->is_classification && !(schema->keeps_targets && schema->outputs == 1))
        ksv_fail(scope, KSV_BAD_INPUT,
                 "class_weight needs classes; for a regression, give each row a weight");
    const char *const *items = ksv_setting(settings, "class_weight")->items;
    ksv_levels labels = {schema->classes ? schema->labels : signs, ksv_max(2, schema->classes),
                         sizeof *signs};
    double *weights = ksv_alloc(scope, labels.count, sizeof *weights);
    if (ksv_equal(items[0], "balanced") && !items[1]) {
        if (!train)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "a stream cannot know the weights that balance its classes; list them, as in "
                     "class_weight=[yes:5]");
        balance(train, labels.count, weights);
        return weights;
    }
    for (size_t k = 0; k < labels.count; k++)
        weights[k] = 1;
    for (; *items; items++)
        read_item(scope, *items, labels, weights);
    return weights;
}

void ksv_weigh_classes(ksv_scope *scope, const double *class_weights, ksv_samples *rows) {
    if (!class_weights)
        return;
    double *weights = ksv_alloc(scope, rows->count, sizeof *weights);
    for (size_t i = 0; i < rows->count; i++)
        weights[i] = ksv_weight_of(rows, i) *
                     class_weights[ksv_class_of(ksv_targets(rows, i), ksv_outputs(rows))];
    rows->weights = weights;
}
