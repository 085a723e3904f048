#include "cli/csv.h"
#include "cli/model_io.h"

/* A number keeps its spelling if that reads alike in a file with decimal points. */
static ksv_cell with_decimal_point(ksv_cell cell, bool had_commas) {
    return cell.text && strpbrk(cell.text, had_commas ? ".," : ",") ? ksv_without_spelling(cell)
                                                                    : cell;
}

static void suggest(ksv_scope *scope, const ksv_arguments *arguments) {
    size_t count = ksv_max(1, ksv_option_count(scope, arguments, "count"));
    const char *name = ksv_option_text(arguments, "goal");
    ksv_goal goal =
        name ? KSV_MINIMUM + (ksv_goal)ksv_name_require(
                                 scope, (const char *[]){"minimum", "maximum", NULL}, name, "goal")
             : KSV_EXPLORE;
    const ksv_estimator *estimator = ksv_estimator_of_file(scope, arguments->operands[0]);
    ksv_reading reading = ksv_reading_for(scope, arguments, estimator, true);
    reading.keeps_spellings = true; /* such as those of identifiers */
    ksv_reader *reader = ksv_reader_of_operand(scope, arguments->operands[1], &reading, KSV_WHOLE);
    const ksv_table *table = ksv_reader_all(reader);
    ksv_say_read(table);
    size_t *picks = ksv_alloc(scope, ksv_min(count, table->rows), sizeof *picks);
    ksv_error error;
    ksv_require_ok(scope, ksv_suggest_table_for(estimator, goal, table, count, picks, &error),
                   &error);
    size_t *gaps = ksv_alloc(scope, ksv_describe(estimator)->columns, sizeof *gaps);
    ksv_require_ok(scope, ksv_count_gaps(estimator, table, gaps, &error), &error);
    ksv_say_gaps(scope, ksv_describe(estimator), gaps);
    ksv_csv out = {.scope = scope};
    for (size_t column = 0; column < table->columns && table->names; column++)
        ksv_csv_text(&out, table->names[column]);
    if (table->names)
        ksv_csv_end_line(&out);
    for (size_t i = 0; i < count; i++) {
        for (size_t column = 0; column < table->columns; column++)
            ksv_csv_cell(&out, with_decimal_point(ksv_spelt_cell_at(table, picks[i], column),
                                                  ksv_reader_has_decimal_commas(reader)));
        ksv_csv_end_line(&out);
    }
}

const ksv_command ksv_suggest_command = {
    .name = "suggest",
    .operands = "MODEL CANDIDATES",
    .summary = "Print the candidate rows that are best to simulate next, the best first",
    .least_operands = 2,
    .most_operands = 2,
    .options = KSV_OPTIONS(
        {.name = "count", .letter = 'n', .value = "K", .help = "how many (default: 1)"},
        {.name = "goal",
         .value = "GOAL",
         .help =
             "minimum or maximum, to seek that value (default: to improve the model everywhere)"},
        KSV_READING_OPTION),
    .run = suggest};
