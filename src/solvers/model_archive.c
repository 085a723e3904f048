/* A model's terms, as hdf5_schemas/model-3.json names them. */
#include "solvers/patches.h"
#include "solvers/state.h"

/* So many rows of the model's terms, which lie `step` apart. */
static void serialise_rows(const ksv_model *model, const ksv_archive *archive, ksv_entry entry,
                           size_t rows, size_t step) {
    size_t count = model->count;
    double *own = (double *)entry.values,
           *packed = ksv_alloc(archive->scope, rows, count * sizeof *own);
    for (size_t k = 0; k < rows; k++)
        memcpy(packed + k * count, own + k * step, count * sizeof *own);
    entry.values = packed;
    entry.count = rows * count;
    ksv_serialise_array(archive, entry);
    for (size_t k = 0; k < rows && archive->get; k++)
        memcpy(own + k * step, packed + k * count, count * sizeof *own);
}

/* The frequencies are stored, not redrawn, so that a model outlives any change to the generator. */
static void serialise_frequencies(const ksv_model *model, const ksv_archive *archive) {
    const double *omega = model->features->frequencies;
    size_t inputs = model->features->inputs, step = ksv_padded(model->count);
    serialise_rows(model, archive,
                   (ksv_entry){"frequencies", .values = omega, "omega", {"input", "term"}}, inputs,
                   step);
    serialise_rows(model, archive,
                   (ksv_entry){"phases", .values = omega + inputs * step, "b", {"term"}}, 1, 0);
}

static void serialise_centres(ksv_model *model, const ksv_archive *archive, size_t count) {
    ksv_scope *scope = archive->scope;
    size_t inputs = model->centres.inputs,
           *origins = archive->put ? model->rows : ksv_alloc(scope, count, sizeof *origins);
    if (archive->get) /* which checks the count before it is believed */
        ksv_get_doubles(archive, "centres", count * inputs);
    ksv_samples centres =
        archive->put ? ksv_model_centres(scope, model) : ksv_samples_new(scope, count, inputs);
    if (!centres.functionals)
        centres.functionals = ksv_alloc(scope, count, sizeof(ksv_functional));
    const ksv_entry entries[] = {
        {"centres", .count = count * inputs, centres.x, "in scaled inputs", {"term", "input"}},
        {"functionals",
         KSV_INT32S,
         .count = count,
         centres.functionals,
         "0 a value, -1 a Laplacian, k the derivative along input k - 1",
         {"term"}},
        {"origins",
         KSV_UINT64S,
         .count = count,
         origins,
         "the number of each centre's sample, from 0",
         {"term"}}};
    for (size_t i = 0; i < KSV_COUNT_OF(entries); i++)
        ksv_serialise_array(archive, entries[i]);
    if (archive->get && ksv_is_stored(archive, "row_weights"))
        centres.weights = ksv_alloc(scope, count, sizeof(double));
    if (centres.weights)
        ksv_serialise_array(archive, (ksv_entry){"row_weights",
                                                 .count = count,
                                                 centres.weights,
                                                 "the weight of each centre's sample",
                                                 {"term"}});
    for (size_t j = 0; j < count && archive->get; j++) {
        if (!(ksv_weight_of(&centres, j) > 0))
            ksv_archive_damaged(archive, "row_weights");
        if (!ksv_is_functional(centres.functionals[j], inputs) ||
            count % ksv_terms_a_centre(model) != 0)
            ksv_archive_damaged(archive, "functionals");
        ksv_model_add(model, &centres, j, origins[j], 0);
    }
    if (model->widths && archive->get)
        model->centres.narrowings = ksv_alloc(model->scope, ksv_padded(count), sizeof(double));
    if (model->widths)
        ksv_serialise_array(archive,
                            (ksv_entry){"narrowings",
                                        .count = count,
                                        model->centres.narrowings,
                                        "the square of sigma over the term's own length scale",
                                        {"term"}});
}

void ksv_model_serialise(ksv_model *model, const ksv_archive *archive) {
    size_t outputs = model->outputs;
    ksv_entry weights = {"weights", .meaning = "of each centre or feature", {"term"}};
    if (outputs > 1)
        weights = (ksv_entry){"output_weights", .meaning = weights.meaning, {"output", "term"}};
    size_t count =
        archive->put || model->features ? model->count : ksv_find(archive, weights).count / outputs;
    ksv_put_axis(archive, "input",
                 model->features ? model->features->inputs : model->centres.inputs);
    if (archive->get && !model->patches && ksv_is_stored(archive, "point_count"))
        model->patches = ksv_patches_new(model->scope, model->centres.inputs, outputs);
    if (model->patches) {
        ksv_patches_serialise(model->patches, archive);
        ksv_serialise_number(archive, "long_share", &model->kernel.long_share);
        ksv_serialise_number(archive, "long_range", &model->kernel.long_range);
    }
    if (count == 0)
        return;
    ksv_put_axis(archive, "term", count);
    if (outputs > 1)
        ksv_put_axis(archive, "output", outputs);
    if (!model->features)
        serialise_centres(model, archive, count);
    else if (model->features->frequencies)
        serialise_frequencies(model, archive);
    weights.values = archive->get ? ksv_model_all_weights(model) : ksv_model_weights(model, 0);
    serialise_rows(model, archive, weights, outputs, model->shared ? ksv_padded(count) : 0);
}
