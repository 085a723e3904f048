/* Rows of a file: encoded, shuffled and split. The estimator scales them. */
#include "prepare/keys.h"
#include "prepare/notes.h"
#include "prepare/table_split.h"
#include "problems/problem.h"

/* Reading dates and texts can take far longer than learning them, and no trial changes how they are
 * read. So each table that has any keeps its encoded rows for the problem that used it last. */
typedef struct encoding {
    struct encoding *next;
    const ksv_table *table;
    ksv_scope *owner, *scope; /* the table's; that of what follows */
    const ksv_problem *problem;
    const ksv_schema *schema;
    bool is_sharded;
    ksv_encoded_tables tables;
} encoding;

static encoding *encodings;

static encoding **place_of(const ksv_table *table) {
    encoding **place = &encodings;
    while (*place && (*place)->table != table)
        place = &(*place)->next;
    return place;
}

static void forget(void *context) {
    const encoding *self = context;
    *place_of(self->table) = self->next;
}

static void encode(encoding *self, const ksv_problem *problem, bool is_sharded) {
    ksv_scope_free(self->scope);
    self->scope = NULL;
    self->problem = NULL;
    ksv_scope *scope = self->scope = ksv_scope_child(self->owner);
    self->schema = ksv_schema_new(scope, &problem->settings, problem->table, NULL);
    self->tables = ksv_encode_tables(scope, &problem->settings, self->schema, problem->table,
                                     problem->test_table, is_sharded);
    self->is_sharded = is_sharded;
    self->problem = problem;
}

static void prepare(ksv_scope *scope, ksv_problem *problem) {
    encoding **place = place_of(problem->table);
    if (!*place && problem->table->texts) {
        *place = ksv_resource(scope, sizeof **place, forget);
        **place = (encoding){.table = problem->table, .owner = scope};
    }

    ksv_settings *settings = &problem->settings;
    ksv_table_resolve(scope, settings, problem->test_table ? "1.0" : "0.75");
    ksv_find_lags(scope, settings, problem->table, NULL);
    ksv_scope *brief = ksv_scope_child(scope);
    const ksv_schema *schema = ksv_schema_new(brief, settings, problem->table, NULL);
    ksv_row_count rows =
        ksv_count_rows(brief, settings, schema, problem->table, problem->test_table);
    problem->shape = rows.shape;
    problem->shape.is_series = ksv_is_series(schema);
    problem->table_rows = rows.usable;
    ksv_names targets = ksv_names_new(scope);
    for (size_t k = 0; k < ksv_answer_width(schema); k++)
        ksv_names_add(&targets, ksv_copy(scope, schema->columns[schema->targets[k].column]));
    problem->targets = targets.items;
    ksv_names notes = ksv_schema_notes(scope, schema);
    ksv_note_rows_left_out(&notes, schema, rows.left_out);
    problem->notes = notes.items;
    if (schema->has_declared_inputs || ksv_has_codes(schema) ||
        *ksv_columns_in_role(brief, schema, KSV_IDENTIFIER))
        problem->roles = ksv_role_letters(scope, schema);
    /* Where no cell is missing, every way gives the same rows, and so the runs have one key. */
    bool has_gaps = rows.has_gaps || *ksv_columns_in_role(brief, schema, KSV_EMPTY);
    ksv_setting_fill(scope, settings, "missing",
                     !has_gaps                ? "error"
                     : ksv_fills_gaps(schema) ? "fill"
                                              : "drop");
    ksv_setting_fill(scope, settings, "task",
                     schema->is_classification ? "classification" : "regression");
    ksv_scope_free(brief);
}

static ksv_data generate(ksv_scope *scope, const ksv_problem *problem, ksv_seed seed,
                         ksv_team *team) {
    encoding *kept = *place_of(problem->table);
    bool is_sharded = team && team->size > 1;
    if (kept && (kept->problem != problem || kept->is_sharded != is_sharded))
        encode(kept, problem, is_sharded);
    /* A fit may add markers to its schema. */
    ksv_schema *schema = kept ? ksv_duplicate(scope, kept->schema, 1, sizeof *schema)
                              : ksv_schema_new(scope, &problem->settings, problem->table, NULL);
    ksv_table_split split =
        kept ? ksv_split_encoded(scope, &problem->settings, schema, kept->tables, seed, team)
             : ksv_split_table(scope, &problem->settings, schema, problem->table,
                               problem->test_table, seed, team);
    return (ksv_data){.train = split.train,
                      .test = split.test,
                      .schema = schema,
                      .rows = split.rows,
                      .structure = split.structure};
}

const ksv_problem_type ksv_table_problem = {
    .about = KSV_TABLE_COMPONENT, .prepare = prepare, .generate = generate};
