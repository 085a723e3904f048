#include "io/encoding_file.h"

#include <stdlib.h>

/* The entries are the inputs, then the target. The cells are the two labels and the marker. */
enum { COLUMN, OFFSET, IS_LOGGED, MEAN, SHIFT, SCALE, FIELDS, CELLS = 3 };
static const char *const field_names[FIELDS] = {"source_column", "offset", "is_logged",
                                                "mean",          "shift",  "scale"};

enum { HAS_HEADER, IS_CLASSIFICATION, FUNCTIONAL_COLUMN, IS_ISOTROPIC, MISSING, OPTIONS };
static const char *const option_names[OPTIONS] = {"has_header", "is_classification",
                                                  "functional_column", "is_isotropic", "missing"};

/* Any bytes as ASCII, and back: %XX stands for a byte above 127, or for the sign itself. */
static const char *escaped(ksv_scope *scope, const char *text) {
    ksv_buffer out = ksv_buffer_new(scope);
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        ksv_buffer_print(&out, *c > 127 || *c == '%' ? "%%%02X" : "%c", *c);
    return out.data;
}

static const char *unescaped(ksv_scope *scope, const char *text) {
    char *start = ksv_format(scope, "%s", text), *out = start;
    while (*text) {
        bool is_code = text[0] == '%' && text[1] && text[2];
        *out++ = (char)(is_code ? strtol((char[]){text[1], text[2], 0}, NULL, 16) : *text);
        text += is_code ? 3 : 1;
    }
    *out = '\0';
    return start;
}

static void write_cells(const ksv_h5 *group, const char *name, hid_t axis, const ksv_cell *cells,
                        size_t count) {
    double *numbers = ksv_alloc(group->scope, count, sizeof *numbers);
    const char **texts = ksv_alloc(group->scope, count, sizeof *texts);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = cells[i].number;
        texts[i] = cells[i].text ? escaped(group->scope, cells[i].text) : "";
    }
    ksv_h5_write(group,
                 &(ksv_h5_array){
                     ksv_format(group->scope, "%s_number", name), NULL, H5T_NATIVE_DOUBLE, {axis}},
                 numbers);
    ksv_h5_write_texts(group, ksv_format(group->scope, "%s_text", name), axis, texts);
}

static ksv_cell *read_cells(const ksv_h5 *group, const char *name, size_t count) {
    const double *numbers =
        ksv_h5_read(group, ksv_format(group->scope, "%s_number", name), H5T_NATIVE_DOUBLE, &count);
    const char **texts =
        ksv_h5_read_texts(group, ksv_format(group->scope, "%s_text", name), &count);
    ksv_cell *cells = ksv_alloc(group->keep, count, sizeof *cells);
    for (size_t i = 0; i < count; i++)
        cells[i] = (ksv_cell){numbers[i], *texts[i] ? unescaped(group->keep, texts[i]) : NULL};
    return cells;
}

void ksv_encoding_write(const ksv_h5 *file, const ksv_encoding *encoding) {
    ksv_h5 group = ksv_h5_group(file, "encoding");
    const int64_t options[OPTIONS] = {encoding->has_header, encoding->is_classification,
                                      (int64_t)encoding->functional_column, encoding->is_isotropic,
                                      encoding->missing};
    for (size_t i = 0; i < OPTIONS; i++)
        ksv_h5_set_numbers(file, group.id, option_names[i], H5T_NATIVE_INT64, &options[i], 1);
    size_t columns = ksv_name_count(encoding->columns), entries = encoding->count + 1;
    const char **names = ksv_alloc(file->scope, columns, sizeof *names);
    for (size_t i = 0; i < columns; i++)
        names[i] = escaped(file->scope, encoding->columns[i]);
    ksv_h5_write_texts(&group, "column_names", ksv_h5_axis(&group, "column", NULL, columns), names);

    double *table = ksv_alloc(file->scope, FIELDS * entries, sizeof *table);
    ksv_cell *levels = ksv_alloc(file->scope, entries, sizeof *levels);
    for (size_t i = 0; i < entries; i++) {
        const ksv_input *input = i < encoding->count ? &encoding->inputs[i] : &encoding->target;
        const double fields[FIELDS] = {(double)input->column, (double)input->offset,
                                       input->is_logged,      input->mean,
                                       input->shift,          input->scale};
        for (size_t field = 0; field < FIELDS; field++)
            table[field * entries + i] = fields[field];
        levels[i] = input->level;
    }
    hid_t entry = ksv_h5_axis(&group, "entry", NULL, entries);
    for (size_t field = 0; field < FIELDS; field++)
        ksv_h5_write(&group, &(ksv_h5_array){field_names[field], NULL, H5T_NATIVE_DOUBLE, {entry}},
                     table + field * entries);
    write_cells(&group, "level", entry, levels, entries);
    write_cells(&group, "special", ksv_h5_axis(&group, "special", NULL, CELLS),
                (ksv_cell[]){encoding->labels[0], encoding->labels[1], encoding->marker}, CELLS);
}

static size_t bounded(const ksv_h5 *group, const char *name, double number, double most) {
    if (!(number >= 0 && number <= most))
        ksv_h5_damaged(group, name);
    return (size_t)number;
}

ksv_encoding *ksv_encoding_read(const ksv_h5 *file) {
    ksv_h5 group = ksv_h5_group(file, "encoding");
    size_t columns = 0, entries = 0, options[OPTIONS];
    const char **names = ksv_h5_read_texts(&group, "column_names", &columns);
    for (size_t i = 0; i < columns; i++)
        names[i] = unescaped(file->keep, names[i]);
    for (size_t i = 0; i < OPTIONS; i++)
        options[i] = bounded(&group, option_names[i], ksv_h5_number(&group, option_names[i]),
                             i == FUNCTIONAL_COLUMN ? (double)columns : 2);
    const double *fields[FIELDS];
    for (size_t field = 0; field < FIELDS; field++)
        fields[field] = ksv_h5_read(&group, field_names[field], H5T_NATIVE_DOUBLE, &entries);
    const ksv_cell *levels = read_cells(&group, "level", entries),
                   *special = read_cells(&group, "special", CELLS);
    ksv_input *inputs = ksv_alloc(file->keep, entries, sizeof *inputs);
    for (size_t i = 0; i < entries; i++)
        inputs[i] = (ksv_input){
            bounded(&group, "source_column", fields[COLUMN][i], (double)columns - 1),
            bounded(&group, "offset", fields[OFFSET][i], fmin(2e9, fields[OFFSET][entries - 1])),
            levels[i],
            fields[IS_LOGGED][i] != 0,
            fields[MEAN][i],
            fields[SHIFT][i],
            fields[SCALE][i]};
    ksv_encoding *encoding = ksv_alloc(file->keep, 1, sizeof *encoding);
    *encoding = (ksv_encoding){names,
                               options[HAS_HEADER],
                               entries - 1,
                               inputs,
                               inputs[entries - 1],
                               options[IS_CLASSIFICATION],
                               {special[0], special[1]},
                               options[FUNCTIONAL_COLUMN],
                               options[IS_ISOTROPIC],
                               (ksv_missing)options[MISSING],
                               special[2]};
    bounded(&group, "scale", (double)ksv_encoding_width(encoding) - 1, KSV_MOST_COLUMNS);
    return encoding;
}
