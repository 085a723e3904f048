/* Reads rows through hyperslabs, and turns the stored values into cells. */
#include "tables/builder.h"
#include "tables/hdf5_columns.h"

#include <inttypes.h>
#include <stdio.h>

enum { SLAB_BYTES = 4 << 20 };
#define NOT_A_TIME INT64_MIN

typedef struct {
    ksv_h5 file;
    const ksv_hdf5_columns *columns;
    hid_t space;
    char *values;
    char text[KSV_TIME_TEXT_BYTES]; /* of the latest time or long number */
} slab;

static ksv_cell number_cell(const slab *self, double stored) {
    const ksv_table *categories = self->columns->categories;
    if (!categories)
        return (ksv_cell){ksv_hdf5_unpack(&self->columns->packing, stored), NULL};
    if (stored < 0)
        return (ksv_cell){NAN, NULL};
    if (!(stored < (double)categories->rows))
        ksv_h5_damaged(&self->file, self->columns->entry->path);
    return ksv_spelt_cell_at(categories, (size_t)stored, 0);
}

/* With its digits, from where a double would be printed with an exponent. */
static ksv_cell long_cell(slab *self, const void *value, bool is_spelt) {
    bool is_signed = self->columns->form == KSV_HDF5_AS_LONG;
    double stored = is_signed ? (double)*(const int64_t *)value : (double)*(const uint64_t *)value;
    ksv_cell cell = number_cell(self, stored);
    if (!is_spelt || cell.number != stored || fabs(stored) < 1e15)
        return cell;
    if (is_signed)
        (void)snprintf(self->text, sizeof self->text, "%" PRId64, *(const int64_t *)value);
    else
        (void)snprintf(self->text, sizeof self->text, "%" PRIu64, *(const uint64_t *)value);
    return (ksv_cell){stored, self->text};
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

static ksv_cell cell_of(slab *self, size_t index, bool is_spelt) {
    void *value = self->values + index * self->columns->cell_size;
    switch (self->columns->form) {
    case KSV_HDF5_AS_DOUBLE:
        return number_cell(self, *(const double *)value);
    case KSV_HDF5_AS_BYTE:
        return number_cell(self, *(const uint8_t *)value);
    case KSV_HDF5_AS_LONG:
    case KSV_HDF5_AS_UNSIGNED_LONG:
        return long_cell(self, value, is_spelt);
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
    if (self->columns->form == KSV_HDF5_AS_DURATION)
        return (ksv_cell){(double)ticks / (double)self->columns->clock.per_second, NULL};
    if (!ksv_hdf5_time_text(&self->columns->clock, ticks, self->text))
        ksv_h5_damaged(&self->file, self->columns->entry->path);
    return (ksv_cell){NAN, self->text};
}

static void free_strings(void *context) {
    const slab *self = context;
    if (self->columns->form == KSV_HDF5_AS_POINTER)
        H5Dvlen_reclaim(self->columns->memory_type, self->space, H5P_DEFAULT, self->values);
}

ksv_watchdog *ksv_hdf5_limit_time(const ksv_h5 *object, size_t strings) {
    const double least_seconds = 3, seconds_per_byte_or_string = 5e-6;
    hsize_t bytes = 0;
    ksv_h5_check(object, H5Fget_filesize(ksv_h5_own(object, H5Iget_file_id(object->id)), &bytes));
    return ksv_watchdog_start(
        object->scope, least_seconds + seconds_per_byte_or_string * (double)(bytes + strings),
        "%s is damaged or cannot be read (HDF5 does not finish reading it)", object->path);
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
    ksv_watchdog *watchdog = columns->form == KSV_HDF5_AS_POINTER
                                 ? ksv_hdf5_limit_time(file, count * columns->width)
                                 : NULL;
    ksv_h5_check(file, H5Dread(file->id, columns->memory_type, space, stored, H5P_DEFAULT, values));
    ksv_release(watchdog);
    return self;
}

static void read_columns(ksv_builder *self, const ksv_hdf5_columns *columns,
                         const ksv_verbatim *verbatim, size_t first) {
    size_t width = columns->width, chunk = columns->chunk_rows;
    /* Slabs end where chunks do, so that none is decompressed twice. */
    size_t step = ksv_max(SLAB_BYTES / (width * columns->cell_size) / chunk, 1) * chunk;
    for (size_t done = 0, count; done < self->table->rows; done += count) {
        count = ksv_min(step - (first + done) % step, self->table->rows - done);
        ksv_h5 file = columns->entry->object;
        file.scope = ksv_scope_child(self->scope);
        slab *stored = read_slab(&file, columns, first + done, count);
        for (size_t i = 0; i < count; i++)
            for (size_t j = 0; j < width; j++) {
                bool is_spelt = verbatim[columns->places[j]].numbers;
                ksv_cell cell =
                    cell_of(stored, columns->row_axis ? j * count + i : i * width + j, is_spelt);
                ksv_set_cell(self, done + i, columns->places[j],
                             is_spelt ? cell : ksv_without_spelling(cell));
            }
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
    ksv_builder filling = {.scope = scope, .table = table};
    for (size_t i = 0; i < layout->count; i++)
        read_columns(&filling, &layout->parts[i], layout->verbatim, first);
    return table;
}
