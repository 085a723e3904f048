#include "prepare/lags.h"

#include <stdlib.h>

ksv_lags ksv_lags_in_turn(ksv_scope *scope, size_t first, size_t count) {
    ksv_lags lags = {count, ksv_alloc(scope, count, sizeof(size_t))};
    for (size_t i = 0; i < count; i++)
        lags.steps[i] = first + i;
    return lags;
}

static int compare_steps(const void *a, const void *b) {
    return KSV_ORDER(*(const size_t *)a, *(const size_t *)b);
}

ksv_lags ksv_sorted_lags(ksv_lags given) {
    qsort(given.steps, given.count, sizeof *given.steps, compare_steps);
    ksv_lags lags = {0, given.steps};
    for (size_t i = 0; i < given.count; i++)
        if (i == 0 || given.steps[i] > lags.steps[lags.count - 1])
            lags.steps[lags.count++] = given.steps[i];
    return lags;
}

ksv_lags ksv_lags_of(ksv_scope *scope, const ksv_settings *settings) {
    const char *const *items = ksv_setting(settings, "lags")->items;
    if (!*items)
        return ksv_lags_in_turn(scope, ksv_integer(settings, "horizon"),
                                ksv_finds_lags(settings) ? 1 : ksv_integer(settings, "embed"));
    ksv_lags lags = ksv_lags_in_turn(scope, 0, ksv_name_count(items));
    for (size_t i = 0; i < lags.count; i++) {
        double number;
        if (!ksv_parse_number(items[i], '.', &number) || number != floor(number))
            ksv_fail(scope, KSV_BAD_INPUT, "lags lists %s, but steps are whole numbers", items[i]);
        lags.steps[i] = (size_t)number;
    }
    return ksv_sorted_lags(lags);
}

ksv_value ksv_lags_value(ksv_scope *scope, const ksv_settings *settings, ksv_lags lags) {
    ksv_buffer text = ksv_buffer_new(scope);
    for (size_t i = 0; i < lags.count; i++)
        ksv_buffer_print(&text, "%zu ", lags.steps[i]);
    return ksv_value_parse(scope, ksv_param_named(settings->component, "lags"), text.data);
}
