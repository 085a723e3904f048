/* Any bytes as a table, then through the encoding: a result or a message, never a fault. */
#include "problems/problem.h"
#include "tables/table.h"

static void read_table(ksv_scope *scope, void *context) {
    const ksv_buffer *input = context;
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_add(&text, input->data, input->length);
    static const char *const variants[][3] = {{"missing", "mean"},        {"categorical", "1"},
                                              {"task", "classification"}, {"embed", "2"},
                                              {"functional", "1"},        {"log", "1"}};
    const char *const *variant = variants[input->length % KSV_COUNT_OF(variants)];
    const ksv_problem_type *type = ksv_problem_type_named(scope, "table");
    ksv_problem problem = {
        .settings = ksv_settings_new(
            scope, &type->about, (const char *[]){"file", "fuzz", variant[0], variant[1], NULL}),
        .table = ksv_table_parse(scope, "fuzz", text)};
    if (problem.table->rows * problem.table->columns > 100000)
        return; /* legal, but slow */
    type->prepare(scope, &problem);
    ksv_data data = type->generate(scope, &problem, (ksv_seed){0});
    ksv_scaling_fit(scope, data.encoding, &data.train);
    ksv_scaling_apply(data.encoding, &data.train);
}

int LLVMFuzzerTestOneInput(const unsigned char *bytes, size_t length) {
    ksv_scope *scope = ksv_scope_new();
    (void)ksv_try(scope, read_table,
                  &(ksv_buffer){.scope = scope, .data = (char *)bytes, .length = length},
                  &(ksv_error){""});
    ksv_scope_free(scope);
    return 0;
}
