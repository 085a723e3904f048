#include "trial/scorer.h"

#include "training/quality.h"

enum { TERMS_AT_ONCE = 32 };

struct ksv_scorer {
    ksv_scope *scope;
    ksv_team *team;
    const ksv_data *data;
    const ksv_samples *test; /* whose inputs the batch is predicted at */
    size_t step;             /* of the latest record */
    const ksv_pipeline *pipeline;
    ksv_model *model;
    bool is_whole; /* it is predicted afresh, since its batches cannot share kernel values */
    bool appends;
    ksv_run *run;
    ksv_shard shard;
    ksv_points points;
    size_t done, pending, batch, steps[KSV_SCORER_BATCH];
    size_t terms;    /* in the batch, or in the running predictions */
    double *weights; /* [record][term], with rows `room` apart */
    size_t room;
    size_t *rows, *places; /* each term's training row; each training row's term, plus 1 */
    double *columns, *predictions;
    ksv_errors *errors;        /* [tile][record] */
    const ksv_samples *varied; /* the test set whose targets have this variance */
    double variance;
};

static size_t tile_count(const ksv_scorer *scorer) {
    return ksv_ceil_div(scorer->shard.total, KSV_TILE);
}

ksv_scorer *ksv_scorer_new(ksv_scope *scope, const ksv_pipeline *pipeline, const ksv_data *data,
                           ksv_run *run) {
    ksv_team *team = ksv_learner_of(pipeline)->team;
    ksv_model *model = &ksv_learner_of(pipeline)->model;
    ksv_scorer *scorer = ksv_alloc(scope, 1, sizeof *scorer);
    ksv_shard shard = ksv_team_shard(team, data->test.count);
    *scorer = (ksv_scorer){.scope = scope,
                           .team = team,
                           .data = data,
                           .test = &data->test,
                           .pipeline = pipeline,
                           .model = model,
                           .is_whole = model->outputs > 1 || model->widths || model->answer ||
                                       model->patches || model->belief || pipeline->predictor.state,
                           .run = run,
                           .shard = shard,
                           .batch = ksv_min(KSV_SCORER_BATCH, run->records)};
    scorer->appends = model->is_append_only && !scorer->is_whole;
    if (scorer->is_whole)
        scorer->batch = 1;
    else if (model->features)
        scorer->batch = ksv_min(scorer->batch, 1 + KSV_SCORER_WEIGHTS / model->count);
    else
        scorer->points = ksv_points_new(scope, &data->test, shard.first, shard.count);
    if (!model->features && !scorer->appends && !scorer->is_whole)
        scorer->places = ksv_alloc(scope, data->train.count, sizeof(size_t));
    size_t tile = ksv_min(KSV_TILE, ksv_padded(shard.count));
    scorer->columns = ksv_alloc(scope, TERMS_AT_ONCE * tile, sizeof(double));
    scorer->predictions = ksv_alloc(
        scope, scorer->appends ? ksv_padded(shard.count) : scorer->batch * tile * model->outputs,
        sizeof(double));
    scorer->errors = ksv_alloc(scope, tile_count(scorer) * scorer->batch, sizeof(ksv_errors));
    return scorer;
}

static void score_tile(ksv_scorer *scorer, size_t first, size_t record, const double *predictions) {
    size_t row = scorer->shard.first + first;
    ksv_samples tile = ksv_slice(ksv_test_set(scorer->data, scorer->steps[record]), row,
                                 ksv_min(KSV_TILE, scorer->shard.count - first));
    scorer->errors[row / KSV_TILE * scorer->batch + record] = ksv_errors_in_units(
        scorer->pipeline->scaling, scorer->model->kernel.loops, predictions, &tile);
}

static void add_new_centres(ksv_scorer *scorer) {
    ksv_model *model = scorer->model;
    for (size_t i = 0; i < scorer->shard.count && model->shrinkage != 1; i++)
        scorer->predictions[i] *= model->shrinkage;
    model->shrinkage = 1;
    for (size_t first = 0; first < scorer->shard.count; first += KSV_TILE) {
        size_t count = ksv_padded(ksv_min(KSV_TILE, scorer->shard.count - first));
        for (size_t j = scorer->terms; j < model->count; j++) {
            ksv_kernel_column(&model->kernel, &scorer->data->train, model->rows[j], &scorer->points,
                              first, count, scorer->columns);
            model->kernel.loops->add_scaled(scorer->predictions + first, scorer->columns, count,
                                            model->weights[j]);
        }
        score_tile(scorer, first, scorer->pending, scorer->predictions + first);
    }
    scorer->terms = model->count;
}

static void make_room(ksv_scorer *scorer) {
    if (scorer->terms <= scorer->room)
        return;
    size_t room = (ksv_max(scorer->terms, 2 * scorer->room) + 7) / 8 * 8 |
                  8; /* rows in different cache sets */
    double *weights = ksv_alloc(scorer->scope, scorer->batch * room, sizeof *weights);
    for (size_t record = 0; record < scorer->pending && scorer->room; record++)
        memcpy(weights + record * room, scorer->weights + record * scorer->room,
               scorer->room * sizeof *weights);
    ksv_release(scorer->weights);
    scorer->weights = weights;
    scorer->room = room;
}

static void set_weights_aside(ksv_scorer *scorer) {
    const ksv_model *model = scorer->model;
    if (model->features) {
        scorer->terms = model->count;
    } else {
        scorer->rows =
            ksv_grow(scorer->scope, scorer->rows, scorer->terms + model->count, sizeof(size_t));
        for (size_t j = 0; j < model->count; j++)
            if (!scorer->places[model->rows[j]]) {
                scorer->rows[scorer->terms++] = model->rows[j];
                scorer->places[model->rows[j]] = scorer->terms;
            }
    }
    make_room(scorer);
    if (scorer->terms == 0)
        return;
    double *weights = scorer->weights + scorer->pending * scorer->room;
    if (model->features) {
        memcpy(weights, model->weights, model->count * sizeof *weights);
    } else {
        memset(weights, 0, scorer->room * sizeof *weights);
        for (size_t j = 0; j < model->count; j++)
            weights[scorer->places[model->rows[j]] - 1] += model->weights[j];
    }
}

static void move_to(ksv_scorer *scorer, const ksv_samples *test) {
    scorer->test = test;
    for (size_t i = 0; i < scorer->points.count; i++)
        ksv_points_set(&scorer->points, i, test, scorer->shard.first + i);
}

void ksv_scorer_record(ksv_scorer *scorer, size_t step) {
    const ksv_samples *test = ksv_test_set(scorer->data, scorer->step = step);
    if (test->x != scorer->test->x) {
        ksv_scorer_flush(scorer);
        move_to(scorer, test);
        scorer->terms = 0;
        if (scorer->appends)
            memset(scorer->predictions, 0, ksv_padded(scorer->shard.count) * sizeof(double));
    }
    scorer->steps[scorer->pending] = step;
    if (scorer->appends)
        add_new_centres(scorer);
    else if (!scorer->is_whole)
        set_weights_aside(scorer);
    scorer->pending++;
    if (scorer->pending == scorer->batch ||
        (scorer->places && scorer->terms * scorer->pending > KSV_SCORER_WEIGHTS))
        ksv_scorer_flush(scorer);
}

static void predict_tile(ksv_scorer *scorer, const ksv_samples *centres, size_t first) {
    const ksv_model *model = scorer->model;
    ksv_samples rows = ksv_slice(scorer->test, scorer->shard.first + first,
                                 ksv_min(KSV_TILE, scorer->shard.count - first));
    if (scorer->is_whole) {
        ksv_pipeline_values(scorer->scope, scorer->pipeline, &rows, scorer->predictions);
        score_tile(scorer, first, 0, scorer->predictions);
        return;
    }
    size_t step = ksv_padded(rows.count);
    ksv_product product = {.columns = scorer->pending,
                           .out_step = step,
                           .term_step = step,
                           .factor_step = 1,
                           .column_step = scorer->room};
    memset(scorer->predictions, 0, scorer->pending * step * sizeof(double));
    for (size_t record = 0; record < scorer->pending && rows.trend; record++)
        memcpy(scorer->predictions + record * step, rows.trend, rows.count * sizeof(double));
    for (size_t term = 0; term < scorer->terms; term += TERMS_AT_ONCE) {
        product.depth = ksv_min(TERMS_AT_ONCE, scorer->terms - term);
        product.factors = scorer->weights + term;
        if (model->features)
            ksv_features_by_feature(model->features, &rows, term, product.depth, scorer->columns);
        else
            for (size_t j = 0; j < product.depth; j++)
                ksv_kernel_column(&model->kernel, centres, term + j, &scorer->points, first,
                                  rows.count, scorer->columns + j * step);
        for (size_t i = 0; i < step; i += KSV_PANEL) {
            product.out = scorer->predictions + i;
            product.terms = scorer->columns + i;
            model->kernel.loops->multiply(&product);
        }
    }
    for (size_t record = 0; record < scorer->pending; record++) {
        ksv_pipeline_unwarp(scorer->pipeline, scorer->predictions + record * step, rows.count, 0);
        score_tile(scorer, first, record, scorer->predictions + record * step);
    }
}

/* NaN if the targets are all equal. */
static double target_variance(ksv_scorer *scorer, size_t step) {
    const ksv_samples *test = ksv_test_set(scorer->data, step);
    if (test != scorer->varied) {
        ksv_scope *scope = ksv_scope_child(scorer->scope);
        size_t outputs = ksv_outputs(test), i = outputs, size = test->count * outputs;
        while (i < size && test->y[i] == test->y[i - outputs])
            i++;
        ksv_errors errors = ksv_errors_of_mean(scope, scorer->pipeline->scaling, test, test, NULL);
        scorer->variance = i < size ? errors.squares / errors.weight : NAN;
        scorer->varied = test;
        ksv_scope_free(scope);
    }
    return scorer->variance;
}

static void set_metrics(ksv_scorer *scorer, const ksv_errors *errors, size_t step) {
    ksv_run *run = scorer->run;
    size_t record = scorer->done++;
    double mse = errors->squares / errors->weight, wrong = errors->wrong / errors->weight;
    ksv_run_set(run, KSV_TEST_MSE, record, mse);
    ksv_run_set(run, KSV_TEST_MAX_ERROR, record, errors->largest);
    ksv_run_set(run, KSV_TEST_ERROR_RATE, record, wrong);
    ksv_run_set(run, KSV_BIT_ERROR_RATE, record, wrong);
    if (run->metrics & KSV_BIT(KSV_NORMALISED_MSE))
        ksv_run_set(run, KSV_NORMALISED_MSE, record, mse / target_variance(scorer, step));
}

void ksv_scorer_flush(ksv_scorer *scorer) {
    if (scorer->pending == 0)
        return;
    if (!scorer->appends) {
        ksv_scope *scope = ksv_scope_child(scorer->scope);
        ksv_samples centres = ksv_pick_rows(scope, &scorer->data->train, scorer->rows,
                                            scorer->places ? scorer->terms : 0);
        for (size_t first = 0; first < scorer->shard.count; first += KSV_TILE)
            predict_tile(scorer, &centres, first);
        ksv_scope_free(scope);
        for (size_t term = 0; scorer->places && term < scorer->terms; term++)
            scorer->places[scorer->rows[term]] = 0;
        scorer->terms = 0;
    }
    ksv_errors_total(scorer->team, scorer->errors, tile_count(scorer), scorer->batch);
    for (size_t i = 0; i < scorer->pending; i++)
        set_metrics(scorer, &scorer->errors[i], scorer->steps[i]);
    memset(scorer->errors, 0, tile_count(scorer) * scorer->batch * sizeof(ksv_errors));
    scorer->pending = 0;
}

/* The batch is kept as it is: ending it early would change the order of its sums. A model that only
 * appends has no team. */
void ksv_scorer_serialise(ksv_scorer *scorer, ksv_archive *archive) {
    KSV_SERIALISE(archive, scorer->step);
    if (archive->get)
        move_to(scorer, ksv_test_set(scorer->data, scorer->step));
    KSV_SERIALISE(archive, scorer->done);
    KSV_SERIALISE(archive, scorer->pending);
    KSV_SERIALISE(archive, scorer->steps);
    KSV_SERIALISE(archive, scorer->terms);
    KSV_SERIALISE(archive, scorer->room);
    if (scorer->appends) {
        ksv_serialise_bytes(archive, "predictions", scorer->predictions,
                            scorer->shard.count * sizeof(double));
        ksv_serialise_bytes(archive, "errors", scorer->errors,
                            tile_count(scorer) * scorer->batch * sizeof(ksv_errors));
        return;
    }
    size_t rows = scorer->places ? scorer->terms : 0;
    if (archive->get) {
        scorer->weights = ksv_alloc(scorer->scope, scorer->batch * scorer->room, sizeof(double));
        scorer->rows = ksv_alloc(scorer->scope, rows, sizeof(size_t));
    }
    ksv_serialise_bytes(archive, "weights", scorer->weights,
                        scorer->pending * scorer->room * sizeof(double));
    ksv_serialise_bytes(archive, "rows", scorer->rows, rows * sizeof(size_t));
    for (size_t term = 0; term < rows; term++)
        scorer->places[scorer->rows[term]] = term + 1;
}
