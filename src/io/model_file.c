#include "io/model_file.h"

#include "io/encoding_file.h"
#include "io/files.h"
#include "io/provenance.h"
#include "io/study_file.h"
#include "numeric/cores.h"

#include <inttypes.h>
#include <sys/stat.h>

#define FORMAT "kernsieve model"
enum { VERSION = 1 };

static void open_and_close(ksv_scope *scope, void *path) {
    ksv_h5 file = ksv_h5_open(scope, path, KSV_H5_READ);
    ksv_h5_require_format(&file, FORMAT, VERSION);
    ksv_h5_close(&file);
}

void ksv_model_check_target(ksv_scope *scope, const char *path) {
    struct stat about;
    if (stat(path, &about) == 0 && !S_ISREG(about.st_mode))
        ksv_fail(scope, KSV_BAD_INPUT, "will not replace %s with a model: it is not a plain file",
                 path);
    ksv_error error;
    if (ksv_exists(path) && ksv_file_size(ksv_file_open(scope, path, KSV_BAD_INPUT)) > 0 &&
        ksv_try(scope, open_and_close, (void *)path, &error) != KSV_OK)
        ksv_fail(scope, KSV_BAD_INPUT, "will not replace %s with a model: %s", path, error.message);
    ksv_make_folders(scope, ksv_folder_of(scope, path));
    ksv_release(ksv_draft_new(scope, ksv_folder_of(scope, path)));
}

static void transfer(ksv_archive *archive, const char *name, double *values, size_t count) {
    const ksv_h5 *group = archive->context;
    if (archive->is_loading) {
        double *stored = ksv_h5_read(group, name, H5T_NATIVE_DOUBLE, &(size_t){count});
        memcpy(values, stored, count * sizeof *values);
        ksv_release(stored);
    } else {
        ksv_h5_write(group, &(ksv_h5_array){name, .type = H5T_NATIVE_DOUBLE, .length = count},
                     values);
    }
}

static void keep_state(const ksv_h5 *file, ksv_saved_model *model) {
    ksv_h5 group = ksv_h5_group(file, "state");
    ksv_archive archive = {model->learner->scope, !file->is_writing, transfer, &group};
    ksv_learner_keep(model->learner, &archive);
    ksv_keep_vector(&archive, "history", &model->history, model->encoding->target.offset);
}

/* The frequencies are stored, not redrawn, so that a model outlives any change to the generator. */
static void write_terms(const ksv_h5 *file, const ksv_model *model, size_t inputs) {
    hid_t input = ksv_h5_axis(file, "input", NULL, inputs);
    if (model->count == 0)
        return;
    hid_t term = ksv_h5_axis(file, "term", NULL, model->count);
    ksv_h5_write(file,
                 &(ksv_h5_array){"weights", "of each centre or feature", H5T_NATIVE_DOUBLE, {term}},
                 model->weights);
    const double *frequencies = model->features ? model->features->frequencies : NULL;
    if (frequencies) {
        double *rows = ksv_alloc(file->scope, inputs * model->count, sizeof *rows);
        for (size_t k = 0; k < inputs; k++)
            memcpy(rows + k * model->count, frequencies + k * ksv_padded(model->count),
                   model->count * sizeof *rows);
        ksv_h5_write(
            file, &(ksv_h5_array){"frequencies", "omega", H5T_NATIVE_DOUBLE, {input, term}}, rows);
        ksv_h5_write(file, &(ksv_h5_array){"phases", "b", H5T_NATIVE_DOUBLE, {term}},
                     frequencies + inputs * ksv_padded(model->count));
    } else if (!model->features) {
        ksv_samples centres = ksv_points_rows(file->scope, &model->centres);
        ksv_h5_write(
            file, &(ksv_h5_array){"centres", "in scaled inputs", H5T_NATIVE_DOUBLE, {term, input}},
            centres.x);
        ksv_h5_write(
            file,
            &(ksv_h5_array){"functionals",
                            "0 a value, -1 a Laplacian, k the derivative along input k - 1",
                            H5T_NATIVE_INT32,
                            {term}},
            centres.functionals);
        ksv_h5_write(
            file,
            &(ksv_h5_array){
                "origins", "the number of each centre's sample, from 0", H5T_NATIVE_UINT64, {term}},
            model->rows);
    }
}

static void read_features(const ksv_h5 *file, ksv_model *model, size_t inputs) {
    size_t count = model->count;
    memcpy(model->weights, ksv_h5_read(file, "weights", H5T_NATIVE_DOUBLE, &count),
           model->count * sizeof(double));
    if (!model->features->frequencies)
        return;
    const double *rows =
        ksv_h5_read(file, "frequencies", H5T_NATIVE_DOUBLE, &(size_t){inputs * count});
    const double *phases = ksv_h5_read(file, "phases", H5T_NATIVE_DOUBLE, &count);
    for (size_t k = 0; k <= inputs; k++)
        memcpy(model->features->frequencies + k * ksv_padded(count),
               k < inputs ? rows + k * count : phases, count * sizeof *rows);
}

static void read_centres(const ksv_h5 *file, ksv_model *model, size_t inputs) {
    ksv_samples centres = {.inputs = inputs};
    centres.y = ksv_h5_read(file, "weights", H5T_NATIVE_DOUBLE, &centres.count);
    centres.x = ksv_h5_read(file, "centres", H5T_NATIVE_DOUBLE, &(size_t){centres.count * inputs});
    centres.functionals = ksv_h5_read(file, "functionals", H5T_NATIVE_INT32, &centres.count);
    const uint64_t *origins = ksv_h5_read(file, "origins", H5T_NATIVE_UINT64, &centres.count);
    for (size_t j = 0; j < centres.count; j++) {
        if (centres.functionals[j] < KSV_LAPLACIAN ||
            centres.functionals[j] > (ksv_functional)inputs)
            ksv_h5_damaged(file, "functionals");
        ksv_model_add(model, &centres, j, origins[j], centres.y[j]);
    }
}

void ksv_model_save(ksv_scope *parent, const char *path, const ksv_saved_model *model) {
    ksv_scope *scope = ksv_scope_child(parent);
    const ksv_learner *learner = model->learner;
    ksv_file *draft = ksv_draft_new(scope, ksv_folder_of(scope, path));
    ksv_h5 file = ksv_h5_open(scope, draft->path, KSV_H5_CREATE);
    file.path = path;
    ksv_h5_set_format(&file, FORMAT, VERSION);
    ksv_h5_set_text(&file, file.id, "learner", learner->type->about.name);
    ksv_h5_set_text(&file, file.id, "settings", ksv_settings_text(scope, &learner->settings));
    ksv_h5_set_text(&file, file.id, "seed", ksv_format(scope, "%" PRIu64, learner->seed.study));
    ksv_h5_set_numbers(&file, file.id, "sigma_used", H5T_NATIVE_DOUBLE,
                       &learner->model.kernel.sigma, 1);
    ksv_provenance here = ksv_provenance_here(scope);
    here.fields[KSV_LEARNER_VERSIONS] = ksv_versioned_name(scope, &learner->type->about);
    for (const ksv_field *field =
             (ksv_field[]){KSV_PROGRAM_VERSION, KSV_COMMIT, KSV_SOURCE_DIGEST, KSV_NUMERICS_VERSION,
                           KSV_LEARNER_VERSIONS, KSV_BLAS_VERSION, KSV_BLAS_CORE, KSV_FIELDS};
         *field != KSV_FIELDS; field++)
        ksv_h5_set_text(&file, file.id, ksv_field_names[*field], here.fields[*field]);
    write_terms(&file, &learner->model, ksv_encoding_width(model->encoding));
    ksv_encoding_write(&file, model->encoding);
    keep_state(&file, &(ksv_saved_model){model->learner, model->encoding, model->history});
    ksv_h5_close(&file);
    ksv_draft_publish(draft, path);
    ksv_scope_free(scope);
}

static void pin_core(ksv_scope *scope, void *core) {
    ksv_blas_pin_core(scope, core);
}

ksv_saved_model ksv_model_load(ksv_scope *scope, const char *path) {
    ksv_h5 file = ksv_h5_open(scope, path, KSV_H5_READ);
    ksv_h5_require_format(&file, FORMAT, VERSION);
    (void)ksv_try(scope, pin_core, (void *)ksv_h5_text(&file, "blas_core"), &(ksv_error){""});
    ksv_saved_model model = {.encoding = ksv_encoding_read(&file)};
    size_t inputs = ksv_encoding_width(model.encoding);

    const char *text = ksv_h5_text(&file, "settings");
    ksv_node mapping = ksv_yaml_parse(scope, path, text, strlen(text));
    ksv_settings settings = ksv_settings_read(
        scope, &ksv_learner_type_named(scope, ksv_h5_text(&file, "learner"))->about, &mapping);
    ksv_learner_check(
        scope, &settings,
        &(ksv_shape){.inputs = inputs, .is_classification = model.encoding->is_classification});
    ksv_kernel kernel = {ksv_has(&settings, "kernel")
                             ? (ksv_kernel_kind)ksv_integer(&settings, "kernel")
                             : KSV_GAUSSIAN,
                         ksv_h5_number(&file, "sigma_used"), ksv_loops_select(scope)};
    model.learner = ksv_learner_bare(scope, &settings, &kernel, inputs,
                                     (ksv_seed){ksv_seed_parse(scope, ksv_h5_text(&file, "seed"))});
    if (model.learner->model.features)
        read_features(&file, &model.learner->model, inputs);
    else if (ksv_h5_has(&file, "term"))
        read_centres(&file, &model.learner->model, inputs);
    keep_state(&file, &model);
    ksv_h5_close(&file);
    return model;
}
