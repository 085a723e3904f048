/* A Newton basis V = K(rows, centres)·L⁻ᵀ on some of the training rows, with each row's residual
 * and power function. Every entry is one chain of multiply-adds over the earlier columns, so its
 * bits depend neither on how the work is blocked nor on which rank holds the row. The rows lie in
 * panels, which the product loop reads without the repacking that dgemm needs. */
#pragma once

#include "base/checkpoint.h"
#include "kernels/kernel.h"

/* Columns are allocated this many at a time. */
#define KSV_CHUNK ((size_t)64)

/* The best row of a team's bases. */
typedef struct {
    double score; /* negative if no row can be added */
    double residual, power;
    double largest; /* the greatest |r| among the rows not yet added */
    size_t row, rank, index;
    size_t attached; /* values that follow this record in a message */
} ksv_pick;

typedef struct {
    ksv_scope *scope;
    const ksv_loops *loops;
    size_t count, padded;
    size_t *rows;      /* the training row at each index */
    bool is_unordered; /* the rows need not rise with the index */
    ksv_points points;
    double *residual, *power, *scores;
    double *floor;   /* the least P² at which a row may be added; infinite once it has been */
    double **chunks; /* each [panel][column][row] */
    size_t columns, most_columns;
    ksv_pick *message;
    /* With several outputs, `residual` is the norm of their weighted residuals. */
    size_t outputs;
    double *weights, *residuals,
        *largest;   /* [output]; [panel][output][row]; each row's largest residual */
    double *picked; /* for each output, the latest pick's residual over its power function */
    double *point;  /* the latest pick's inputs */
} ksv_basis;

/* Ties go to the lowest row. */
static inline bool ksv_pick_beats(const ksv_pick *pick, const ksv_pick *other) {
    return pick->score > other->score || (pick->score == other->score && pick->row < other->row);
}

/* Leaves every rank with the best of their picks, and with its attached values. */
void ksv_pick_best(ksv_team *team, ksv_pick *pick);

/* All rows start closed, with an infinite floor. */
ksv_basis ksv_basis_new(ksv_scope *scope, const ksv_kernel *kernel, const ksv_samples *train,
                        ksv_shard shard, size_t most_columns);
/* Makes room for this many columns. */
void ksv_basis_reserve(ksv_basis *basis, size_t columns);
/* The tile that starts at `row`. It shares the basis's columns, and has its own residuals, powers,
 * floors and scores. */
ksv_basis ksv_basis_tile(ksv_scope *scope, const ksv_basis *basis, size_t row);
/* Scores this rank's rows. Only a best score of at least `least` is traced to its row. */
ksv_pick ksv_basis_best(const ksv_basis *basis, ksv_rule rule, double least);
/* One collective finds the best row, the lowest among equals, and shares its inputs, and its
 * entries from column `first` on. */
ksv_pick ksv_basis_pick(ksv_basis *basis, ksv_team *team, ksv_rule rule, size_t first,
                        double *entries);
/* A row's entries, as a pick shares them: out[k − first] = −V[index][k] for first ≤ k < end. */
void ksv_basis_entries(const ksv_basis *basis, size_t index, size_t first, size_t end, double *out);
/* Leaves those of the picked row with every rank, each at its own column's place. */
void ksv_basis_share_row(const ksv_basis *basis, ksv_team *team, const ksv_pick *pick, size_t first,
                         size_t end, double *entries);
/* For the tile of rows that starts at `row`, and each c < count:
 *     out[c·KSV_TILE + i] += Σ V[row + i][k]·factors[c·step + k − first] over first ≤ k < columns
 */
void ksv_basis_combine(const ksv_basis *basis, size_t row, size_t first, const double *factors,
                       size_t step, size_t count, double *out);
/* After the residuals of several outputs have been set, brings their norms up to date. */
void ksv_basis_weigh(ksv_basis *basis);
/* For the panel at `index`, makes a column from a pick's Schur complement, and takes it out of the
 * residuals and powers. Without `schur`, the column is already made. */
void ksv_basis_eliminate(const ksv_basis *basis, size_t index, size_t column, const ksv_pick *pick,
                         const double *picked, const double *schur);
/* Keeps a training row from being picked, if this basis, whose rows are in order, holds it. */
void ksv_basis_close(ksv_basis *basis, size_t row);
/* Adds its latest pick. `column` is its kernel column, from which the first `depth` basis columns
 * have been taken out; `entries` is its shared row. */
void ksv_basis_add(ksv_basis *basis, const ksv_team *team, const ksv_pick *pick, double *column,
                   size_t depth, const double *entries);
void ksv_basis_serialise(ksv_basis *basis, ksv_shard shard, ksv_archive *archive);

static inline double *ksv_basis_at(const ksv_basis *basis, size_t index, size_t column) {
    size_t chunk = column / KSV_CHUNK;
    size_t width = ksv_min(KSV_CHUNK, basis->most_columns - chunk * KSV_CHUNK);
    return basis->chunks[chunk] + (index / KSV_PANEL * width + column % KSV_CHUNK) * KSV_PANEL +
           index % KSV_PANEL;
}

/* Where a pass over a tile, chunk by chunk, goes from a panel's chunk. It ends at column `end`. */
static inline const double *ksv_basis_after(const ksv_basis *basis, size_t index, size_t column,
                                            size_t end) {
    size_t next = index + KSV_PANEL, chunk_end = column - column % KSV_CHUNK + KSV_CHUNK;
    if (next % KSV_TILE && next < basis->padded)
        return ksv_basis_at(basis, next, column);
    return ksv_basis_at(basis, index - index % KSV_TILE, chunk_end < end ? chunk_end : column);
}

static inline double *ksv_basis_residual(const ksv_basis *basis, size_t index, size_t output) {
    return basis->outputs == 1
               ? basis->residual + index
               : basis->residuals + (index / KSV_PANEL * basis->outputs + output) * KSV_PANEL +
                     index % KSV_PANEL;
}
