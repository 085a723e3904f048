/* A learner as a predictor. */
#include "pipeline/stage.h"

#include <inttypes.h>

#define PUNCTUATION "{}:, "

const ksv_predictor_type ksv_plugin_predictor = {
    .name = "plugin", .add = ksv_add_terms, .save = ksv_save_learner, .load = ksv_load_learner};

ksv_predictor ksv_predictor_of(ksv_learner *learner) {
    if (learner->type->is_complex && learner->model.answer)
        return (ksv_predictor){.type = &ksv_complex_sum_predictor, .learner = learner};
    return (ksv_predictor){.type = learner->per_output       ? &ksv_per_output_predictor
                                   : learner->model.experts  ? &ksv_experts_predictor
                                   : learner->model.answer   ? &ksv_plugin_predictor
                                   : learner->model.patches  ? &ksv_patches_predictor
                                   : learner->model.features ? &ksv_features_predictor
                                                             : &ksv_centres_predictor,
                           .learner = learner};
}

void ksv_predictor_detach(ksv_scope *scope, ksv_predictor *self) {
    if (self->type->detach)
        self->type->detach(scope, self);
    else if (self->learner->scope != scope)
        self->learner = ksv_learner_copy_model(scope, self->learner);
}

void ksv_add_terms(ksv_scope *scope, const ksv_predictor *self, const ksv_samples *rows,
                   double *sums) {
    ksv_model model = ksv_model_borrow(scope, &self->learner->model, rows->count);
    ksv_model_add_terms(&model, rows, sums);
}

const char *ksv_export_predictor(const ksv_predictor *self, const ksv_code *parent) {
    ksv_code source = ksv_code_begin(parent, self->type->name);
    self->type->export(self, &source);
    return ksv_code_end(&source);
}

/* Such as "{kernel: gaussian, widths: [1, 2]}". Only a plug-in's values need escapes. */
static const char *settings_text(ksv_scope *scope, const ksv_settings *settings) {
    ksv_names entries = ksv_names_new(scope);
    for (size_t i = 0; settings->component->params[i]; i++) {
        const ksv_param *param = settings->component->params[i];
        const char *text = settings->values[i].text;
        if (param->type == KSV_LIST)
            text = ksv_format(scope, "[%s]", text);
        else
            text = *text ? ksv_percent_escaped(scope, text, PUNCTUATION "[") : "%00";
        ksv_names_add(&entries, ksv_format(scope, "%s: %s", param->name, text));
    }
    return ksv_format(scope, "{%s}", ksv_join(scope, entries.items, ", "));
}

static ksv_settings load_settings(const ksv_archive *archive) {
    const ksv_learner_type *type =
        ksv_learner_type_named(archive->scope, ksv_get_text(archive, "learner"));
    char *rest = ksv_copy(archive->scope, ksv_get_text(archive, "settings"));
    ksv_names pairs = ksv_names_new(archive->scope);
    for (const ksv_param *const *param = type->about.params; *param; param++)
        if (ksv_former_value(&type->about, *param)) { /* unless the file has a later word */
            ksv_names_add(&pairs, (*param)->name);
            ksv_names_add(&pairs, ksv_former_value(&type->about, *param));
        }
    for (char *word; (word = strtok_r(rest, strncmp(rest, " [", 2) ? PUNCTUATION : "]", &rest));)
        ksv_names_add(&pairs, ksv_percent_unescaped(archive->scope, word));
    return ksv_settings_new(archive->owner, &type->about, pairs.items);
}

/* `types` is the list of learners or of kernels, and the archive may name a plug-in under `key`. */
static void require_plugin(const ksv_archive *archive, const char *key, const void *const *types) {
    const char *name = ksv_find_text(archive, key, NULL), *other = NULL;
    if (!name)
        return;
    const char *checksum = ksv_get_text(archive, ksv_format(archive->scope, "%s_checksum", key)),
               *learner = ksv_get_text(archive, "learner");
    for (const ksv_component *about; (about = *types); types++) {
        if (about->plugin && ksv_equal(about->checksum, checksum))
            return;
        if (about->plugin && (ksv_equal(about->plugin, name) || ksv_equal(about->name, learner)))
            other = about->plugin;
    }
    ksv_refuse_without_plugin(archive->scope, archive->source, name, checksum, other);
}

static void save_plugin(const ksv_archive *archive, const char *key, const ksv_component *about) {
    if (!about->plugin)
        return;
    ksv_put_text(archive, key, about->plugin);
    ksv_put_text(archive, ksv_format(archive->scope, "%s_checksum", key), about->checksum);
}

static void serialise_sigma(const ksv_archive *archive, const double *sigma) {
    ksv_serialise_array(
        archive,
        (ksv_entry){.name = "sigma_used", .is_attribute = true, .count = 1, .values = sigma});
}

void ksv_save_learner(const ksv_predictor *self, const ksv_archive *archive) {
    ksv_learner *learner = self->learner;
    const ksv_component *about = &learner->type->about;
    ksv_require_saving(archive->scope, about);
    ksv_put_text(archive, "learner", about->name);
    save_plugin(archive, "plugin", about);
    save_plugin(archive, "kernel_plugin", &ksv_kernel_type_of(&learner->model.kernel)->about);
    ksv_put_text(archive, "settings", settings_text(archive->scope, &learner->settings));
    ksv_put_text(archive, "seed", ksv_format(archive->scope, "%" PRIu64, learner->seed.study));
    serialise_sigma(archive, &learner->model.kernel.sigma);
    ksv_learner_serialise(learner, archive);
}

ksv_predictor ksv_load_learner(const ksv_archive *archive, size_t inputs, size_t outputs) {
    ksv_scope *scope = archive->owner;
    require_plugin(archive, "plugin", (const void *const *)ksv_learner_types);
    require_plugin(archive, "kernel_plugin", (const void *const *)ksv_kernel_types);
    ksv_settings settings = load_settings(archive);
    ksv_learner_check(scope, &settings, &(ksv_shape){.inputs = inputs, .is_classification = true});
    ksv_kernel kernel = ksv_learner_kernel_with_sigma(scope, &settings, inputs, NAN);
    serialise_sigma(archive, &kernel.sigma);
    ksv_seed seed = {.study = ksv_seed_parse(archive->scope, ksv_get_text(archive, "seed"))};
    ksv_learner *learner =
        ksv_learner_new(scope, &settings, &kernel,
                        &(ksv_samples){.inputs = inputs, .outputs = outputs}, seed, NULL);
    ksv_learner_serialise(learner, archive);
    return ksv_predictor_of(learner);
}
