/* Fills exported.c.in: each @ becomes the name, and the $ the schema's tables and the stages. */
#include "pipeline/answers.h"

extern const char ksv_export_template[];

/* Users' text goes only into literals, where anything but plain characters is escaped. */
static void put_text(ksv_buffer *out, const char *text) {
    ksv_buffer_print(out, text ? "\"" : "0");
    for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
        ksv_buffer_print(out, *c < ' ' || *c > '~' || strchr("\"\\?*", *c) ? "\\%03o" : "%c", *c);
    ksv_buffer_print(out, text ? "\", " : ", ");
}

static void put_names(ksv_buffer *out, const char *name, const char *list,
                      const char *const *names) {
    ksv_buffer_print(out, "const char *const %s_%s[] = {\n    ", name, list);
    for (; *names; names++) {
        put_text(out, *names);
        ksv_buffer_print(out, "\n    ");
    }
    ksv_buffer_print(out, "0};\n");
}

static void put_columns(ksv_buffer *out, const char *name, const ksv_schema *schema) {
    const char *const *inputs = ksv_raw_input_names(out->scope, schema);
    ksv_names outputs = ksv_names_new(out->scope), labels = ksv_names_new(out->scope);
    for (size_t k = 0; k < ksv_answer_width(schema); k++)
        ksv_names_add(&outputs, schema->columns[schema->targets[k].column]);
    for (size_t i = 0; i < schema->classes; i++)
        ksv_names_add(&labels, ksv_cell_text(out->scope, schema->labels[i]));
    ksv_buffer_print(out, "const int %s_input_count = %zu, %s_output_count = %zu;\n", name,
                     ksv_name_count(inputs), name, outputs.count);
    put_names(out, name, "input_names", inputs);
    put_names(out, name, "output_names", outputs.items);
    put_names(out, name, "labels", labels.items);
}

static bool are_own_codes(ksv_levels levels) {
    for (size_t i = 0; i < levels.count; i++)
        if (isnan(ksv_level_at(levels, i).number) ||
            (i > 0 && ksv_level_at(levels, i).number == ksv_level_at(levels, i - 1).number))
            return false;
    return true;
}

static void put_entries(ksv_buffer *out, const ksv_schema *schema) {
    ksv_buffer all = ksv_buffer_new(out->scope);
    ksv_buffer_print(out, "static const struct entry entries[] = {\n    ");
    for (size_t k = 0, source = 0, first = 0, listed = 0; k < schema->count; k++) {
        const ksv_input *input = &schema->inputs[k];
        source += k > 0 && ksv_begins_source(schema, k);
        first = ksv_begins_source(schema, k) ? k : first;
        ksv_levels levels = k == first ? ksv_levels_of(schema, input) : (ksv_levels){0};
        ksv_buffer_print(out, "{%zu, %d, %d, %zu, %zu, ", source, (int)input->kind,
                         input->is_logged, listed, levels.count);
        ksv_code_numbers(
            out, &(double){ksv_is_categorical(input) ? (double)(k - first) : input->period}, 1);
        ksv_buffer_print(out, "},\n    ");
        bool is_own_code = are_own_codes(levels);
        for (size_t i = 0; i < levels.count; i++, listed++) {
            ksv_buffer_print(&all, "{%zu, ", source);
            put_text(&all, ksv_cell_text(out->scope, ksv_level_at(levels, i)));
            ksv_code_numbers(
                &all, &(double){is_own_code ? ksv_level_at(levels, i).number : (double)i}, 1);
            ksv_buffer_print(&all, "},\n    ");
        }
    }
    ksv_buffer_print(out, "};\nstatic const struct level levels[] = {\n    %s{0, 0, 0}};\n",
                     all.data);
}

static void put_model(ksv_buffer *out, const char *name, const ksv_pipeline *pipeline) {
    const ksv_schema *schema = pipeline->schema;
    put_columns(out, name, schema);
    put_entries(out, schema);
    size_t markers = 0;
    ksv_buffer_print(out, "static const double markers[] = {");
    for (const ksv_cell *cell = schema->markers; cell < schema->markers + schema->marker_count;
         cell++) {
        ksv_code_numbers(out, &cell->number, !cell->text);
        markers += !cell->text;
    }
    ksv_buffer_print(out, "0};\n\n");
    const char *first = ksv_pipeline_export(
        pipeline, &(ksv_code){.file = out, .inputs = schema->count, .outputs = schema->outputs});
    ksv_buffer_print(
        out,
        "#define PIPELINE %s\n#define ENTRIES %zu\n#define VALUES %zu\n#define CLASSES "
        "%zu\n#define MARKERS %zu\n#define FILLS_GAPS %d\n",
        first, schema->count, schema->outputs, schema->classes, markers, ksv_fills_gaps(schema));
}

const char *ksv_exported_source(ksv_scope *scope, const ksv_pipeline *self, const char *name) {
    static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    if (!name || strspn(name, letters) == 0 ||
        name[strspn(name, ksv_format(scope, "%s0123456789_", letters))])
        ksv_fail(scope, KSV_BAD_INPUT,
                 "the name must be a letter, and then letters, digits and underscores");
    ksv_require_model(scope, ksv_learner_of(self), NULL);
    ksv_require_terms(scope, ksv_learner_of(self)->type, "be exported");
    ksv_buffer out = ksv_buffer_new(scope);
    for (const char *at = ksv_export_template; *at; at++)
        if (*at == '$')
            put_model(&out, name, self);
        else
            ksv_buffer_add(&out, *at == '@' ? name : at, *at == '@' ? strlen(name) : 1);
    return out.data;
}
