/* Reads rows through hyperslabs, and turns the stored values into cells. */
#include "tables/builder.h"
#include "tables/hdf5_columns.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

enum { SLAB_BYTES = 4 << 20, TEXT_PAGE_BYTES = 64 << 10, NANOSECONDS = 1000000000 };
#define NOT_A_TIME INT64_MIN

typedef struct {
    ksv_scope *scope;
    ksv_table *table;
    const char **texts;
    char *page; /* texts share pages, since a block of its own would dwarf each */
    size_t room;
} block;

static void set_cell(block *self, size_t at, ksv_cell cell) {
    ((double *)self->table->numbers)[at] = cell.number;
    if (!cell.text || !*cell.text)
        return;
    if (!self->texts)
        self->table->texts = self->texts =
            ksv_alloc(self->scope, self->table->rows * self->table->columns, sizeof *self->texts);
    size_t size = strlen(cell.text) + 1;
    if (!self->page || size > self->room) {
        self->room = ksv_max(size, TEXT_PAGE_BYTES);
        self->page = ksv_alloc(self->scope, self->room, 1);
    }
    self->room -= size;
    self->texts[at] = memcpy(self->page + self->room, cell.text, size);
}

typedef struct {
    ksv_h5 file;
    const ksv_hdf5_columns *columns;
    hid_t space;
    char *values;
    char time[96]; /* the latest, as text */
} slab;

static const char *time_text(slab *self, int64_t ticks) {
    int64_t rate = self->columns->ticks_per_second, rest = ticks % rate;
    time_t seconds = ticks / rate - (rest < 0);
    struct tm date;
    if (!gmtime_r(&seconds, &date))
        ksv_h5_damaged(&self->file, self->columns->entry->path);
    int end = snprintf(self->time, sizeof self->time, "%04ld-%02d-%02d %02d:%02d:%02d.%09" PRId64,
                       date.tm_year + 1900L, date.tm_mon + 1, date.tm_mday, date.tm_hour,
                       date.tm_min, date.tm_sec, (rest + rate) % rate * (NANOSECONDS / rate));
    while (self->time[end - 1] == '0')
        end--;
    self->time[end - (rest == 0)] = '\0';
    return self->time;
}

static ksv_cell number_cell(const slab *self, double stored) {
    const ksv_table *categories = self->columns->categories;
    if (!categories)
        return (ksv_cell){ksv_hdf5_unpack(&self->columns->packing, stored), NULL};
    if (stored < 0)
        return (ksv_cell){NAN, NULL};
    if (!(stored < (double)categories->rows))
        ksv_h5_damaged(&self->file, self->columns->entry->path);
    return ksv_cell_at(categories, (size_t)stored, 0);
}

static ksv_cell text_cell(const slab *self, const char *text) {
    const char *marker = self->columns->missing_text;
    return (ksv_cell){NAN, text && marker && ksv_equal(text, marker) ? NULL : text};
}

/* In place. */
static const char *joined(char *characters, size_t count) {
    for (size_t i = 0; i < count; i++)
        characters[i] = characters[2 * i];
    characters[count] = '\0';
    return characters;
}

static ksv_cell cell_of(slab *self, size_t index) {
    void *value = self->values + index * self->columns->cell_size;
    switch (self->columns->form) {
    case KSV_HDF5_AS_DOUBLE:
        return number_cell(self, *(const double *)value);
    case KSV_HDF5_AS_BYTE:
        return number_cell(self, *(const uint8_t *)value);
    case KSV_HDF5_AS_STRING:
        return text_cell(self, value);
    case KSV_HDF5_AS_CHARACTERS:
        return text_cell(self, joined(value, self->columns->cell_size / 2));
    case KSV_HDF5_AS_POINTER:
        return text_cell(self, *(char *const *)value);
    default:
        break;
    }
    int64_t ticks = *(const int64_t *)value;
    if (ticks == NOT_A_TIME)
        return (ksv_cell){NAN, NULL};
    if (self->columns->form == KSV_HDF5_AS_TIME)
        return (ksv_cell){NAN, time_text(self, ticks)};
    return (ksv_cell){(double)ticks / (double)self->columns->ticks_per_second, NULL};
}

static void free_strings(void *context) {
    const slab *self = context;
    if (self->columns->form == KSV_HDF5_AS_POINTER)
        H5Dvlen_reclaim(self->columns->memory_type, self->space, H5P_DEFAULT, self->values);
}

static slab *read_slab(const ksv_h5 *file, const ksv_hdf5_columns *columns, size_t first,
                       size_t count) {
    const ksv_hdf5_entry *entry = columns->entry;
    hsize_t start[2] = {0}, shape[2] = {entry->shape[0], entry->shape[1]};
    start[columns->row_axis] = first;
    shape[columns->row_axis] = count;
    hid_t stored = ksv_h5_own(file, H5Dget_space(file->id)),
          space = ksv_h5_own(file, H5Screate_simple(entry->rank, shape, NULL));
    ksv_h5_check(file, H5Sselect_hyperslab(stored, H5S_SELECT_SET, start, NULL, shape, NULL));
    char *values = ksv_alloc(file->scope, count * columns->width, columns->cell_size);
    slab *self = ksv_resource(file->scope, sizeof *self, free_strings);
    *self = (slab){.file = *file, .columns = columns, .space = space, .values = values};
    ksv_h5_check(file, H5Dread(file->id, columns->memory_type, space, stored, H5P_DEFAULT, values));
    return self;
}

static void read_columns(block *self, const ksv_hdf5_columns *columns, size_t first) {
    size_t width = columns->width, chunk = columns->chunk_rows;
    /* Slabs end where chunks do, so that none is decompressed twice. */
    size_t step = ksv_max(SLAB_BYTES / (width * columns->cell_size) / chunk, 1) * chunk;
    for (size_t done = 0, count; done < self->table->rows; done += count) {
        count = ksv_min(step - (first + done) % step, self->table->rows - done);
        ksv_h5 file = columns->entry->object;
        file.scope = ksv_scope_child(self->scope);
        slab *stored = read_slab(&file, columns, first + done, count);
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < width; j++)
                set_cell(self, (done + i) * self->table->columns + columns->places[j],
                         cell_of(stored, columns->row_axis ? j * count + i : i * width + j));
        ksv_scope_free(file.scope);
    }
}

ksv_table *ksv_hdf5_layout_read(const ksv_hdf5_layout *layout, ksv_scope *scope, size_t first,
                                size_t count) {
    ksv_table *table = ksv_numeric_table(scope, layout->head.source, count, layout->head.columns);
    table->names = layout->head.names;
    table->is_categorical = layout->head.is_categorical;
    table->form = layout->head.form;
    for (size_t i = 0; i < count; i++)
        ((size_t *)table->lines)[i] = first + i + 1;
    block filling = {.scope = scope, .table = table};
    for (size_t i = 0; i < layout->count; i++)
        read_columns(&filling, &layout->parts[i], first);
    return table;
}
