/* The schema: what it guesses, and how it encodes. */
#include "base/byte_archive.h"
#include "numeric/elementary.h"
#include "prepare/table_split.h"
#include "text_table.h"

#include <time.h>

static const char mixed[] = "id,size,colour,day,lap,none,y\n"
                            "1,2.5,red,2020-01-13,41:05,,1\n"
                            "2,,blue,2020-01-14,39:00,,2\n"
                            "3,4,red,2020-01-15,40:30,,\n"
                            "4,8,blue,2020-01-16,38:10,,4\n";

static const ksv_schema *schema_of(ksv_scope *scope, const char *text, const char *const *pairs) {
    const ksv_settings *keys = keys_of(scope, pairs);
    return ksv_schema_new(scope, keys, table_of(scope, text, keys), NULL);
}

static void each_guess_has_a_key_that_overrides_it(ksv_scope *scope) {
    const ksv_role guessed[] = {KSV_IDENTIFIER, KSV_NUMERIC, KSV_CATEGORICAL, KSV_DATED,
                                KSV_NUMERIC,    KSV_EMPTY,   KSV_TARGET},
                   given[] = {KSV_NUMERIC, KSV_TARGET, KSV_IGNORED, KSV_CATEGORICAL,
                              KSV_LOGGED,  KSV_EMPTY,  KSV_NUMERIC};
    assert_memory_equal(schema_of(scope, mixed, NULL)->roles, guessed, sizeof guessed);
    const char *const pairs[] = {"use",         "id",  "target", "size", "ignore", "colour",
                                 "categorical", "day", "log",    "lap",  NULL};
    assert_memory_equal(schema_of(scope, mixed, pairs)->roles, given, sizeof given);
}

static void assert_encodes(ksv_scope *scope, const ksv_schema *schema) {
    ksv_encoded rows = ksv_encode(scope, schema, table_of(scope, mixed, NULL), KSV_TO_LEARN);
    const double expected[][5] = {{2.5, 0, 0, 1, 2465}, {NAN, 1, 1, 0, 2340}, {8, 0, 1, 0, 2290}};
    assert_int_equal(rows.samples.inputs, 5);
    assert_int_equal(rows.left_out, 1);
    assert_memory_equal(rows.rows, ((size_t[]){0, 1, 3}), 3 * sizeof(size_t));
    assert_memory_equal(rows.samples.y, ((double[]){1, 2, 4}), 3 * sizeof(double));
    for (size_t i = 0; i < 15; i++)
        assert_true(rows.samples.x[i] == expected[i / 5][i % 5] ||
                    (i == 5 && isnan(rows.samples.x[i])));
}

static void a_schema_encodes_alike_after_a_save(ksv_scope *scope) {
    const ksv_schema *schema = schema_of(scope, mixed, (const char *[]){"ignore", "day", NULL});
    assert_encodes(scope, schema);
    ksv_archive archive = ksv_bytes_writer(scope, 0);
    ksv_schema_save(schema, &archive);
    ksv_buffer bytes = ksv_bytes_finish(&archive);
    archive = ksv_bytes_reader(scope, scope, bytes.data, bytes.length, 0, "the schema");
    assert_encodes(scope, ksv_schema_load(&archive));
}

static void no_lags_span_a_gap(ksv_scope *scope) {
    static const char text[] = "y\n1\n2\n3\n4\nNA\n6\n7\n8\n9\n";
    const ksv_schema *schema =
        schema_of(scope, text, (const char *[]){"embed", "2", "horizon", "2", NULL});
    ksv_samples rows = ksv_encode(scope, schema, table_of(scope, text, NULL), KSV_TO_LEARN).samples;
    assert_int_equal(rows.count, 3);
    assert_memory_equal(rows.x, ((double[]){1, 2, 3, 4, 6, 7}), 6 * sizeof(double));
    assert_memory_equal(rows.y, ((double[]){4, 6, 9}), 3 * sizeof(double));
}

static void times_agree_with_the_c_library(ksv_scope *scope) {
    static const struct {
        const char *format;
        ksv_date_order order;
    } forms[] = {{"%Y-%m-%d %H:%M:%S", KSV_ANY_ORDER},
                 {"%Y-%m-%dT%H:%M:%SZ", KSV_ANY_ORDER},
                 {"%d.%m.%Y %H:%M:%S", KSV_DMY},
                 {"%m/%d/%Y %I:%M:%S %p", KSV_MDY}};
    const double *draws = uniform_values(scope, 0, 2000, -2e9, 4e9);
    for (size_t i = 0; i < 2000; i++) {
        char text[64];
        struct tm date;
        assert_true(strftime(text, sizeof text, forms[i % 4].format,
                             gmtime_r(&(time_t){(time_t)draws[i]}, &date)));
        bool has_zone;
        assert_near(ksv_zoned_time_parse(text, forms[i % 4].order, &has_zone), trunc(draws[i]), 0);
        assert_int_equal(has_zone, i % 4 == 1);
    }
    assert_true(isinf(ksv_time_parse("01/02/2003", KSV_ANY_ORDER)));
    assert_true(isnan(ksv_time_parse("2003-13-01", KSV_ANY_ORDER)));
    const int years[] = {0, 1, 1600, 1900, 1969, 2000, 2023, 2024, 2100, 9999};
    for (size_t i = 0; i < KSV_COUNT_OF(years); i++)
        for (int month = 0; month <= 13; month++)
            for (int day = 0; day <= 32; day++) {
                struct tm date = {.tm_year = years[i] - 1900, .tm_mon = month - 1, .tm_mday = day};
                double expected = (double)timegm(&date),
                       read =
                           ksv_time_parse(ksv_format(scope, "%04d-%02d-%02d", years[i], month, day),
                                          KSV_ANY_ORDER);
                assert_true(date.tm_mon == month - 1 && date.tm_mday == day ? read == expected
                                                                            : isnan(read));
            }
}

static void folds_test_every_row_once(ksv_scope *scope) {
    enum { ROWS = 23, FOLDS = 4 };
    ksv_buffer text = ksv_buffer_new(scope);
    for (size_t i = 0; i < ROWS; i++)
        ksv_buffer_print(&text, "%zu.5,%zu\n", i, i);
    const ksv_settings *keys = keys_of(scope, (const char *[]){"folds", "4", NULL});
    const ksv_table *table = table_of(scope, text.data, keys);
    const ksv_schema *schema = ksv_schema_new(scope, keys, table, NULL);
    size_t tested[ROWS] = {0};
    for (size_t fold = 0; fold < FOLDS; fold++) {
        ksv_table_split split =
            ksv_split_table(scope, keys, schema, table, NULL, (ksv_seed){7, fold}, NULL);
        for (size_t i = 0; i < split.test.count; i++) {
            tested[(size_t)split.test.y[i]]++;
            assert_near(split.test.x[i], split.test.y[i] + 0.5, 0);
            for (size_t j = 0; j < split.train.count; j++)
                assert_true(split.train.y[j] != split.test.y[i]);
        }
    }
    for (size_t i = 0; i < ROWS; i++)
        assert_int_equal(tested[i], 1);
}

static void two_lanes_give_the_bits_of_one(ksv_scope *scope) {
    enum { COUNT = 30001, STEP = 3 };
    double *x = ksv_duplicate(scope, uniform_values(scope, 0, COUNT, -7, 7), COUNT, sizeof *x),
           *pairs = ksv_alloc(scope, COUNT, STEP * sizeof *x);
    for (size_t i = 0; i < COUNT; i++)
        pairs[i * STEP] = x[i] = i % 101 == 0 ? NAN : i % 7 == 0 ? 1e6 * x[i] : x[i];
    double *areas = ksv_duplicate(scope, x, COUNT, sizeof *x);
    ksv_sines_and_cosines(pairs, COUNT, STEP);
    ksv_asinh_each(areas, COUNT);
    for (size_t i = 0; i < COUNT; i++) {
        const double found[] = {pairs[i * STEP], pairs[i * STEP + 1], areas[i]},
                     expected[] = {ksv_sin(x[i]), ksv_cos(x[i]), ksv_asinh(x[i])};
        for (size_t k = 0; k < KSV_COUNT_OF(found); k++)
            assert_true(isnan(x[i]) ? isnan(found[k]) : found[k] == expected[k]);
    }
}

/* There are more levels than the hash table of ksv_distinct_levels takes. */
static void each_of_many_levels_is_found(ksv_scope *scope) {
    const size_t count = 3 * (size_t)KSV_MOST_LEVELS, stride = 7;
    ksv_cell *cells = ksv_alloc(scope, 2 * count, sizeof *cells);
    for (size_t i = 0; i < 2 * count; i++)
        cells[i] = (ksv_cell){(double)(i * stride % count), NULL};
    assert_int_equal(ksv_distinct_levels(scope, cells, 2 * count), count);
    ksv_levels levels = {cells, count, sizeof *cells};
    ksv_level_hints hints = ksv_level_hints_new(scope, count);
    for (size_t i = 0; i < 2 * count; i++)
        assert_int_equal(
            ksv_find_level(scope, levels, hints, (ksv_cell){(double)(i % count), NULL}), i % count);
    assert_int_equal(ksv_find_level(scope, levels, hints, (ksv_cell){0.5, NULL}), count);
}

int main(void) {
    const struct CMUnitTest tests[] = {SCOPED(each_guess_has_a_key_that_overrides_it),
                                       SCOPED(a_schema_encodes_alike_after_a_save),
                                       SCOPED(no_lags_span_a_gap),
                                       SCOPED(times_agree_with_the_c_library),
                                       SCOPED(folds_test_every_row_once),
                                       SCOPED(two_lanes_give_the_bits_of_one),
                                       SCOPED(each_of_many_levels_is_found)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
