#include "study/estimate.h"

#define PROGRAM_BYTES 24e6

/* Seconds on one typical core. */
#define AN_EVALUATION 0.8e-9
#define AN_INPUT 0.03e-9 /* more for each input of an evaluation */
#define A_FLOP 1.2e-11
#define A_BYTE 2e-11
#define A_STAGE 3e-6 /* of a collective */

size_t ksv_team_size_of(const ksv_config *config, size_t team_size) {
    return ksv_learner_type_of(&config->learner)->is_sharded ? team_size : 1;
}

double ksv_evaluation_seconds(size_t inputs) {
    return AN_EVALUATION + AN_INPUT * (double)inputs;
}

double ksv_run_seconds(const ksv_cost *cost, size_t team_size) {
    double divisible = cost->evaluations * ksv_evaluation_seconds(cost->inputs) +
                       cost->flops * A_FLOP + cost->traffic * A_BYTE;
    size_t tiles = ksv_ceil_div(cost->rows, KSV_TILE), stages = 0;
    while ((size_t)1 << stages < team_size)
        stages++;
    return cost->serial_seconds +
           divisible * (double)ksv_ceil_div(tiles, team_size) / (double)tiles +
           cost->collectives * (double)stages * A_STAGE;
}

double ksv_run_bytes(const ksv_study *study, const ksv_cost *cost, size_t team_size) {
    double unsaved =
        KSV_VALUE_BYTES * KSV_METRICS * (double)(cost->records * ksv_run_count(&study->catalog));
    double bytes = PROGRAM_BYTES + fmin(unsaved, KSV_LARGEST_BATCH) + cost->bytes +
                   cost->sharded_bytes / (double)team_size;
    for (const ksv_source *source = study->sources; source < study->sources + study->source_count;
         source++) {
        const double vectors = 3; /* its lines, and what typing a column takes */
        const ksv_table *table = source->table;
        bool is_paged = !table->numbers || (source->is_large && team_size > 1 && !table->is_sparse);
        bytes += KSV_VALUE_BYTES * (double)table->rows *
                 (is_paged ? vectors : (double)table->columns + 1);
        if (table->texts) /* its encoded rows, which are kept between runs */
            bytes += KSV_VALUE_BYTES * (double)table->rows *
                     ((team_size == 1 ? (double)cost->inputs : 0) + vectors);
    }
    return bytes;
}

double ksv_merge_bytes(ksv_scope *scope, const ksv_catalog *catalog) {
    const double a_run = 20, a_config = 2700; /* bytes in the inventory, and in the catalogs */
    const double caches = 18e6;               /* HDF5's, and the blocks in hand */
    const double copies = 4;                  /* of one run, on its way into the file */
    double runs = (double)ksv_run_count(catalog), size = ksv_catalog_bytes(scope, catalog);
    return PROGRAM_BYTES + a_run * runs + a_config * (double)catalog->configs + fmin(size, caches) +
           copies * size / runs;
}
