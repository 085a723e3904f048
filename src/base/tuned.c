#include "base/tuned.h"

/* A tolerance has no default, and the widest goes with any other setting. */
static ksv_value stand_in(ksv_scope *scope, const ksv_param *param) {
    const ksv_search *range = &param->search;
    return ksv_value_parse(scope, param,
                           param->fallback                                      ? param->fallback
                           : range->kind == KSV_TARGET_RANGE && param->max == 0 ? "1e100"
                           : param->choices                                     ? *param->choices
                           : param->type == KSV_FLAG                            ? "false"
                                                     : ksv_number_text(scope, range->from));
}

ksv_value ksv_value_tuned(ksv_scope *scope, const ksv_param *param, const char *const *candidates) {
    if (param->search.kind == KSV_SIZE || param->type == KSV_LIST)
        ksv_fail(
            scope, KSV_BAD_INPUT,
            "%s is a size or a list, which is never tuned; give it outside tune, where several "
            "sizes are a sweep",
            param->name);
    size_t count = ksv_name_count(candidates);
    if (count == 0 && !ksv_has_range(param))
        ksv_fail(scope, KSV_BAD_INPUT, "%s has no range to search, so list its values in tune",
                 param->name);
    const char **items = ksv_alloc(scope, count + 1, sizeof *items);
    for (size_t i = 0; i < count; i++)
        items[i] = ksv_value_parse(scope, param, candidates[i]).text;
    return (ksv_value){
        .text = count ? ksv_format(scope, "tuned/%s", ksv_join(scope, items, "/")) : "tuned",
        .is_set = true,
        .number = (count ? ksv_value_parse(scope, param, *items) : stand_in(scope, param)).number,
        .items = items,
        .is_tuned = true};
}

const ksv_param ksv_max_size_param = {
    .name = "max_size", .type = KSV_INTEGER, KSV_NONE_BY_DEFAULT, .min = 1, .max = 1e9};

const char *ksv_text_with_limit(ksv_scope *scope, const ksv_value *value) {
    return value->most_terms > 0
               ? ksv_format(scope, "%s-within-%.0f", value->text, value->most_terms)
               : value->text;
}

size_t ksv_tuned_count(const ksv_settings *settings) {
    size_t count = 0;
    for (size_t i = 0; settings->component->params[i]; i++)
        count += settings->values[i].is_tuned;
    return count;
}

double ksv_grid_size(const ksv_settings *settings) {
    double size = 1;
    for (size_t i = 0; settings->component->params[i]; i++)
        if (settings->values[i].is_tuned)
            size *= (double)ksv_max(1, ksv_name_count(settings->values[i].items));
    return size;
}

ksv_settings ksv_grid_point(ksv_scope *scope, const ksv_settings *settings, size_t index) {
    ksv_settings point = ksv_settings_copy(scope, settings);
    for (size_t i = ksv_param_count(settings->component); i-- > 0;) {
        const ksv_value *value = &settings->values[i];
        if (!value->is_tuned)
            continue;
        const ksv_param *param = settings->component->params[i];
        size_t count = ksv_name_count(value->items);
        point.values[i] = count ? ksv_value_parse(scope, param, value->items[index % count])
                                : stand_in(scope, param);
        index /= ksv_max(1, count);
    }
    return point;
}

const char *ksv_search_text(ksv_scope *scope, const ksv_param *param) {
    const ksv_search *search = &param->search;
    if (!ksv_has_range(param))
        return NULL;
    if (param->type == KSV_CHOICE) {
        const char **choices = ksv_copy_names(scope, param->choices);
        choices[ksv_searched_choices(param)] = NULL;
        return ksv_join(scope, choices, ", ");
    }
    if (search->kind == KSV_EVERY_VALUE)
        return "each of those";
    bool is_below_one = search->kind == KSV_RANGE_BELOW_ONE;
    double from = is_below_one ? 1 - search->from : search->from,
           to = is_below_one ? 1 - search->to : search->to;
    return ksv_format(scope, "%g to %g%s%s%s", fmin(from, to), fmax(from, to),
                      search->kind == KSV_DISTANCE_RANGE ? " times the median distance"
                      : search->kind == KSV_TARGET_RANGE ? " times the targets' deviation"
                                                         : "",
                      search->limit ? ", and " : "", search->limit ? search->limit : "");
}
