#include "cli/csv.h"
#include "cli/model_io.h"
#include "numeric/threads.h"
#include "prepare/names.h"
#include "tables/builder.h"

#include <malloc.h>

enum { BLOCK_CELLS = 1 << 19 };

static bool lacks_functionals(ksv_scope *scope, const ksv_table *table,
                              const ksv_description *model) {
    return model->functional_column &&
           (table->names ? ksv_first_spelling(scope, table->names, table->columns,
                                              model->functional_column) == table->columns
                         : table->columns + model->outputs < model->columns);
}

typedef struct {
    ksv_scope *scope;
    const ksv_table *rows; /* NULL after the last block */
    size_t earlier;        /* rows that are there only as the past of a series */
    bool is_first;
    ksv_answers answers;
} block;

typedef struct {
    const ksv_estimator *estimator;
    const ksv_description *model;
    bool wants_deviations, wants_probabilities, wants_gradients;
    double level;     /* of the intervals; 0 if there are none */
    bool *is_numeric; /* each input */
    size_t outside;   /* rows so far */
    size_t *gaps;     /* so far, in each column */
    ksv_reader *reader;
    ksv_table past;
    block in_hand, next;
    ksv_status status; /* of reading the next */
    ksv_error error;
} prediction;

static prediction prediction_of(ksv_scope *scope, const ksv_arguments *arguments) {
    double level = ksv_interval_level(scope, arguments);
    ksv_estimator *estimator = ksv_estimator_of_file(scope, arguments->operands[0]);
    size_t threads = ksv_option_count(scope, arguments, "threads");
    ksv_use_threads(estimator, threads);
    ksv_allow_threads(scope, threads);
    prediction self = {.wants_deviations = ksv_option_text(arguments, "std"),
                       .level = level,
                       .wants_probabilities = ksv_option_text(arguments, "probabilities"),
                       .wants_gradients = ksv_option_text(arguments, "gradient"),
                       .estimator = estimator};
    self.model = ksv_describe(self.estimator);
    self.is_numeric = ksv_alloc(scope, self.model->inputs, sizeof(bool));
    for (size_t k = 0; k < self.model->inputs && self.wants_gradients; k++)
        self.is_numeric[k] = ksv_describe_input(self.estimator, k).type == KSV_NUMBER_INPUT;
    self.gaps = ksv_alloc(scope, self.model->columns, sizeof(size_t));
    return self;
}

/* With several outputs, each one's further columns follow it, and begin with its name. */
static void print_header(ksv_csv *out, const prediction *self) {
    const ksv_description *model = self->model;
    ksv_scope *scope = out->scope;
    for (size_t k = 0; k < model->outputs; k++) {
        const char *prefix =
            model->outputs > 1 ? ksv_format(scope, "%s:", model->output_names[k]) : "";
        ksv_csv_text(out, model->outputs > 1 ? model->output_names[k] : "prediction");
        for (size_t end = 0; end < 2 && self->level > 0; end++)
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

static void print_row(ksv_csv *out, const prediction *self, const ksv_answers *answers,
                      size_t row) {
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

static ksv_answers room_for_answers(ksv_scope *scope, const prediction *self, size_t rows) {
    const ksv_description *model = self->model;
    size_t size = rows * model->outputs;
    return (ksv_answers){.values = room_if(scope, true, size),
                         .deviations = room_if(scope, self->wants_deviations, size),
                         .level = self->level,
                         .lows = room_if(scope, self->level > 0, size),
                         .highs = room_if(scope, self->level > 0, size),
                         .probabilities =
                             room_if(scope, self->wants_probabilities, size * model->classes),
                         .gradients = room_if(scope, self->wants_gradients, size * model->inputs),
                         .is_outside = ksv_alloc(scope, rows, 1)};
}

static void answer(ksv_scope *scope, void *context, size_t first, size_t end) {
    (void)first, (void)end;
    prediction *self = context;
    const block *asked = &self->in_hand;
    ksv_error error;
    if (asked->rows->rows > asked->earlier)
        ksv_require_ok(
            scope, ksv_answer_table(self->estimator, asked->rows, &asked->answers, &error), &error);
}

static void print_block(prediction *self, const block *done) {
    ksv_csv out = {.scope = done->scope};
    bool has_header = done->is_first && done->rows->rows > done->earlier;
    if (has_header && lacks_functionals(done->scope, done->rows, self->model))
        ksv_say("There is no column '%s', so every prediction is a value",
                self->model->functional_column);
    if (has_header)
        print_header(&out, self);
    for (size_t row = done->earlier; row < done->rows->rows; row++) {
        print_row(&out, self, &done->answers, row);
        self->outside += done->answers.is_outside[row];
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

static void read_next(ksv_scope *parent, void *context) {
    prediction *self = context;
    const ksv_description *model = self->model;
    ksv_scope *scope = ksv_scope_child(parent);
    size_t earlier = self->past.rows,
           width = model->prepared_inputs + model->classes +
                   model->outputs * (self->wants_gradients ? model->inputs : 1);
    const ksv_table *rows =
        ksv_reader_next(self->reader, scope, ksv_max(BLOCK_CELLS, earlier * width), width);
    ksv_table so_far = ksv_reader_summary(self->reader);
    if (ksv_reader_has_ended(self->reader))
        ksv_say_read(&so_far);
    ksv_error error;
    ksv_require_ok(scope, ksv_count_gaps(self->estimator, rows, self->gaps, &error), &error);
    if (earlier > 0)
        rows = ksv_table_join(scope, &self->past, rows);
    self->past = past_of(scope, self->estimator, rows);
    self->next = (block){.scope = scope,
                         .rows = rows,
                         .earlier = earlier,
                         .is_first = so_far.rows == rows->rows - earlier,
                         .answers = room_for_answers(scope, self, rows->rows)};
}

/* A bad row ends the command only once the block before has been printed. */
static void read_ahead(ksv_scope *scope, void *context) {
    prediction *self = context;
    self->status = ksv_try(scope, read_next, self, &self->error);
}

/* Each block takes the memory of the one before, and no fresh pages from the system. */
static void keep_freed_blocks(void) {
    const int block_bytes = BLOCK_CELLS * sizeof(double);
    mallopt(M_MMAP_THRESHOLD, block_bytes + block_bytes / 4);
    mallopt(M_TRIM_THRESHOLD, 8 * block_bytes);
}

static void predict(ksv_scope *scope, const ksv_arguments *arguments) {
    prediction self = prediction_of(scope, arguments);
    keep_freed_blocks();
    ksv_reading reading = ksv_reading_for(scope, arguments, self.estimator, true);
    self.reader = ksv_reader_of_operand(scope, arguments->operands[1], &reading, KSV_IN_BLOCKS);
    for (read_next(scope, &self); self.next.rows; ksv_scope_free(self.in_hand.scope)) {
        self.in_hand = self.next;
        self.next.rows = NULL;
        if (ksv_reader_has_ended(self.reader))
            answer(scope, &self, 0, 1);
        else
            ksv_do_both(scope, read_ahead, answer, &self);
        print_block(&self, &self.in_hand);
        ksv_require_ok(scope, self.status, &self.error);
    }
    if (self.outside > 0)
        ksv_say("Rows outside the ranges that the model learnt: %zu of %zu", self.outside,
                ksv_reader_summary(self.reader).rows);
    ksv_say_gaps(scope, self.model, self.gaps);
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
