/* The file is the pages, then an archive of all else, then the archive's offset. A page is some
 * rows, column by column. A text, or a number with its spelling, is a NaN whose last bits give its
 * place among the words, plus 1. */
#include "tables/pages.h"

#include "base/byte_archive.h"
#include "base/checkpoint.h"
#include "system/files.h"
#include "system/hdf5.h"
#include "system/locks.h"
#include "tables/builder.h"
#include "tables/reader.h"

#include <search.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { LEAST_BYTES = 16 << 20, PAGE_CELLS = 1 << 18, LEAST_PAGE_ROWS = 16, VERSION = 1 };
#define GAP UINT64_C(0x7ff8000000000000)

bool ksv_is_worth_paging(const char *path) {
    struct stat about;
    return stat(path, &about) == 0 && about.st_size >= LEAST_BYTES;
}

static size_t page_rows(size_t columns) {
    return ksv_max(LEAST_PAGE_ROWS, ksv_block_rows(PAGE_CELLS, columns));
}

typedef struct {
    const char *path, *pages;
    const ksv_reading *reading;
    ksv_file *draft;
    ksv_archive archive;
    ksv_names words; /* each once */
    double *word_numbers;
    const ksv_verbatim *again; /* if the file must be read once more */
    void **tree;
    uint32_t *sums; /* of each column of each page */
    size_t sum_count;
} writer;

typedef struct {
    ksv_cell cell; /* first, for ksv_cell_compare */
    uint64_t place;
} word;

static void leave_alone(void *node) {
    (void)node;
}

static void free_tree(void *tree) {
    tdestroy(*(void **)tree, leave_alone);
}

static uint64_t bits_of(writer *self, ksv_cell cell) {
    uint64_t bits;
    memcpy(&bits, &cell.number, sizeof bits);
    if (!cell.text)
        return isnan(cell.number) ? GAP : bits;
    word **found = tfind(&cell, self->tree, ksv_cell_compare);
    if (found)
        return GAP | (*found)->place;
    ksv_scope *scope = self->words.scope;
    size_t size = strlen(cell.text) + 1;
    word *fresh = ksv_alloc(scope, 1, sizeof *fresh + size);
    *fresh = (word){.cell = {cell.number, memcpy(fresh + 1, cell.text, size)},
                    .place = self->words.count + 1};
    self->word_numbers = ksv_grow(scope, self->word_numbers, fresh->place, sizeof(double));
    self->word_numbers[self->words.count] = cell.number;
    ksv_names_add(&self->words, fresh->cell.text);
    if (!tsearch(fresh, self->tree, ksv_cell_compare))
        ksv_fail(scope, KSV_FAILED, "out of memory");
    return GAP | fresh->place;
}

static void put_texts(const ksv_archive *archive, const char *name, const char *const *texts,
                      size_t count) {
    if (texts && count > 0)
        ksv_put(archive,
                (ksv_entry){.name = name, .type = KSV_TEXTS, .count = count, .values = texts});
}

static uint32_t sum_of(const uint64_t *cells, size_t height, size_t place) {
    return (uint32_t)crc32_z(place, (const Bytef *)cells, height * sizeof *cells);
}

static void write_page(ksv_scope *scope, writer *self, const uint64_t *page, size_t columns) {
    size_t height = page_rows(columns);
    self->sums = ksv_grow(scope, self->sums, self->sum_count + columns, sizeof *self->sums);
    for (size_t k = 0; k < columns; k++, self->sum_count++)
        self->sums[self->sum_count] = sum_of(page + k * height, height, self->sum_count);
    ksv_file_write(self->draft, page, height * columns * sizeof *page);
}

/* The reader's blocks need not end where pages do. */
static void write_pages(ksv_scope *scope, void *context) {
    writer *self = context;
    ksv_reader *reader = ksv_reader_open(scope, self->path, self->reading, KSV_FOR_PAGES);
    size_t columns = ksv_reader_summary(reader).columns, rows = 0, *lines = NULL;
    if (ksv_reader_is_sparse(reader))
        return;
    size_t height = page_rows(columns);
    double *weights = NULL;
    uint64_t *page = ksv_alloc(scope, height * columns, sizeof *page);
    self->words = ksv_names_new(scope);
    self->tree = ksv_resource(scope, sizeof(void *), free_tree);
    while (!ksv_reader_has_ended(reader)) {
        ksv_scope *brief = ksv_scope_child(scope);
        const ksv_table *block = ksv_reader_next(reader, brief, PAGE_CELLS, 0);
        lines = ksv_grow(scope, lines, rows + block->rows, sizeof *lines);
        for (size_t i = 0; i < block->rows; i++) {
            for (size_t k = 0; k < columns; k++)
                page[k * height + rows % height] = bits_of(self, ksv_spelt_cell_at(block, i, k));
            weights = ksv_append_weight(scope, weights, rows,
                                        block->sample_weight ? block->sample_weight[i] : 1);
            lines[rows++] = ksv_line_of(block, i);
            if (rows % height == 0)
                write_page(scope, self, page, columns);
        }
        ksv_scope_free(brief);
    }
    self->again = ksv_reader_review(reader);
    write_page(scope, self, page, columns);
    ksv_serialise_bytes(&self->archive, "sums", self->sums, self->sum_count * sizeof *self->sums);
    ksv_table head = ksv_reader_summary(reader);
    size_t shape[] = {ksv_reader_filled_rows(reader), columns};
    ksv_serialise_bytes(&self->archive, "shape", shape, sizeof shape);
    ksv_serialise_bytes(&self->archive, "lines", lines, shape[0] * sizeof *lines);
    if (weights)
        ksv_put(&self->archive,
                (ksv_entry){.name = "weights", .count = shape[0], .values = weights});
    if (head.is_categorical)
        ksv_serialise_bytes(&self->archive, "is_categorical", (char *)head.is_categorical, columns);
    put_texts(&self->archive, "form", &head.form, 1);
    put_texts(&self->archive, "names", head.names, columns);
    put_texts(&self->archive, "words", self->words.items, self->words.count);
    if (self->words.count > 0)
        ksv_serialise_bytes(&self->archive, "word_numbers", self->word_numbers,
                            self->words.count * sizeof(double));
}

/* A refusal is stored too, or every rank in turn would read the file to find it. */
static void write_draft(ksv_scope *scope, writer *self) {
    self->draft = ksv_draft_new(scope, ksv_folder_of(scope, self->pages));
    self->archive = ksv_bytes_writer(scope, VERSION);
    ksv_error error;
    ksv_status status = ksv_try(scope, write_pages, self, &error);
    if (status == KSV_BAD_INPUT)
        put_texts(&self->archive, "refusal", &(const char *){error.message}, 1);
    else if (status != KSV_OK)
        ksv_fail(scope, status, "%s", error.message);
}

static void write_in_turn(ksv_scope *scope, void *context) {
    writer *self = context;
    if (ksv_exists(self->pages))
        return;
    write_draft(scope, self);
    ksv_reading reading = *self->reading;
    if (self->again) {
        reading.verbatim = self->again;
        ksv_release(self->draft);
        *self = (writer){.path = self->path, .pages = self->pages, .reading = &reading};
        write_draft(scope, self);
    }
    uint64_t offset = ksv_file_size(self->draft);
    ksv_buffer rest = ksv_bytes_finish(&self->archive);
    ksv_file_write(self->draft, rest.data, rest.length);
    ksv_file_write(self->draft, &offset, sizeof offset);
    ksv_draft_publish(self->draft, self->pages);
}

/* Each column has one page in memory. */
typedef struct {
    ksv_paged_table paged;
    const ksv_file *file;
    size_t height, word_count;
    uint64_t *cells;
    size_t *ends; /* for each column, the end of the rows in memory */
    const char *const *words;
    const double *word_numbers;
    const uint32_t *sums;
} pager;

static void turn_to(const pager *self, size_t page, size_t column, uint64_t *cells) {
    size_t place = page * self->paged.table.columns + column, bytes = self->height * sizeof *cells;
    if (ksv_file_read(self->file, place * bytes, cells, bytes) == bytes &&
        sum_of(cells, self->height, place) == self->sums[place])
        return;
    unlink(self->file->path);
    ksv_fail(self->file->scope, KSV_FAILED,
             "%s, a copy of %s, was damaged; the same command makes it again", self->file->path,
             self->paged.table.source);
}

static ksv_cell cell_of(const ksv_paged_table *paged, size_t row, size_t column) {
    const pager *self = (const pager *)paged;
    size_t height = self->height, first = row & ~(height - 1);
    uint64_t *cells = self->cells + column * height;
    if (self->ends[column] != first + height)
        turn_to(self, first / height, column, cells);
    self->ends[column] = first + height;
    ksv_cell cell = {0};
    memcpy(&cell.number, &cells[row - first], sizeof cell.number);
    uint64_t place = cells[row - first] - GAP - 1;
    return place < self->word_count ? (ksv_cell){self->word_numbers[place], self->words[place]}
                                    : cell;
}

static ksv_entry find_texts(const ksv_archive *archive, const char *name) {
    return ksv_find(archive, (ksv_entry){.name = name, .type = KSV_TEXTS});
}

static ksv_archive read_rest(ksv_scope *scope, const ksv_file *file) {
    uint64_t offset = 0, size = ksv_file_size(file) - sizeof offset;
    ksv_file_read(file, size, &offset, sizeof offset);
    size -= ksv_min(offset, size);
    char *bytes = ksv_alloc(scope, size, 1);
    return ksv_bytes_reader(scope, scope, bytes, ksv_file_read(file, offset, bytes, size), VERSION,
                            file->path);
}

ksv_table *ksv_table_read_paged(ksv_scope *scope, const char *path, const ksv_reading *reading,
                                const char *pages) {
    const char *folder = ksv_folder_of(scope, pages);
    ksv_make_folders(scope, folder);
    if (!ksv_exists(pages))
        ksv_do_locked(scope, ksv_path(scope, folder, "lock"), write_in_turn,
                      &(writer){.path = path, .pages = pages, .reading = reading});
    const ksv_file *file = ksv_file_open(scope, pages, KSV_FAILED);
    ksv_archive rest = read_rest(scope, file);
    const char *const *refusal = find_texts(&rest, "refusal").values, *const *form =
                                                                          find_texts(&rest, "form")
                                                                              .values;
    if (refusal)
        ksv_fail(scope, KSV_BAD_INPUT, "%s", *refusal);
    if (!form)
        return ksv_table_read(scope, path, reading);
    size_t shape[2];
    ksv_serialise_bytes(&rest, "shape", shape, sizeof shape);
    ksv_entry words = find_texts(&rest, "words");
    pager *self = ksv_alloc(scope, 1, sizeof *self);
    *self = (pager){
        .paged = {.table = {.rows = shape[0],
                            .columns = shape[1],
                            .texts = words.values,
                            .names = find_texts(&rest, "names").values,
                            .is_categorical = ksv_find(&rest, (ksv_entry){.name = "is_categorical",
                                                                          .type = KSV_BYTES})
                                                  .values,
                            .sample_weight = ksv_find(&rest, (ksv_entry){.name = "weights"}).values,
                            .source = path,
                            .form = *form,
                            .lines = ksv_get(&rest, (ksv_entry){.name = "lines", .type = KSV_BYTES})
                                         .values},
                  .cell = cell_of},
        .file = file,
        .height = page_rows(shape[1]),
        .word_count = words.count,
        .cells = ksv_alloc(scope, page_rows(shape[1]) * shape[1], sizeof(uint64_t)),
        .ends = ksv_alloc(scope, shape[1], sizeof(size_t)),
        .words = words.values,
        .word_numbers =
            ksv_find(&rest, (ksv_entry){.name = "word_numbers", .type = KSV_BYTES}).values,
        .sums = ksv_get(&rest, (ksv_entry){.name = "sums", .type = KSV_BYTES}).values};
    ksv_table_finish(scope, &self->paged.table, !ksv_is_hdf5(path));
    return &self->paged.table;
}
