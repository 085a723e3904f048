/* NumPy and COMSOL write their headers as comments. */
#include "tables/sample.h"

#include <ctype.h>

static bool is_unit_of(ksv_span name, ksv_span next) {
    int open = 0;
    for (const char *at = name.start; at < name.end; at++)
        open += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
    return next.start == name.end + 1 && ((open > 0 && !isdigit((unsigned char)*next.start)) ||
                                          *next.start == '(' || *next.start == '[');
}

static bool is_one_space_after(ksv_span name, ksv_span next) {
    return next.start == name.end + 1 && *name.end == ' ';
}

/* Where spaces separate, a name such as T (K) has been split. */
static void rejoin(ksv_splitter *names, bool (*belong_together)(ksv_span, ksv_span)) {
    size_t count = 1;
    for (size_t i = 1; i < names->count; i++)
        if (belong_together(names->cells[count - 1], names->cells[i]))
            names->cells[count - 1].end = names->cells[i].end;
        else
            names->cells[count++] = names->cells[i];
    names->count = names->filled = count;
}

const ksv_sample_row *ksv_find_commented_header(const ksv_sample *self, const ksv_sample_row *data,
                                                ksv_sample_row *out) {
    ksv_splitter splitter = data->before;
    splitter.at = data->split.comment;
    if (!splitter.at || !ksv_sample_row_take(&splitter, out) || out->split.follows_gap ||
        out->numbers > 0 || ksv_row_hint(self, out) == KSV_ITS_VALUES)
        return NULL;
    if (splitter.delimiter == ' ' && out->split.filled > self->filled)
        rejoin(&out->split, is_unit_of);
    if (splitter.delimiter == ' ' && out->split.filled > self->filled && self->filled > 1)
        rejoin(&out->split, is_one_space_after);
    return out->split.filled >= self->filled && out->split.filled <= self->usual ? out : NULL;
}
