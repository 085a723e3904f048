#include "cli/csv.h"
#include "cli/model_io.h"
#include "prepare/names.h"
#include "tables/builder.h"

enum { BLOCK_CELLS = 1 << 19 };

static bool lacks_functionals(ksv_scope *scope, const ksv_table *table,
                              const ksv_description *model) {
    return model->functional_column &&
           (table->names ? ksv_first_spelling(scope, table->names, table->columns,
                                              model->functional_column) == table->columns
                         : table->columns + model->outputs < model->columns);
}

typedef struct {
    const ksv_estimator *estimator;
    const ksv_description *model;
    bool wants_deviations, wants_interval, wants_probabilities, wants_gradients;
    double level;
    bool *is_numeric; /* each input */
    size_t outside;   /* rows so far */
} predictor;

static predictor predictor_of(ksv_scope *scope, const ksv_arguments *arguments) {
    const char *level = ksv_option_text(arguments, "interval");
    const ksv_param share = {
        .name = "--interval", .type = KSV_REAL, .above_min = true, .max = 1, .below_max = true};
    ksv_estimator *estimator = ksv_estimator_of_file(scope, arguments->operands[0]);
    ksv_use_threads(estimator, ksv_option_count(scope, arguments, "threads"));
    predictor self = {.wants_deviations = ksv_option_text(arguments, "std"),
                      .wants_interval = level,
                      .level = level ? ksv_value_parse(scope, &share, level).number : 0,
                      .wants_probabilities = ksv_option_text(arguments, "probabilities"),
                      .wants_gradients = ksv_option_text(arguments, "gradient"),
                      .estimator = estimator};
    self.model = ksv_describe(self.estimator);
    self.is_numeric = ksv_alloc(scope, self.model->inputs, sizeof(bool));
    for (size_t k = 0; k < self.model->inputs && self.wants_gradients; k++)
        self.is_numeric[k] = ksv_describe_input(self.estimator, k).type == KSV_NUMBER_INPUT;
    return self;
}

/* With several outputs, each one's further columns follow it, and begin with its name. */
static void print_header(ksv_csv *out, const predictor *self) {
    const ksv_description *model = self->model;
    ksv_scope *scope = out->scope;
    for (size_t k = 0; k < model->outputs; k++) {
        const char *prefix =
            model->outputs > 1 ? ksv_format(scope, "%s:", model->output_names[k]) : "";
        ksv_csv_text(out, model->outputs > 1 ? model->output_names[k] : "prediction");
        for (size_t end = 0; end < 2 && self->wants_interval; end++)
            ksv_csv_text(out, ksv_format(scope, "%s%s", prefix, end ? "high" : "low"));
        if (self->wants_deviations)
            ksv_csv_text(out, ksv_format(scope, "%sstd", prefix));
        for (size_t input = 0; input < model->inputs; input++)
            if (self->is_numeric[input])
                ksv_csv_text(out, ksv_format(scope, "%sd:%s", prefix, model->input_names[input]));
    }
    for (size_t i = 0; i < model->classes && self->wants_probabilities; i++)
        ksv_csv_cell(out, model->labels[i]);
    ksv_csv_end_line(out);
}

static void print_row(ksv_csv *out, const predictor *self, const ksv_answers *answers, size_t row) {
    const ksv_description *model = self->model;
    for (size_t at = row * model->outputs; at < (row + 1) * model->outputs; at++) {
        ksv_csv_prediction(out, model, answers->values[at]);
        if (answers->lows)
            ksv_csv_numbers(out, (double[]){answers->lows[at], answers->highs[at]}, 2);
        if (answers->deviations)
            ksv_csv_numbers(out, answers->deviations + at, 1);
        for (size_t input = 0; input < model->inputs && answers->gradients; input++)
            ksv_csv_numbers(out, answers->gradients + at * model->inputs + input,
                            self->is_numeric[input]);
    }
    if (answers->probabilities)
        ksv_csv_numbers(out, answers->probabilities + row * model->classes, model->classes);
    ksv_csv_end_line(out);
}

static double *room_if(ksv_scope *scope, bool is_wanted, size_t count) {
    return is_wanted ? ksv_alloc(scope, count, sizeof(double)) : NULL;
}

/* The first rows may be there only as the past of a series. */
static void answer(ksv_scope *scope, predictor *self, const ksv_table *rows, size_t earlier,
                   bool is_first) {
    const ksv_description *model = self->model;
    size_t size = rows->rows * model->outputs;
    ksv_answers answers = {.values = room_if(scope, true, size),
                           .deviations = room_if(scope, self->wants_deviations, size),
                           .level = self->level,
                           .lows = room_if(scope, self->wants_interval, size),
                           .highs = room_if(scope, self->wants_interval, size),
                           .probabilities =
                               room_if(scope, self->wants_probabilities, size * model->classes),
                           .gradients = room_if(scope, self->wants_gradients, size * model->inputs),
                           .is_outside = ksv_alloc(scope, rows->rows, 1)};
    ksv_error error;
    ksv_require_ok(scope, ksv_answer_table(self->estimator, rows, &answers, &error), &error);
    if (is_first && lacks_functionals(scope, rows, model))
        ksv_say("There is no column '%s', so every prediction is a value",
                model->functional_column);
    ksv_csv out = {.scope = scope};
    if (is_first)
        print_header(&out, self);
    for (size_t row = earlier; row < rows->rows; row++) {
        print_row(&out, self, &answers, row);
        self->outside += answers.is_outside[row];
    }
}

/* The last rows of a series that the next block needs: back to a past without gaps, since a gap's
 * forecast enters the later ones. */
static ksv_table past_of(ksv_scope *scope, const ksv_estimator *estimator, const ksv_table *rows) {
    const ksv_description *model = ksv_describe(estimator);
    size_t first = rows->rows, *gaps = ksv_alloc(scope, model->columns, sizeof *gaps);
    for (bool has_gap = model->earlier_rows > 0; has_gap && first > 0;) {
        size_t count = ksv_min(first, model->earlier_rows), before = gaps[model->target_column];
        ksv_table window = ksv_table_slice(rows, first -= count, count);
        ksv_error error;
        ksv_require_ok(scope, ksv_count_gaps(estimator, &window, gaps, &error), &error);
        has_gap = gaps[model->target_column] > before;
    }
    return ksv_table_slice(rows, first, rows->rows - first);
}

static void predict(ksv_scope *scope, const ksv_arguments *arguments) {
    predictor self = predictor_of(scope, arguments);
    const ksv_estimator *estimator = self.estimator;
    const ksv_description *model = self.model;
    size_t width = model->prepared_inputs + model->classes +
                   model->outputs * (self.wants_gradients ? model->inputs : 1);
    ksv_reading reading = ksv_reading_for(scope, arguments, estimator, true);
    ksv_reader *reader =
        ksv_reader_of_operand(scope, arguments->operands[1], &reading, KSV_IN_BLOCKS);
    ksv_table past = {0};
    size_t *gaps = ksv_alloc(scope, model->columns, sizeof *gaps);
    for (ksv_scope *previous = NULL; !ksv_reader_has_ended(reader);) {
        ksv_scope *brief = ksv_scope_child(scope);
        const ksv_table *rows =
            ksv_reader_next(reader, brief, ksv_max(BLOCK_CELLS, past.rows * width), width);
        ksv_table so_far = ksv_reader_summary(reader);
        if (ksv_reader_has_ended(reader))
            ksv_say_read(&so_far);
        ksv_error error;
        ksv_require_ok(scope, ksv_count_gaps(estimator, rows, gaps, &error), &error);
        if (past.rows > 0)
            rows = ksv_table_join(brief, &past, rows);
        if (rows->rows > past.rows)
            answer(brief, &self, rows, past.rows, so_far.rows == rows->rows - past.rows);
        past = past_of(brief, estimator, rows);
        ksv_scope_free(previous);
        previous = brief;
    }
    if (self.outside > 0)
        ksv_say("Rows outside the ranges that the model learnt: %zu of %zu", self.outside,
                ksv_reader_summary(reader).rows);
    ksv_say_gaps(scope, model, gaps);
}

const ksv_command ksv_predict_command = {
    .name = "predict",
    .operands = "MODEL TABLE",
    .summary = "Print a saved model's prediction for each row, as CSV",
    .least_operands = 2,
    .most_operands = 2,
    .options = KSV_OPTIONS(
        {.name = "interval",
         .value = "LEVEL",
         .help = "add low and high, which hold this share of new rows, such as 0.9"},
        {.name = "std", .help = "add the deviation of the prediction, without the noise"},
        {.name = "gradient", .help = "add d:NAME, the derivative by each numeric input"},
        {.name = "probabilities", .help = "add the probability of each class"}, KSV_READING_OPTION,
        KSV_THREADS_OPTION),
    .run = predict};
