/* A k-d tree. Its leaves are the cells: boxes that tile all of space, with about equally many rows.
 * The distance from a box is cheap, and its square has a continuous gradient. Voronoi cells would
 * need a search among their centres, and weights by their distances have kinks. */
#pragma once

#include "base/archive.h"
#include "base/team.h"

typedef struct {
    size_t parent, child; /* the first of two; 0 in a leaf */
    size_t input;
    double threshold;  /* the first child lies below it */
    size_t cell;       /* of a leaf */
    size_t first, end; /* its rows' places in the tree's order; not saved */
    double reach;      /* the squared distance from which walks pass it by */
} ksv_node;

typedef struct {
    size_t inputs, count, node_count;
    ksv_node *nodes; /* level by level */
    size_t *leaves;  /* the node of each cell */
} ksv_cells;

/* Halves whole rows along their widest input until a cell has at most `most`, or only equal ones.
 * `order` gets the rows, cell by cell. The team shares the work. */
ksv_cells ksv_cells_new(ksv_scope *scope, ksv_team *team, const ksv_samples *rows, size_t most,
                        size_t *order);
ksv_cells ksv_cells_copy(ksv_scope *scope, const ksv_cells *from);
/* `inputs` is set. The reaches are left out. */
void ksv_cells_serialise(ksv_cells *self, const ksv_archive *archive);
/* From one for each cell. */
void ksv_cells_set_reaches(ksv_cells *self, const double *reaches);
/* An open side is at ±DBL_MAX. */
void ksv_cell_box(const ksv_cells *self, size_t cell, double *low, double *high);

/* A visit to every cell near a box, which may be a point. Nearer branches come first. */
typedef struct ksv_walk {
    const double *low, *high;
    double bound;    /* on the squared distance; a visit may lower it */
    double *offsets; /* zeroed. In a visit, the shortest way from the cell to the box */
    void (*visit)(struct ksv_walk *walk, const ksv_node *leaf, double square);
} ksv_walk;

void ksv_cells_walk(const ksv_cells *self, ksv_walk *walk);
