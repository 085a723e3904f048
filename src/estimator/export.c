/* Fills exported.c.in: each @ becomes the name, and the $ the model's tables. */
#include "estimator/call.h"

#include <stdlib.h>

extern const char ksv_export_template[];

_Static_assert(KSV_BENDS == 8, "the template's warps have as many");

typedef struct {
    const ksv_estimator *estimator;
    const char *name;
    char **source;
    ksv_buffer out;
} exporter;

/* Users' text goes only into literals, where anything but plain characters is escaped. */
static void put_text(ksv_buffer *out, const char *text) {
    ksv_buffer_print(out, text ? "\"" : "0");
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
        ksv_buffer_print(out, *c < ' ' || *c > '~' || strchr("\"\\?*", *c) ? "\\%03o" : "%c", *c);
    ksv_buffer_print(out, text ? "\", " : ", ");
}

static void put_numbers(ksv_buffer *out, const double *numbers, size_t count) {
    const size_t in_a_line = 4;
    for (size_t i = 0; i < count; i++) {
        char *text = ksv_number_text(out->scope, numbers[i]);
        ksv_buffer_print(out, "%s%s,%s", text, strpbrk(text, ".e") ? "" : ".0",
                         (i + 1) % in_a_line ? " " : "\n    ");
        ksv_release(text);
    }
}

static void begin_array(ksv_buffer *out, const char *type, const char *name) {
    ksv_buffer_print(out, "static const %s %s[] = {\n    ", type, name);
}

/* C has no empty arrays, so each ends with a spare 0. */
static void put_array(ksv_buffer *out, const char *name, const double *numbers, size_t count) {
    begin_array(out, "double", name);
    put_numbers(out, numbers, count);
    ksv_buffer_print(out, "0};\n");
}

static void put_names(exporter *self) {
    const ksv_description *about = &self->estimator->description;
    ksv_buffer *out = &self->out;
    ksv_buffer_print(out, "const int %s_input_count = %zu, %s_output_count = %zu;\n", self->name,
                     about->inputs, self->name, about->outputs);
    const char *const lists[] = {"input_names", "output_names", "labels"};
    const size_t counts[] = {about->inputs, about->outputs, about->classes};
    for (size_t list = 0; list < KSV_COUNT_OF(lists); list++) {
        ksv_buffer_print(out, "const char *const %s_%s[] = {\n    ", self->name, lists[list]);
        for (size_t i = 0; i < counts[list]; i++) {
            put_text(out, list == 0   ? about->input_names[i]
                          : list == 1 ? about->output_names[i]
                                      : ksv_cell_text(out->scope, about->labels[i]));
            ksv_buffer_print(out, "\n    ");
        }
        ksv_buffer_print(out, "0};\n");
    }
}

/* Whether the levels from input `first` on are numbers that differ, and so can be their own codes.
 */
static bool are_own_codes(const ksv_encoding *encoding, size_t first) {
    const ksv_input *inputs = encoding->inputs;
    for (size_t k = first; k < encoding->count && inputs[k].kind == KSV_LEVEL &&
                           inputs[k].column == inputs[first].column;
         k++)
        if (isnan(inputs[k].level.number) ||
            (k > first && inputs[k].level.number == inputs[k - 1].level.number))
            return false;
    return true;
}

static void put_entries(ksv_buffer *out, const ksv_encoding *encoding) {
    begin_array(out, "struct entry", "entries");
    bool is_own_code = false;
    for (size_t k = 0, source = 0, first = 0; k < encoding->count; k++) {
        const ksv_input *input = &encoding->inputs[k];
        if (ksv_begins_source(encoding, k)) {
            source += k > 0;
            first = k;
            is_own_code = are_own_codes(encoding, k);
        }
        bool is_level = input->kind == KSV_LEVEL;
        ksv_buffer_print(out, "{%zu, %d, %d, ", source, (int)input->kind, input->is_logged);
        put_text(out, is_level ? ksv_cell_text(out->scope, input->level) : NULL);
        const double numbers[] = {is_level && is_own_code ? input->level.number
                                                          : (double)(k - first),
                                  input->period,
                                  input->low,
                                  input->high,
                                  input->mean,
                                  input->shift,
                                  input->scale};
        put_numbers(out, numbers, KSV_COUNT_OF(numbers));
        ksv_buffer_print(out, "},\n    ");
    }
    ksv_buffer_print(out, "};\n");
}

/* Returns the count of markers that are numbers. */
static size_t put_cells(ksv_buffer *out, const ksv_encoding *encoding) {
    size_t markers = 0, outputs = encoding->outputs;
    double *numbers = ksv_alloc(out->scope, encoding->marker_count + 2 * outputs, sizeof *numbers);
    for (size_t k = 0; k < outputs; k++) {
        numbers[k] = encoding->targets[k].shift;
        numbers[outputs + k] = encoding->targets[k].is_logged;
    }
    for (size_t i = 0; i < encoding->marker_count; i++)
        if (!encoding->markers[i].text)
            numbers[2 * outputs + markers++] = encoding->markers[i].number;
    put_array(out, "shifts", numbers, outputs);
    put_array(out, "is_logged", numbers + outputs, outputs);
    put_array(out, "markers", numbers + 2 * outputs, markers);
    return markers;
}

static void put_geometry(ksv_buffer *out, const ksv_geometry *geometry) {
    geometry = geometry ? geometry : ksv_geometry_new(out->scope, 1, 1);
    size_t inputs = geometry->inputs;
    begin_array(out, "struct warp", "warps");
    for (const ksv_warp *warp = geometry->warps; warp < geometry->warps + inputs; warp++) {
        ksv_buffer_print(out, "{");
        put_numbers(out, (double[]){warp->centre, warp->softness, warp->shift, warp->scale}, 4);
        for (const double *const *each =
                 (const double *[]){warp->knots, warp->spans, warp->heights, NULL};
             *each; each++) {
            ksv_buffer_print(out, "{");
            put_numbers(out, *each, KSV_BENDS);
            ksv_buffer_print(out, "}, ");
        }
        ksv_buffer_print(out, "},\n    ");
    }
    ksv_buffer_print(out, "};\n");
    put_array(out, "map", geometry->map ? geometry->map : geometry->stretches,
              geometry->map ? inputs * inputs : inputs);
    put_array(out, "constants", geometry->constants, geometry->outputs);
    put_array(out, "slopes", geometry->slopes, geometry->outputs * inputs);
}

/* Writes the term's point, and returns what its weights are to be multiplied by. */
static double put_point(ksv_buffer *out, const ksv_model *part, size_t term, size_t inputs) {
    if (part->features && !part->features->frequencies)
        return 1;
    double *point = ksv_alloc(out->scope, inputs + 1, sizeof *point),
           factor = sqrt(2 / (double)part->count);
    for (size_t k = 0; k <= inputs && part->features; k++)
        point[k] = part->features->frequencies[k * ksv_padded(part->count) + term];
    if (!part->features) {
        ksv_samples kinds = {.inputs = inputs, .functionals = part->centres.functionals};
        for (size_t k = 0; k < inputs; k++)
            point[k] = *ksv_points_at(&part->centres, term, k);
        point[inputs] = ksv_functional_of(&kinds, term);
        factor = 1 / ksv_functional_norm(&(ksv_kernel){.kind = part->kernel.kind, .sigma = 1},
                                         &kinds, term);
    }
    put_numbers(out, point, inputs + 1);
    ksv_release(point);
    return factor;
}

static void put_terms(ksv_buffer *out, const ksv_model *model, size_t inputs) {
    ksv_buffer parts = ksv_buffer_new(out->scope);
    size_t all = ksv_model_size(model) * ksv_terms_a_centre(ksv_part_of(model, 0));
    double *weights =
               ksv_alloc(out->scope, all, model->outputs / ksv_part_count(model) * sizeof *weights),
           *narrowings = ksv_alloc(out->scope, all, sizeof *narrowings);
    size_t terms = 0, count = 0;
    begin_array(out, "double", "points");
    for (size_t p = 0; p < ksv_part_count(model); p++) {
        const ksv_model *part = ksv_part_of(model, p);
        ksv_buffer_print(&parts, "{%zu, %zu, %zu, %zu, %zu},\n    ", terms, part->count, count, p,
                         part->outputs);
        for (size_t j = 0; j < part->count; j++, terms++) {
            double factor = put_point(out, part, j, inputs);
            narrowings[terms] = part->widths ? part->centres.narrowings[j] : 1;
            for (size_t k = 0; k < part->outputs; k++)
                weights[count++] = factor * ksv_model_weights(part, k)[j];
        }
    }
    ksv_buffer_print(out, "0};\n");
    put_array(out, "weights", weights, count);
    put_array(out, "narrowings", narrowings, ksv_part_of(model, 0)->widths ? all : 0);
    begin_array(out, "struct part", "parts");
    ksv_buffer_print(out, "%s};\n", parts.data);
    const ksv_link *link = &model->link;
    put_array(out, "target_warp", (double[]){link->anchor, link->softness, link->top, link->lift},
              4);
}

static void put_tables(exporter *self) {
    const ksv_estimator *estimator = self->estimator;
    const ksv_encoding *encoding = estimator->encoding;
    const ksv_model *model = &estimator->learner->model;
    ksv_buffer *out = &self->out;
    size_t width = ksv_encoding_width(encoding);
    put_names(self);
    put_entries(out, encoding);
    size_t markers = put_cells(out, encoding);
    put_geometry(out, estimator->geometry);
    put_terms(out, model, width);
    ksv_buffer_print(
        out, "static const double sigma = %s;\n",
        ksv_number_text(out->scope, isnan(model->kernel.sigma) ? 1 : model->kernel.sigma));
    const struct {
        const char *name;
        size_t value;
    } sizes[] = {{"ENTRIES", encoding->count},
                 {"WIDTH", width},
                 {"OUTPUTS", model->outputs},
                 {"CLASSES", encoding->classes},
                 {"MARKERS", markers},
                 {"PARTS", ksv_part_count(model)},
                 {"MODEL", estimator->learner->type->model},
                 {"KERNEL", model->kernel.kind},
                 {"HAS_WIDTHS", ksv_part_of(model, 0)->widths != NULL},
                 {"FILLS_GAPS", ksv_fills_gaps(encoding)},
                 {"HAS_GEOMETRY", estimator->geometry != NULL},
                 {"HAS_MAP", estimator->geometry && estimator->geometry->map}};
    for (size_t i = 0; i < KSV_COUNT_OF(sizes); i++)
        ksv_buffer_print(out, "#define %s %zu\n", sizes[i].name, sizes[i].value);
}

static void write_source(ksv_scope *scope, void *context) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    exporter *self = context;
    const char *name = self->name;
    if (!name || strspn(name, letters) == 0 ||
        name[strspn(name, ksv_format(scope, "%s0123456789_", letters))])
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the name must be a letter, and then letters, digits and underscores");
    if (!self->estimator->learner)
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the estimator has seen no rows, so there is no model to export");
    ksv_require_model(scope, self->estimator->learner, NULL);
    ksv_require_terms(scope, self->estimator->learner->type, "be exported");
    self->out = ksv_buffer_new(scope);
    for (const char *at = ksv_export_template; *at; at++)
        if (*at == '$')
            put_tables(self);
        else
            ksv_buffer_add(&self->out, *at == '@' ? name : at, *at == '@' ? strlen(name) : 1);
    *self->source = strdup(self->out.data);
    if (!*self->source)
        ksv_fail(scope, KSV_FAILED, "out of memory");
}

ksv_status ksv_export(const ksv_estimator *estimator, const char *name, char **source,
                      ksv_error *error) {
    *source = NULL;
    return ksv_call(NULL, write_source,
                    &(exporter){.estimator = estimator, .name = name, .source = source}, error);
}
