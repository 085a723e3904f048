/* Structures that distances show: rows that are nearly equal, and dense points with holes among
 * them. In both, a unit is the rows within some radius of a leading row. */
#include "kernels/points.h"
#include "numeric/select.h"
#include "prepare/structure.h"
#include "solvers/cells.h"

enum {
    SAMPLE = 1 << 17,
    PROBES = 32,
    MIDPOINTS = 256,
    NEIGHBOURS = 64, /* the most rows that are nearly equal */
    DENSE = 1000,    /* rows */
    SPACE = 3,       /* inputs, at most */
    LEAST_BLOCKS = 20,
    CELL_ROWS = 32
};

/* Some inputs, standardised. A gap lies at the mean. */
typedef struct {
    const ksv_design *design;
    const bool *flags; /* of those inputs */
    double *shifts, *factors;
    ksv_samples sample;
    ksv_points points;
    double *squares;
} space;

static ksv_samples placed(const space *self, const ksv_samples *rows) {
    size_t inputs = 0;
    for (size_t k = 0; k < rows->inputs; k++)
        inputs += self->flags[k];
    ksv_samples out = ksv_samples_new(self->design->scope, rows->count, inputs);
    for (size_t i = 0, at = 0; i < rows->count; i++)
        for (size_t k = 0; k < rows->inputs; k++)
            if (self->flags[k]) {
                double value = ksv_row(rows, i)[k];
                out.x[at++] = isnan(value) ? 0 : (value - self->shifts[k]) * self->factors[k];
            }
    return out;
}

static space space_of(const ksv_design *design, const bool *flags) {
    ksv_scope *scope = design->scope;
    ksv_samples sample = ksv_design_sample(design, SAMPLE);
    space self = {design, flags, ksv_alloc(scope, sample.inputs, sizeof(double)),
                  .factors = ksv_alloc(scope, sample.inputs, sizeof(double))};
    for (size_t k = 0; k < sample.inputs; k++) {
        ksv_moments moments = {0};
        for (size_t i = 0; i < sample.count; i++)
            if (!isnan(ksv_row(&sample, i)[k]))
                ksv_moments_add(&moments, ksv_row(&sample, i)[k], 1);
        self.shifts[k] = ksv_is_rigid(design->schema, k) ? 0 : moments.mean;
        self.factors[k] = ksv_is_rigid(design->schema, k) ? 1
                          : moments.squares > 0           ? sqrt(moments.weight / moments.squares)
                                                          : 0;
    }
    self.sample = placed(&self, &sample);
    self.points = ksv_points_new(scope, &self.sample, 0, sample.count);
    self.squares = ksv_alloc(scope, ksv_padded(sample.count), sizeof(double));
    return self;
}

static void measure_from(const space *self, const double *x) {
    ksv_loops_select(self->design->scope)
        ->distances(self->squares, self->points.panels, ksv_padded(self->sample.count),
                    self->sample.inputs, x);
}

/* The least squared distances above `above`, in order. Infinite where there are too few. */
static void find_nearest(const space *self, const double *x, double above, double *out,
                         size_t count) {
    measure_from(self, x);
    for (size_t j = 0; j < count; j++)
        out[j] = INFINITY;
    for (size_t i = 0; i < self->sample.count; i++) {
        double square = self->squares[i];
        if (square >= out[count - 1] || square <= above)
            continue;
        size_t j = count - 1;
        for (; j > 0 && out[j - 1] > square; j--)
            out[j] = out[j - 1];
        out[j] = square;
    }
}

static const double *probe(const space *self, size_t index, size_t count) {
    return ksv_row(&self->sample, index * self->sample.count / count);
}

typedef struct {
    ksv_walk walk;
    const ksv_samples *rows;
    const size_t *order;
    uint64_t *keys, key;
} leader;

static void gather(ksv_walk *walk, const ksv_node *leaf, double least) {
    (void)least;
    const leader *self = (leader *)walk;
    for (const size_t *row = self->order + leaf->first; row < self->order + leaf->end; row++) {
        double square = 0;
        for (size_t k = 0; k < self->rows->inputs && !self->keys[*row]; k++)
            square += (ksv_row(self->rows, *row)[k] - walk->low[k]) *
                      (ksv_row(self->rows, *row)[k] - walk->low[k]);
        if (!self->keys[*row] && square <= walk->bound)
            self->keys[*row] = self->key;
    }
}

/* In a random order, each row that has no unit yet leads one. */
static ksv_structure *units_within(const space *self, double square, ksv_structure_kind kind,
                                   const char *question) {
    ksv_scope *scope = self->design->scope;
    ksv_samples rows = ksv_whole_rows(scope, self->design->rows);
    rows = placed(self, &rows);
    const ksv_structure *turns = ksv_find_structure(self->design, KSV_RANDOM);
    size_t *order = ksv_alloc(scope, 2 * rows.count, sizeof *order), *firsts = order + rows.count;
    ksv_team alone = ksv_team_of_one();
    ksv_cells cells = ksv_cells_new(scope, &alone, &rows, CELL_ROWS, order);
    leader own = {{.bound = square,
                   .offsets = ksv_alloc(scope, rows.inputs, sizeof(double)),
                   .visit = gather},
                  &rows,
                  order,
                  .keys = ksv_alloc(scope, rows.count, sizeof(uint64_t))};
    for (size_t i = 0; i < rows.count && turns; i++)
        firsts[turns->units[i]] = i;
    for (size_t turn = 0; turns && turn < turns->count; turn++)
        if (!own.keys[firsts[turn]]) {
            own.key = turn + 1;
            own.walk.low = own.walk.high = ksv_row(&rows, firsts[turn]);
            ksv_cells_walk(&cells, &own.walk);
        }
    return ksv_structure_of_keys(self->design, kind, question, own.keys);
}

/* For most rows, the distances to their neighbours then make a leap. */
ksv_structure *ksv_find_near_repeats(const ksv_design *design) {
    const double leaps[] = {
        8, 3}; /* after the nearest, and after any other, where chance leaps less */
    bool *flags = ksv_alloc(design->scope, design->rows->inputs, sizeof *flags);
    space self = space_of(design, memset(flags, true, design->rows->inputs));
    size_t count = ksv_min(NEIGHBOURS, self.sample.count / 4), found = 0;
    double squares[NEIGHBOURS], radii[PROBES];
    for (size_t i = 0; i < PROBES && count > 1; i++) {
        find_nearest(&self, probe(&self, i, PROBES), 0, squares, count);
        size_t j = count - 1;
        while (j > 0 &&
               !(isfinite(squares[j]) && squares[j] > leaps[j > 1] * leaps[j > 1] * squares[j - 1]))
            j--;
        if (j > 0)
            radii[found++] = sqrt(squares[j] * squares[j - 1]);
    }
    return 2 * found > PROBES
               ? units_within(&self, ksv_select(radii, found, found / 2), KSV_GROUPS,
                              "for a row that is not a near repeat of one in the table")
               : NULL;
}

/* The sphere if there is one, and else all inputs if they are a few numbers. */
static const bool *spatial_inputs(const ksv_design *design) {
    const ksv_schema *schema = design->schema;
    bool *flags = ksv_alloc(design->scope, schema->count, sizeof *flags),
         has_sphere = ksv_find_kind(schema, KSV_SPHERE_X) < schema->count;
    size_t count = 0;
    for (size_t k = 0; k < schema->count; k++)
        count += flags[k] = has_sphere ? schema->inputs[k].kind >= KSV_SPHERE_X
                                       : schema->inputs[k].kind == KSV_NUMBER;
    bool is_space = has_sphere || (count > 1 && count <= SPACE && count == schema->count);
    return is_space || (design->is_asked && count > 0) ? flags : NULL;
}

/* The mean squared distance from the rows, of those midpoints between rows that lie in holes; 0 if
 * there are next to none. On a sphere, they go back to its surface. */
static double depth_of_holes(const space *self) {
    const double spacings = 3, least_share = 0.04;
    size_t inputs = self->sample.inputs, count = 0;
    double own[MIDPOINTS / 4], total = 0, square,
                               *x = ksv_alloc(self->design->scope, inputs, sizeof *x);
    for (size_t i = 0; i < KSV_COUNT_OF(own); i++)
        find_nearest(self, probe(self, i, KSV_COUNT_OF(own)), 0, own + i, 1);
    double least =
        spacings * spacings * ksv_select(own, KSV_COUNT_OF(own), KSV_COUNT_OF(own) * 9 / 10);
    size_t sphere = ksv_find_kind(self->design->schema, KSV_SPHERE_X);
    ksv_random random = ksv_random_stream((ksv_seed){0}, KSV_FOR_HOLDING_OUT, 0);
    for (size_t i = 0; i < MIDPOINTS; i++) {
        const double *a = probe(self, i, MIDPOINTS),
                     *b = ksv_row(&self->sample, ksv_random_below(&random, self->sample.count));
        double length = 0;
        for (size_t k = 0; k < inputs; k++) {
            x[k] = (a[k] + b[k]) / 2;
            length += x[k] * x[k];
        }
        for (size_t k = 0; k < inputs && sphere < self->design->schema->count; k++)
            x[k] /= sqrt(length);
        find_nearest(self, x, -1, &square, 1);
        count += square > least;
        total += square > least ? square : 0;
    }
    return (double)count >= least_share * MIDPOINTS ? total / (double)count : 0;
}

/* The rows of a block lie as far from the others as a place in a hole does: within a disc of radius
 * r, the mean squared distance to its edge is r²/6. */
ksv_structure *ksv_find_blocks(const ksv_design *design) {
    const bool *flags = spatial_inputs(design);
    size_t rows = ksv_listed_count(design->rows, design->list);
    if (!flags || rows < (design->is_asked ? LEAST_BLOCKS : DENSE))
        return NULL;
    space self = space_of(design, flags);
    double depth = depth_of_holes(&self), widest[PROBES];
    if (depth == 0 && !design->is_asked)
        return NULL;
    for (size_t i = 0; i < PROBES; i++) {
        measure_from(&self, probe(&self, i, PROBES));
        widest[i] = ksv_select(self.squares, self.sample.count, self.sample.count / LEAST_BLOCKS);
    }
    return units_within(
        &self, fmin(depth > 0 ? 6 * depth : INFINITY, ksv_select(widest, PROBES, PROBES / 2)),
        KSV_BLOCKS,
        ksv_format(design->scope, "in a region of %s that has no rows",
                   ksv_flagged_names(design, flags)));
}
