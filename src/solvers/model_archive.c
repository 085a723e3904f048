/* A model's terms, as hdf5_schemas/model-2.json names them. */
#include "solvers/model.h"

#include <stdint.h>

/* The frequencies are stored, not redrawn, so that a model outlives any change to the generator. */
static void save_frequencies(const ksv_features *features, const ksv_archive *archive) {
    size_t count = features->count, inputs = features->inputs;
    double *rows = ksv_alloc(archive->scope, inputs * count, sizeof *rows);
    for (size_t k = 0; k < inputs; k++)
        memcpy(rows + k * count, features->frequencies + k * ksv_padded(count),
               count * sizeof *rows);
    ksv_put(archive, (ksv_entry){.name = "frequencies",
                                 .type = KSV_DOUBLES,
                                 .count = inputs * count,
                                 .values = rows,
                                 .meaning = "omega",
                                 .axes = {"input", "term"}});
    ksv_put(archive, (ksv_entry){.name = "phases",
                                 .type = KSV_DOUBLES,
                                 .count = count,
                                 .values = features->frequencies + inputs * ksv_padded(count),
                                 .meaning = "b",
                                 .axes = {"term"}});
}

static void save_centres(const ksv_model *model, const ksv_archive *archive) {
    ksv_samples centres = ksv_points_rows(archive->scope, &model->centres);
    if (!centres.functionals)
        centres.functionals = ksv_alloc(archive->scope, model->count, sizeof(ksv_functional));
    ksv_put(archive, (ksv_entry){.name = "centres",
                                 .type = KSV_DOUBLES,
                                 .count = model->count * centres.inputs,
                                 .values = centres.x,
                                 .meaning = "in scaled inputs",
                                 .axes = {"term", "input"}});
    ksv_put(archive,
            (ksv_entry){.name = "functionals",
                        .type = KSV_INT32S,
                        .count = model->count,
                        .values = centres.functionals,
                        .meaning = "0 a value, -1 a Laplacian, k the derivative along input k - 1",
                        .axes = {"term"}});
    ksv_put(archive, (ksv_entry){.name = "origins",
                                 .type = KSV_UINT64S,
                                 .count = model->count,
                                 .values = model->rows,
                                 .meaning = "the number of each centre's sample, from 0",
                                 .axes = {"term"}});
    if (model->widths)
        ksv_put(archive, (ksv_entry){.name = "narrowings",
                                     .type = KSV_DOUBLES,
                                     .count = model->count,
                                     .values = model->centres.narrowings,
                                     .meaning = "the square of sigma over the term's own width",
                                     .axes = {"term"}});
}

static void save_weights(const ksv_model *model, const ksv_archive *archive) {
    size_t count = model->count, outputs = model->outputs;
    double *weights = ksv_alloc(archive->scope, outputs * count, sizeof *weights);
    for (size_t k = 0; k < outputs; k++)
        memcpy(weights + k * count, ksv_model_weights(model, k), count * sizeof *weights);
    ksv_entry entry = {.name = "weights",
                       .type = KSV_DOUBLES,
                       .count = outputs * count,
                       .values = weights,
                       .meaning = "of each centre or feature",
                       .axes = {"term"}};
    if (outputs > 1) {
        ksv_put_axis(archive, "output", outputs);
        entry.name = "output_weights";
        entry.axes[0] = "output";
        entry.axes[1] = "term";
    }
    ksv_put(archive, entry);
}

static ksv_entry link_entry(const ksv_link *link) {
    return (ksv_entry){.name = "link",
                       .type = KSV_DOUBLES,
                       .count = sizeof *link / sizeof(double),
                       .values = link,
                       .meaning = "anchor, softness, top and lift"};
}

static void save(const ksv_model *model, const ksv_archive *archive) {
    ksv_put_axis(archive, "input",
                 model->features ? model->features->inputs : model->centres.inputs);
    if (model->link.softness != 0)
        ksv_put(archive, link_entry(&model->link));
    if (model->count == 0)
        return;
    ksv_put_axis(archive, "term", model->count);
    save_weights(model, archive);
    if (!model->features)
        save_centres(model, archive);
    else if (model->features->frequencies)
        save_frequencies(model->features, archive);
}

static void load_features(ksv_model *model, const ksv_archive *archive) {
    size_t count = model->count, inputs = model->features->inputs;
    memcpy(model->weights, ksv_get_doubles(archive, "weights", count), count * sizeof(double));
    if (!model->features->frequencies)
        return;
    const double *rows = ksv_get_doubles(archive, "frequencies", inputs * count),
                 *phases = ksv_get_doubles(archive, "phases", count);
    for (size_t k = 0; k <= inputs; k++)
        memcpy(model->features->frequencies + k * ksv_padded(count),
               k < inputs ? rows + k * count : phases, count * sizeof *rows);
}

static void load_centres(ksv_model *model, const ksv_archive *archive) {
    ksv_entry weights =
        ksv_find(archive, (ksv_entry){.name = model->outputs > 1 ? "output_weights" : "weights",
                                      .type = KSV_DOUBLES});
    size_t count = weights.count / model->outputs, inputs = model->centres.inputs;
    if (count == 0)
        return;
    ksv_entry functionals =
        ksv_get(archive, (ksv_entry){.name = "functionals", .type = KSV_INT32S, .count = count});
    const uint64_t *origins =
        ksv_get(archive, (ksv_entry){.name = "origins", .type = KSV_UINT64S, .count = count})
            .values;
    ksv_samples centres = {.count = count,
                           .inputs = inputs,
                           .x = (double *)ksv_get_doubles(archive, "centres", count * inputs),
                           .functionals = (ksv_functional *)functionals.values};
    for (size_t j = 0; j < count; j++) {
        if (!ksv_is_functional(centres.functionals[j], inputs))
            ksv_archive_damaged(archive, "functionals");
        ksv_model_add(model, &centres, j, origins[j], 0);
    }
    if (count % ksv_terms_a_centre(model) != 0)
        ksv_archive_damaged(archive, "weights");
    if (model->widths)
        model->centres.narrowings =
            memcpy(ksv_alloc(model->scope, ksv_padded(count), sizeof(double)),
                   ksv_get_doubles(archive, "narrowings", count), count * sizeof(double));
    ksv_model_all_weights(model);
    for (size_t k = 0; k < model->outputs; k++)
        memcpy(ksv_model_weights(model, k), (const double *)weights.values + k * count,
               count * sizeof(double));
}

static void load(ksv_model *model, const ksv_archive *archive) {
    const ksv_link *link = ksv_find(archive, link_entry(NULL)).values;
    if (link)
        memcpy(&model->link, link, sizeof *link);
    (model->features ? load_features : load_centres)(model, archive);
}

void ksv_model_keep(ksv_model *model, const ksv_archive *archive) {
    if (archive->put)
        save(model, archive);
    else if (!model->parts)
        load(model, archive);
}
