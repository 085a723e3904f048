#include "prepare/faults.h"

enum { ROOM = 950 /* in a message */ };

struct ksv_fault {
    size_t row;
    const char *reason;
};

static size_t slot_of(const ksv_faults *self, size_t column) {
    return ksv_min(column, self->table->columns);
}

bool ksv_has_fault(const ksv_faults *self, size_t column) {
    return self->faults && self->faults[slot_of(self, column)].reason;
}

void ksv_note_fault(ksv_faults *self, size_t row, size_t column, const char *reason) {
    self->faults =
        ksv_grow(self->scope, self->faults, self->table->columns + 1, sizeof *self->faults);
    if (!ksv_has_fault(self, column))
        self->faults[slot_of(self, column)] = (struct ksv_fault){row, reason};
}

static void print_in_full(ksv_buffer *out, const ksv_faults *self, size_t column) {
    const ksv_table *table = self->table;
    struct ksv_fault fault = self->faults[column];
    ksv_buffer_print(out, "%s, ",
                     fault.row == SIZE_MAX ? table->source
                                           : ksv_row_place(self->scope, table, fault.row));
    if (column == table->columns)
        ksv_buffer_print(out, "an input left out as 0");
    else
        ksv_buffer_print(out, "column %zu", column + 1);
    if (column < table->columns && table->names)
        ksv_buffer_print(out, " ('%.80s')", table->names[column]);
    ksv_buffer_print(out, ": %s", fault.reason);
}

typedef enum { WITH_CAUSE, WITH_LINE, NAME_ALONE, NUMBER_ALONE } detail;

static void print_briefly(ksv_buffer *out, const ksv_faults *self, size_t column, detail shown) {
    const ksv_table *table = self->table;
    struct ksv_fault fault = self->faults[column];
    if (table->names && shown < NUMBER_ALONE)
        ksv_buffer_print(out, "%.40s", table->names[column]);
    else
        ksv_buffer_print(out, "%zu", column + 1);
    const char *line = fault.row == SIZE_MAX
                           ? "all"
                           : ksv_format(self->scope, "%s %zu", table->lines ? "line" : "row",
                                        ksv_line_of(table, fault.row));
    if (shown == WITH_CAUSE)
        ksv_buffer_print(out, " (%s: %.*s)", line, (int)strcspn(fault.reason, ";"), fault.reason);
    else if (shown == WITH_LINE)
        ksv_buffer_print(out, " (%s)", line);
}

/* The first in full, and the others in as much detail as there is room for. */
void ksv_refuse_faults(const ksv_faults *self) {
    if (!self->faults)
        return;
    size_t first = 0, columns = self->table->columns;
    while (!self->faults[first].reason)
        first++;
    for (detail shown = WITH_CAUSE;; shown++) {
        ksv_buffer message = ksv_buffer_new(self->scope);
        print_in_full(&message, self, first);
        const char *lead = ". Other columns at fault: ";
        size_t column = first + 1;
        for (; column < columns && message.length < ROOM; column++)
            if (self->faults[column].reason) {
                ksv_buffer_print(&message, "%s", lead);
                print_briefly(&message, self, column, shown);
                lead = ", ";
            }
        if (message.length < ROOM || shown == NUMBER_ALONE)
            ksv_fail(self->scope, KSV_BAD_INPUT, "%s%s", message.data,
                     column < columns ? ", ..." : "");
    }
}
