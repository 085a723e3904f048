/* A far input is limited. A far target is an outlier if it is also rare, and unrelated to the
 * inputs. */
#include "pipeline/far_values.h"

enum {
    LEAST_ROWS = 20, /* that show where an input ends */
    RARE = 100,      /* one row in so many ... */
    RARE_MARKER = 10 /* ... or in so many, if they could be markers */
};
/* In spans. A trend is followed this far beyond the rows, but much less towards far values. */
#define REACH 16.0
#define REACH_TO_FAR 0.25

static void suspect(const ksv_screen *self, const ksv_input *input, const ksv_cluster *far) {
    const double most = 0.5;
    if (far->values <= KSV_MOST_MARKERS && far->rows > far->values && far->share < most &&
        input->kind == KSV_NUMBER && !input->is_logged)
        self->scaling->suspects[input->column] = far->sign * far->end;
}

/* Far values may have far values of their own. */
static void add_breaks(ksv_scope *owner, const ksv_screen *self, size_t k, ksv_bulk inliers,
                       size_t side) {
    ksv_scaling *scaling = self->scaling;
    for (ksv_cluster far = ksv_next_cluster(self, &inliers, side); far.rows > 0;) {
        inliers.edges[side] = far.end;
        ksv_grow_bulk(self, &inliers);
        if ((far = ksv_next_cluster(self, &inliers, side)).rows == 0)
            return;
        scaling->breaks =
            ksv_grow(owner, scaling->breaks, scaling->break_count + 1, sizeof *scaling->breaks);
        scaling->breaks[scaling->break_count++] = (ksv_break){k, far.sign * far.edge};
    }
}

static void limit_input(ksv_scope *owner, const ksv_screen *self, size_t k, bool *is_far) {
    ksv_gather_entry(self, k, self->values);
    ksv_bulk inliers = ksv_bulk_of(self);
    double limits[2];
    bool has_any = false;
    for (size_t side = 0; side < 2; side++) {
        ksv_cluster far = ksv_next_cluster(self, &inliers, side);
        limits[side] =
            inliers.edges[side] + ksv_bulk_span(&inliers) * (far.rows ? REACH_TO_FAR : REACH);
        suspect(self, &self->scaling->schema->inputs[k], &far);
        has_any |= far.rows > 0;
        add_breaks(owner, self, k, inliers, side);
    }
    self->scaling->has_outliers[self->scaling->schema->inputs[k].column] |= has_any;
    if (!has_any && (self->count < LEAST_ROWS || self->scaling->schema->inputs[k].kind == KSV_TIME))
        return;
    self->scaling->low[k] = -limits[0];
    self->scaling->high[k] = limits[1];
    for (size_t i = 0; i < self->count && has_any; i++)
        is_far[ksv_listed_row(self->list, i)] |=
            -self->values[i] > limits[0] || self->values[i] > limits[1];
}

/* Later values of a series become its inputs, so there an outlier must be a gap. */
static void add_marker(ksv_scope *scope, ksv_schema *schema, double value) {
    ksv_cell *markers = ksv_alloc(scope, schema->marker_count + 1, sizeof *markers);
    for (size_t i = 0; i < schema->marker_count; i++)
        markers[i] = schema->markers[i];
    markers[schema->marker_count++] = (ksv_cell){value, NULL};
    schema->markers = markers;
}

/* Takes in far values, cluster by cluster, until it meets one that is to be left out. */
static ksv_bulk inliers_of_target(ksv_scope *owner, const ksv_screen *self, size_t output) {
    ksv_schema *schema = self->scaling->schema;
    const ksv_input *target = &schema->targets[output];
    ksv_gather_entry(self, schema->count + output, self->values);
    ksv_bulk inliers = ksv_bulk_of(self);
    for (size_t side = 0; side < 2; side++)
        for (ksv_cluster far; (far = ksv_next_cluster(self, &inliers, side)).rows > 0;) {

            bool is_rare = far.share * (far.values <= KSV_MOST_MARKERS ? RARE_MARKER : RARE) < 1 ||
                           (far.rows == 1 && far.share * (double)self->count < 2);

            suspect(self, target, &far);
            if (is_rare && !schema->keeps_outliers && !ksv_is_related(self, &inliers, &far)) {
                self->scaling->has_outliers[target->column] = true;
                for (size_t j = 0; j < ksv_min(far.values, KSV_MOST_MARKERS) &&
                                   ksv_is_series(schema) && !target->is_logged;
                     j++)
                    add_marker(owner, schema, far.seen[j]);
                break;
            }
            inliers.edges[side] = far.end;
        }
    return inliers;
}

/* In the target, or among the earlier values of a series. */
static void flag_outliers(const ksv_screen *self, size_t output, const ksv_bulk *inliers,
                          bool *flags) {
    const ksv_schema *schema = self->scaling->schema;
    ksv_screen all = *self;
    all.list = NULL;
    all.count = self->train->count;
    for (size_t k = 0; k <= schema->count; k++) {
        if (k < schema->count && (schema->inputs[k].column != schema->targets[output].column ||
                                  schema->inputs[k].kind != KSV_NUMBER))
            continue;
        ksv_gather_entry(&all, k < schema->count ? k : k + output, all.values);
        for (size_t i = 0; i < all.count; i++)
            flags[i] |= -all.values[i] > inliers->edges[0] || all.values[i] > inliers->edges[1];
    }
}

ksv_outliers ksv_find_outliers(ksv_scope *owner, ksv_scope *scope, ksv_scaling *scaling,
                               const ksv_samples *train, const ksv_split *list) {
    const ksv_schema *schema = scaling->schema;
    size_t count = ksv_listed_count(train, list), room = ksv_max(count, train->count),
           columns = ksv_name_count(schema->columns);
    ksv_screen self = {scope,
                       scaling,
                       train,
                       list,
                       count,
                       ksv_alloc(scope, room, sizeof(double)),
                       ksv_alloc(scope, room, sizeof(double))};
    ksv_outliers found = {ksv_alloc(scope, train->count, sizeof(bool)),
                          ksv_alloc(scope, train->count, sizeof(bool))};
    scaling->breaks = NULL;
    scaling->break_count = 0;
    scaling->has_outliers = ksv_alloc(owner, columns, sizeof(bool));
    ksv_fill_nan(scaling->suspects = ksv_alloc(owner, columns, sizeof(double)), columns);
    for (size_t k = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        if ((input->kind == KSV_NUMBER || input->kind == KSV_TIME) &&
            !ksv_is_target(schema, input->column))
            limit_input(owner, &self, k, found.has_far_input);
    }
    for (size_t k = 0; k < schema->outputs && !schema->is_classification; k++) {
        ksv_bulk inliers = inliers_of_target(owner, &self, k);
        if (scaling->has_outliers[schema->targets[k].column])
            flag_outliers(&self, k, &inliers, found.is_left_out);
    }
    scaling->outlier_rows = 0;
    for (size_t i = 0; i < train->count; i++)
        scaling->outlier_rows += found.is_left_out[i];
    if (scaling->outlier_rows + 2 > train->count) { /* then they are the rule */
        scaling->outlier_rows = 0;
        memset(found.is_left_out, 0, train->count);
    }
    ksv_release(self.values);
    ksv_release(self.others);
    return found;
}
