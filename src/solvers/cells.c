#include "solvers/cells.h"

#include "numeric/select.h"
#include "numeric/threads.h"
#include "solvers/state.h"

#include <float.h>

enum { SAMPLE = 1024, MOST_LEVELS = 16384 };

/* In doubles, for a team to gather. */
typedef struct {
    double input, threshold;
    double middle; /* the place of the second child's first row; 0 if there is no cut */
} cut;

typedef struct {
    const ksv_samples *rows;
    size_t most, *order;
    ksv_shard own; /* places. A rank cuts the nodes that have any of them */
    const ksv_node *nodes;
    cut *cuts;
} level;

/* Over every `step`-th row. SIZE_MAX if those are all equal. */
static size_t widest_input(const level *self, const ksv_node *node, size_t step, double *sums) {
    size_t inputs = self->rows->inputs, widest = SIZE_MAX;
    const double *origin = ksv_row(self->rows, self->order[node->first]);
    double *squares = (double *)memset(sums, 0, 2 * inputs * sizeof *sums) + inputs, greatest = 0,
           count = (double)ksv_ceil_div(node->end - node->first, step);
    for (size_t i = node->first; i < node->end; i += step) {
        const double *x = ksv_row(self->rows, self->order[i]);
        for (size_t k = 0; k < inputs; k++) {
            sums[k] += x[k] - origin[k];
            squares[k] += (x[k] - origin[k]) * (x[k] - origin[k]);
        }
    }
    for (size_t k = 0; k < inputs; k++) {
        double spread = squares[k] - sums[k] * (sums[k] / count);
        widest = spread > greatest ? k : widest;
        greatest = fmax(greatest, spread);
    }
    return widest;
}

/* Midway between two different values, with about `wanted` of them below it. */
static double threshold_among(double *values, size_t count, size_t wanted) {
    double pivot = ksv_select(values, count, wanted), below = -DBL_MAX, above = DBL_MAX;
    size_t less = 0, more = 0;
    for (size_t i = 0; i < count; i++) {
        less += values[i] < pivot;
        more += values[i] > pivot;
        below = values[i] < pivot && values[i] > below ? values[i] : below;
        above = values[i] > pivot && values[i] < above ? values[i] : above;
    }
    bool cuts_below = more == 0 || (less > 0 && wanted - less <= count - more - wanted);
    double low = cuts_below ? below : pivot, high = cuts_below ? pivot : above;
    return (low + high) / 2 > low ? (low + high) / 2 : high;
}

/* Each side keeps its order, so every rank that cuts a node sees the same one. */
static size_t partition(const level *self, const ksv_node *node, size_t input, double threshold,
                        size_t *spare) {
    size_t middle = node->first, others = 0;
    for (size_t i = node->first; i < node->end; i++) {
        size_t row = self->order[i];
        bool is_below = ksv_row(self->rows, row)[input] < threshold;
        self->order[middle] = spare[others] = row;
        middle += is_below;
        others += !is_below;
    }
    memcpy(self->order + middle, spare, others * sizeof *spare);
    return middle;
}

static cut cut_of(ksv_scope *scope, const level *self, const ksv_node *node, double *sums) {
    size_t rows = node->end - node->first, step = ksv_ceil_div(rows, SAMPLE),
           input = widest_input(self, node, step, sums);
    if (input == SIZE_MAX && (input = widest_input(self, node, step = 1, sums)) == SIZE_MAX)
        return (cut){0};
    size_t count = 0, cells = ksv_ceil_div(rows, self->most);
    double *room = ksv_alloc(scope, rows, sizeof *room);
    for (size_t i = node->first; i < node->end; i += step)
        room[count++] = ksv_row(self->rows, self->order[i])[input];
    double threshold = threshold_among(room, count, count * (cells / 2) / cells);
    size_t middle = partition(self, node, input, threshold, (size_t *)room);
    ksv_release(room);
    return (cut){(double)input, threshold, (double)middle};
}

static void cut_nodes(ksv_scope *scope, void *context, size_t first, size_t end) {
    const level *self = context;
    double *sums = ksv_alloc(scope, 2 * self->rows->inputs, sizeof *sums);
    for (size_t i = first; i < end; i++) {
        const ksv_node *node = &self->nodes[i];
        if (node->end - node->first <= self->most || node->end <= self->own.first ||
            node->first >= self->own.first + self->own.count)
            continue;
        cut found = cut_of(scope, self, node, sums);
        self->cuts[i] = node->first >= self->own.first ? found : (cut){0};
    }
}

static void add_children(ksv_scope *scope, ksv_cells *self, size_t parent, cut at) {
    self->nodes = ksv_grow(scope, self->nodes, self->node_count + 2, sizeof(ksv_node));
    ksv_node *node = &self->nodes[parent], child = *node;
    child.parent = parent;
    node->child = self->node_count;
    node->input = (size_t)at.input;
    node->threshold = at.threshold;
    self->nodes[self->node_count++] = self->nodes[node->child + 1] = child;
    self->nodes[node->child].end = self->nodes[self->node_count++].first = (size_t)at.middle;
}

static void plant(ksv_scope *scope, ksv_cells *self, size_t rows) {
    self->nodes =
        ksv_duplicate(scope, &(ksv_node){.end = rows, .reach = INFINITY}, 1, sizeof(ksv_node));
    self->node_count = 1;
}

static void number_cells(ksv_scope *scope, ksv_cells *self) {
    self->leaves = ksv_alloc(scope, self->node_count / 2 + 1, sizeof(size_t));
    self->count = 0;
    for (size_t i = 0; i < self->node_count; i++)
        if (self->nodes[i].child == 0)
            self->leaves[self->nodes[i].cell = self->count++] = i;
}

/* Walks are recursive. */
static void require_depth(ksv_scope *scope, size_t levels) {
    if (levels > MOST_LEVELS)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the rows are too sparse to be cut into patches in %d levels; use greedy",
                 MOST_LEVELS);
}

ksv_cells ksv_cells_new(ksv_scope *scope, ksv_team *team, const ksv_samples *rows, size_t most,
                        size_t *order) {
    const double a_row = 200; /* flops */
    ksv_cells self = {.inputs = rows->inputs};
    level cutting = {rows, most, order, .own = ksv_team_shard(team, rows->count)};
    for (size_t i = 0; i < rows->count; i++)
        order[i] = i;
    plant(scope, &self, rows->count);
    for (size_t first = 0, count, levels = 0; (count = self.node_count - first); first += count) {
        require_depth(scope, ++levels);
        cutting.nodes = self.nodes + first;
        cutting.cuts = ksv_alloc(scope, count, sizeof(cut));
        ksv_parallel_for(scope, (ksv_loop){.task = cut_nodes,
                                           .context = &cutting,
                                           .items = count,
                                           .flops = a_row * (double)(cutting.nodes->end -
                                                                     cutting.nodes->first)});
        ksv_team_gather(team, &cutting.cuts->input, count * sizeof(cut) / sizeof(double));
        for (size_t i = 0; i < count; i++)
            if (cutting.cuts[i].middle > 0)
                add_children(scope, &self, first + i, cutting.cuts[i]);
        ksv_release(cutting.cuts);
    }
    for (size_t i = 0; i < rows->count; i++)
        order[i] = i - cutting.own.first < cutting.own.count ? order[i] : 0;
    ksv_team_add(team, (int64_t *)order, rows->count);
    number_cells(scope, &self);
    return self;
}

ksv_cells ksv_cells_copy(ksv_scope *scope, const ksv_cells *from) {
    ksv_cells self = *from;
    self.nodes = ksv_duplicate(scope, from->nodes, from->node_count, sizeof(ksv_node));
    self.leaves = ksv_duplicate(scope, from->leaves, from->count, sizeof(size_t));
    return self;
}

/* For each node, its input counted from 1 or 0 in a leaf, and its threshold. */
void ksv_cells_serialise(ksv_cells *self, const ksv_archive *archive) {
    size_t count =
        archive->put ? self->node_count : ksv_get(archive, (ksv_entry){.name = "cuts"}).count / 2;
    double *cuts = ksv_alloc(archive->scope, 2 * count, sizeof *cuts);
    for (size_t i = 0; i < count && archive->put; i++) {
        cuts[2 * i] = self->nodes[i].child ? (double)self->nodes[i].input + 1 : 0;
        cuts[2 * i + 1] = self->nodes[i].threshold;
    }
    ksv_serialise_array(archive, (ksv_entry){"cuts", .count = 2 * count, cuts});
    if (archive->put)
        return;
    plant(archive->owner, self, 0);
    for (size_t i = 0; i < ksv_min(count, self->node_count); i++)
        if (ksv_as_count(archive, "cuts", cuts[2 * i], (double)self->inputs) > 0)
            add_children(archive->owner, self, i, (cut){cuts[2 * i] - 1, cuts[2 * i + 1], 0});
    if (self->node_count != count)
        ksv_archive_damaged(archive, "cuts");
    size_t levels = 0;
    for (size_t i = count - 1; i > 0; i = self->nodes[i].parent)
        require_depth(archive->scope, ++levels);
    number_cells(archive->owner, self);
}

void ksv_cells_set_reaches(ksv_cells *self, const double *reaches) {
    for (ksv_node *node = self->nodes + self->node_count; node-- > self->nodes;)
        node->reach = node->child
                          ? fmax(self->nodes[node->child].reach, self->nodes[node->child + 1].reach)
                          : reaches[node->cell];
}

void ksv_cell_box(const ksv_cells *self, size_t cell, double *low, double *high) {
    for (size_t k = 0; k < self->inputs; k++)
        low[k] = -(high[k] = DBL_MAX);
    for (size_t i = self->leaves[cell]; i > 0; i = self->nodes[i].parent) {
        const ksv_node *parent = &self->nodes[self->nodes[i].parent];
        if (i == parent->child)
            high[parent->input] = fmin(high[parent->input], parent->threshold);
        else
            low[parent->input] = fmax(low[parent->input], parent->threshold);
    }
}

static void walk_from(const ksv_cells *self, ksv_walk *walk, const ksv_node *node, double square) {
    if (square > 0 && !(square < walk->bound && square < node->reach))
        return;
    if (node->child == 0) {
        walk->visit(walk, node, square);
        return;
    }
    double *offset = walk->offsets + node->input, before = *offset,
           above = walk->low[node->input] - node->threshold,
           below = walk->high[node->input] - node->threshold,
           gaps[] = {above > 0 ? above : 0, below < 0 ? below : 0};
    for (size_t turn = 0, side = above >= 0; turn < 2; turn++, side = !side) {
        bool is_farther = fabs(gaps[side]) > fabs(before);
        *offset = is_farther ? gaps[side] : before;
        walk_from(self, walk, &self->nodes[node->child + side],
                  is_farther ? square + (*offset * *offset - before * before) : square);
    }
    *offset = before;
}

void ksv_cells_walk(const ksv_cells *self, ksv_walk *walk) {
    walk_from(self, walk, self->nodes, 0);
}
