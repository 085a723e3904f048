#include "pipeline/pairs.h"

void ksv_scale_in_pairs(ksv_scope *scope, ksv_scaling *scaling, const ksv_settings *learner) {
    if (!ksv_learner_type_of(learner)->is_complex)
        return;
    const ksv_schema *schema = scaling->schema;
    for (const ksv_input *input = schema->inputs; input < schema->inputs + schema->count; input++)
        if (input->kind != KSV_NUMBER)
            ksv_fail(scope, KSV_BAD_INPUT,
                     "%s takes its inputs in pairs of plain numbers, and the column '%.80s' %s",
                     learner->component->name, schema->columns[input->column],
                     input->kind == KSV_GAP ? "has gaps; set missing=drop"
                                            : "is a category, a time or an angle");
    for (double *pair = scaling->scale; pair + 1 < scaling->scale + schema->count; pair += 2) {
        double square = (pair[0] * pair[0] + pair[1] * pair[1]) / 2;
        pair[0] = pair[1] = square > 0 ? sqrt(square) : 1;
    }
}
