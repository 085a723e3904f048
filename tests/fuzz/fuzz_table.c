/* Any bytes as a table: in blocks, row by row, and then whole and through the schema. Each gives
 * a result or a message, never a fault. */
#include "pipeline/scaling.h"
#include "problems/problem.h"
#include "tables/reader.h"

typedef struct {
    const unsigned char *bytes;
    size_t length, taken;
    ksv_reading_pace pace;
} input;

static bool fetch(void *source, ksv_buffer *text) {
    input *self = source;
    size_t count = ksv_min(self->length - self->taken, 1 + self->length % 50);
    ksv_buffer_add(text, self->bytes + self->taken, count);
    self->taken += count;
    return count > 0;
}

static void read_table(ksv_scope *scope, void *context) {
    input *self = context;
    static const char *const variants[][2] = {
        {"missing", "mean"}, {"categorical", "1"}, {"task", "classification"},
        {"embed", "2"},      {"functional", "1"},  {"log", "1"},
        {"missing", "auto"}, {"header", "true"},   {"header", "false"},
        {"skip", "1"},       {"decimal", "comma"}, {"delimiter", ":"},
        {"ignore", "a*"},    {"embed", "auto"},    {"lags", "1,3"}};
    const char *const *variant = variants[self->length % KSV_COUNT_OF(variants)];
    const ksv_problem_type *type = ksv_problem_type_named(scope, "table");
    ksv_problem problem = {
        .settings = ksv_settings_new(
            scope, &type->about, (const char *[]){"file", "fuzz", variant[0], variant[1], NULL})};
    ksv_reading reading = ksv_reading_of(scope, &problem.settings);
    const char *const names[] = {"a", "b", "y", NULL};
    ksv_description model = {
        .columns = 3,
        .column_names = names,
        .inputs = 2,
        .input_names = names,
        .outputs = 1,
        .output_names = names + 2,
        .text_inputs = self->length % 2,
        .target_column = 2,
        .categories = 1,
        .category_texts = (const char *[]){"x"},
        .column_kinds = (ksv_column_kind[]){self->length % 2 ? KSV_TEXT_COLUMN : KSV_UNUSED_COLUMN,
                                            KSV_NUMBER_COLUMN, KSV_NUMBER_COLUMN}};
    reading.model = self->pace != KSV_WHOLE && self->length % 3 ? &model : NULL;
    ksv_reader *reader = ksv_reader_of_text(scope, "fuzz", fetch, self, &reading, self->pace);
    while (self->pace != KSV_WHOLE && !ksv_reader_has_ended(reader))
        ksv_reader_next(reader, scope, 8, 0);
    if (self->pace != KSV_WHOLE)
        return;
    problem.table = ksv_reader_all(reader);
    if (problem.table->rows * problem.table->columns > 100000)
        return; /* legal, but slow */
    type->prepare(scope, &problem);
    ksv_data data = type->generate(scope, &problem, (ksv_seed){0}, NULL);
    ksv_scaling *scaling = ksv_scaling_new(scope, data.schema);
    ksv_find_outliers(scope, scope, scaling, &data.train, NULL);
    ksv_scaling_fit(scope, scaling, &data.train, NULL);
    ksv_scaling_apply(scope, scaling, &data.train);
}

int LLVMFuzzerTestOneInput(const unsigned char *bytes, size_t length) {
    for (ksv_reading_pace pace = KSV_WHOLE; pace <= KSV_LIVE_ROWS; pace++) {
        ksv_scope *scope = ksv_scope_new();
        (void)ksv_try(scope, read_table, &(input){.bytes = bytes, .length = length, .pace = pace},
                      &(ksv_error){""});
        ksv_scope_free(scope);
    }
    return 0;
}
