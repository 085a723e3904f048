#include "recipe.h"

#include "io/study_file.h"

#include <stdio.h>

void ksv_recipe_default(ksv_scope *scope, ksv_node *given, const char *key, const char *text) {
    if (!ksv_node_find(given, key))
        ksv_node_put(scope, given, key, (ksv_node){.kind = KSV_SCALAR, .place = key, .text = text});
}

static const char *text_of(ksv_scope *scope, const ksv_node *node) {
    if (!node->text)
        ksv_fail(scope, KSV_BAD_INPUT, "%s needs one value", node->place);
    return node->text;
}

static const char *const *labels_of(ksv_scope *scope, const ksv_node *node) {
    if (node->kind != KSV_SEQUENCE || node->count != 2)
        ksv_fail(scope, KSV_BAD_INPUT, "labels must be a list of two, such as [0,1]");
    const char **labels = ksv_alloc(scope, 3, sizeof *labels);
    for (size_t i = 0; i < 2; i++)
        labels[i] = text_of(scope, &node->items[i]);
    return labels;
}

ksv_recipe ksv_recipe_read(ksv_scope *scope, const char *table, ksv_node all) {
    const ksv_node empty = {KSV_MAPPING, "--set"};
    ksv_node mappings[2] = {empty, empty};
    const ksv_component *parts[2] = {
        &ksv_learner_type_named(scope, text_of(scope, ksv_node_find(&all, "learner")))->about,
        &ksv_problem_type_named(scope, "table")->about};
    const char *keys[64] = {"learner", "seed", table ? NULL : "labels"};
    for (size_t i = 0; i < 2; i++)
        for (const ksv_param *const *param = parts[i]->params; *param; param++)
            if ((*param)->type != KSV_FILE)
                keys[ksv_name_index(keys, (*param)->name)] = (*param)->name;

    ksv_recipe recipe = {0};
    ksv_node_put(scope, &mappings[1], "file", (ksv_node){KSV_SCALAR, "", table ? table : "-"});
    for (const ksv_node *node = all.items; node < all.items + all.count; node++) {
        ksv_name_require(scope, keys, node->key, ksv_format(scope, "key for %s", parts[0]->name));
        if (ksv_equal(node->key, "seed"))
            recipe.seed.study = ksv_seed_parse(scope, text_of(scope, node));
        else if (ksv_equal(node->key, "labels"))
            recipe.labels = labels_of(scope, node);
        else if (!ksv_equal(node->key, "learner"))
            ksv_node_put(scope, &mappings[!parts[0]->params[ksv_param_index(parts[0], node->key)]],
                         node->key, *node);
    }
    recipe.learner = ksv_settings_read(scope, parts[0], &mappings[0]);
    recipe.table = ksv_settings_read(scope, parts[1], &mappings[1]);
    return recipe;
}

/* A spreadsheet would run a label that begins like a formula. */
static void print_label(const char *label) {
    bool needs_quotes = strpbrk(label, "\",\r\n") != NULL;
    printf("%s%s", needs_quotes ? "\"" : "", strchr("=+-@\t\r", label[0]) && label[1] ? "'" : "");
    for (; *label; label++)
        printf(*label == '"' ? "\"\"" : "%c", *label);
    printf("%s\n", needs_quotes ? "\"" : "");
}

void ksv_print_prediction(ksv_scope *scope, const ksv_encoding *encoding, double value) {
    ksv_cell cell = encoding->is_classification && !isnan(value) ? encoding->labels[value > 0]
                                                                 : (ksv_cell){value};
    if (cell.text) {
        print_label(cell.text);
    } else if (isnan(cell.number)) {
        puts("NaN");
    } else if (encoding->is_classification) {
        char *text = ksv_number_text(scope, cell.number);
        puts(text);
        ksv_release(text);
    } else {
        printf("%.17g\n", cell.number);
    }
}
