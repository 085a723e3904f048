/* The readers of delimited text, ARFF and LIBSVM. */
#include "tables/decimals.h"
#include "text_table.h"

#include <float.h>

static void assert_numbers(const ksv_table *table, size_t rows, size_t columns,
                           const double *expected) {
    assert_int_equal(table->rows, rows);
    assert_int_equal(table->columns, columns);
    assert_memory_equal(table->numbers, expected, rows * columns * sizeof *expected);
}

static void every_dialect_gives_the_same_cells(ksv_scope *scope) {
    static const char *const texts[] = {
        "a,b\n1.5,2\n-3,40.25\n",
        "a;b\r\n1,5;2\r\n-3;40,25\r\n",
        "a\tb\n1.5\t2\n-3\t40.25",
        "  a   b\n  1.5   2\n -3  4.025e1\n",
        "\"a\",\"b\"\n\"r1\",1.5,2\n\"r2\",-3,40.25\n",
        ",a,b\n0,1.5,2\n1,-3,40.25\n",
        "Some title\n\na,b\n# a remark\n1.5,2\n-3,40.25\n\n",
        "@relation r\n@attribute a real\n@attribute b real\n@data\n1.5,2 % a remark\n-3,40.25\n"};
    for (size_t i = 0; i < KSV_COUNT_OF(texts); i++) {
        const ksv_table *table = table_of(scope, texts[i], NULL);
        assert_numbers(table, 2, 2, (double[]){1.5, 2, -3, 40.25});
        assert_string_equal(table->names[0], "a");
        assert_string_equal(table->names[1], "b");
    }
}

static void libsvm_has_zeros_and_its_target_last(ksv_scope *scope) {
    assert_numbers(table_of(scope, "1 1:0.5 3:2\n-1 2:7\n", NULL), 2, 4,
                   (double[]){0.5, 0, 2, 1, 0, 7, 0, -1});
}

static void quoted_cells_keep_their_text(ksv_scope *scope) {
    const ksv_table *table =
        table_of(scope, "k,y\n\"a, \"\"b\"\"\",1\n\"two\nlines\",2\nc,NaN\n", NULL);
    assert_string_equal(ksv_cell_at(table, 0, 0).text, "a, \"b\"");
    assert_string_equal(ksv_cell_at(table, 1, 0).text, "two\nlines");
    assert_int_equal(ksv_line_of(table, 2), 5);
    assert_true(ksv_cell_is_missing(ksv_cell_at(table, 2, 1)));
}

/* Numbers that are printed in full are read back exactly, however the bytes and the rows are cut.
 */
static void blocks_change_no_cell(ksv_scope *scope) {
    enum { ROWS = 300, COLUMNS = 3 };
    for (size_t seed = 0; seed < 6; seed++) {
        double *values = uniform_values(scope, seed, (size_t)ROWS * COLUMNS, -1e3, 1e3);
        ksv_buffer text = ksv_buffer_new(scope);
        ksv_buffer_print(&text, "a,b,y\n");
        for (size_t i = 0; i < (size_t)ROWS * COLUMNS; i++)
            ksv_buffer_print(&text, "%.17g%s", values[i], (i + 1) % COLUMNS ? "," : "\n");
        ksv_reader *reader = reader_of(scope, text.data, keys_of(scope, NULL),
                                       seed % 2 ? KSV_LIVE_ROWS : KSV_IN_BLOCKS, 1 + 97 * seed);
        size_t rows = 0;
        while (!ksv_reader_has_ended(reader)) {
            const ksv_table *block = ksv_reader_next(reader, scope, 10 * seed, 0);
            if (block->rows > 0)
                assert_numbers(block, block->rows, COLUMNS, values + rows * COLUMNS);
            rows += block->rows;
        }
        assert_int_equal(rows, ROWS);
    }
}

static void read_text(ksv_scope *scope, void *text) {
    table_of(scope, text, NULL);
}

static void faults_are_named(ksv_scope *scope) {
    static const char *const cases[][2] = {{"a,b\n1,2\n3,4\n5\n6,7\n", "line 4 is ragged"},
                                           {"a,b\n1,2\n\"3,4\n", "a quote opens cell 1"},
                                           {"a,a\n1,2\n", "two columns named 'a'"},
                                           {"", "no rows"}};
    for (size_t i = 0; i < KSV_COUNT_OF(cases); i++) {
        ksv_error error;
        assert_int_equal(ksv_try(scope, read_text, (void *)cases[i][0], &error), KSV_BAD_INPUT);
        assert_non_null(strstr(error.message, cases[i][1]));
    }
}

static double any_double(uint64_t *state) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    uint64_t bits = *state ^ *state >> 32;
    double number;
    memcpy(&number, &bits, sizeof number);
    return !isfinite(number) ? -0.0
           : bits % 3        ? ldexp(frexp(number, &(int){0}), (int)(bits % 90) - 30)
                             : number;
}

static void numbers_are_printed_as_printf_does(ksv_scope *scope) {
    const double edges[] = {0,    -0.0,   1,        1e-4,     1e-5,     1e16,
                            1e17, 5e-324, -DBL_MAX, INFINITY, -INFINITY};
    uint64_t state = 1;
    for (size_t i = 0; i < 5000; i++) {
        double number = i < KSV_COUNT_OF(edges) ? edges[i] : any_double(&state);
        char text[KSV_DECIMAL_BYTES];
        *ksv_decimal_write(text, number) = '\0';
        assert_string_equal(text, ksv_format(scope, "%.17g", number));
    }
}

/* The library's parser, on strtod, says which spellings are numbers and what they are. */
static void cells_are_read_as_the_library_reads_them(ksv_scope *scope) {
    const char *odd[] = {"+1",
                         "-0",
                         "--1",
                         "-+1",
                         "1.",
                         ".5",
                         "-.5",
                         ".",
                         "-",
                         "1e",
                         "1e+",
                         "1E5",
                         "e5",
                         "0x10",
                         "inf",
                         "-inf",
                         "infinity",
                         "1e999",
                         "1e-999",
                         "-1e-999",
                         "4.9e-324",
                         "1.2.3",
                         "1 2",

                         "1d3",
                         "1_0",
                         "\u22123",
                         "1e\u22123",
                         "9007199254740993",
                         "9007199254740993.000000000000000000001",
                         "1e00000000000000000000001",
                         ksv_format(scope, "%0399d", 1),
                         ksv_format(scope, "%0400d", 1)};
    enum { ROWS = 2000, FIRST_ODD = 100 };
    const char *spelt[ROWS];
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "a,b\n");
    uint64_t state = 2;
    for (size_t i = 0; i < ROWS; i++) {
        bool is_odd = i >= FIRST_ODD && i < FIRST_ODD + KSV_COUNT_OF(odd);
        spelt[i] = is_odd ? odd[i - FIRST_ODD]
                          : ksv_format(scope, "%.*g", (int)(1 + i % 25), any_double(&state));
        ksv_buffer_print(&text, "%s,%s\n", spelt[i], spelt[i]);
    }
    const ksv_table *table = table_of(scope, text.data, NULL);
    assert_int_equal(table->rows, ROWS);
    for (size_t i = 0; i < 2 * (size_t)ROWS; i++) {
        const char *cell = spelt[i / 2];
        double expected;
        if (ksv_parse_number(cell, '.', &expected))
            assert_memory_equal(&table->numbers[i], &expected, sizeof expected);
        else
            assert_string_equal(ksv_cell_at(table, i / 2, i % 2).text, cell);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(every_dialect_gives_the_same_cells),
                                       SCOPED(libsvm_has_zeros_and_its_target_last),
                                       SCOPED(quoted_cells_keep_their_text),
                                       SCOPED(blocks_change_no_cell),
                                       SCOPED(numbers_are_printed_as_printf_does),
                                       SCOPED(cells_are_read_as_the_library_reads_them),
                                       SCOPED(faults_are_named)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
