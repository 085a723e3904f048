#include "base/params.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

size_t ksv_param_count(const ksv_component *component) {
    size_t count = 0;
    while (component->params[count])
        count++;
    return count;
}

size_t ksv_param_index(const ksv_component *component, const char *name) {
    size_t i = 0;
    while (component->params[i] && !ksv_equal(component->params[i]->name, name))
        i++;
    return i;
}

const ksv_param *ksv_param_named(const ksv_component *component, const char *name) {
    return component->params[ksv_param_index(component, name)];
}

size_t ksv_param_require(ksv_scope *scope, const ksv_component *component, const char *name) {
    size_t count = ksv_param_count(component), index = ksv_param_index(component, name);
    if (index < count)
        return index;
    const char **names = ksv_alloc(scope, count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = component->params[i]->name;
    return ksv_name_require(scope, names, name, ksv_format(scope, "%s key", component->name));
}

const char *ksv_former_value(const ksv_component *component, const ksv_param *param) {
    static const char *const values[][2] = {
        {"use", "*"},        {"read_as", "2"},         {"forgetting_rule", "to_prior"},
        {"step_decay", "0"}, {"impulse_rate", "0.05"}, {"noise_alpha", "1.5"},
        {"delay", "30"}};
    for (size_t i = 0; i < KSV_COUNT_OF(values) && !component->plugin; i++)
        if (ksv_equal(param->name, values[i][0]))
            return values[i][1];
    return NULL;
}

static const char *number_range(ksv_scope *scope, const ksv_param *param) {
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "%s",
                     param->type == KSV_LIST   ? "a list of numbers"
                     : param->type == KSV_REAL ? "a number"
                                               : "a whole number");
    if (param->min > -KSV_LARGEST)
        ksv_buffer_print(&text, " %s %.10g", param->above_min ? ">" : ">=", param->min);
    if (param->max != 0)
        ksv_buffer_print(&text, " and %s %.10g", param->below_max ? "<" : "<=", param->max);
    return text.data;
}

const char *ksv_param_range(ksv_scope *scope, const ksv_param *param) {
    static const char *const words[] = {[KSV_PORTION] =
                                            "a count, or with a decimal point a fraction in (0, 1]",
                                        [KSV_FLAG] = "true or false",
                                        [KSV_TEXT] = "text",
                                        [KSV_FILE] = "a file name",
                                        [KSV_LIST] = "a list",
                                        [KSV_ANY] = "a number, a word or none"};
    const char *range = param->most_numbers ? NULL : words[param->type];
    if (!range)
        range = param->choices ? ksv_join(scope, param->choices, ", ") : number_range(scope, param);
    if (param->choices && param->type == KSV_INTEGER)
        range = ksv_format(scope, "%s, %s", number_range(scope, param), range);
    return param->unset && !ksv_equal(param->unset, "false") &&
                   !(param->choices && ksv_is_listed(param->choices, param->unset))
               ? ksv_format(scope, "%s, %sor %s", range, param->takes_none ? "none, " : "",
                            param->unset)
               : range;
}

static bool is_in_range(const ksv_param *param, const char *text, double number) {
    if (param->type == KSV_PORTION)
        return number > 0 &&
               (strchr(text, '.') ? number <= 1 : number == floor(number) && number <= 1e15);
    double max = param->max != 0 ? param->max : KSV_LARGEST;
    return (param->above_min ? number > param->min : number >= param->min) &&
           (param->below_max ? number < max : number <= max) &&
           (param->type != KSV_INTEGER || number == floor(number));
}

static _Noreturn void refuse(ksv_scope *scope, const ksv_param *param, const char *text) {
    double ignored;
    bool has_comma = strchr(text, ',') && ksv_parse_number(text, ',', &ignored);
    ksv_fail(scope, KSV_BAD_INPUT, "%s is '%.80s', but must be %s%s", param->name, text,
             ksv_param_range(scope, param),
             has_comma ? "; write a decimal point, not a comma" : "");
}

static ksv_value parse_flag(ksv_scope *scope, const ksv_param *param, const char *text) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < KSV_COUNT_OF(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return (ksv_value){.text = words[i % 2],
                               .is_set = !param->unset || !ksv_equal(words[i % 2], param->unset),
                               .number = (double)(i % 2),
                               .items = NULL};
    refuse(scope, param, text);
}

static ksv_value parse_number(ksv_scope *scope, const ksv_param *param, const char *text) {
    double number;
    if (!ksv_parse_number(text, '.', &number) || !is_in_range(param, text, number))
        refuse(scope, param, text);
    const char *canonical = ksv_number_text(scope, number);
    if (param->type == KSV_PORTION && strchr(text, '.') && !strchr(canonical, '.'))
        canonical = ksv_format(scope, "%c.0%s", canonical[0], canonical + 1);
    return (ksv_value){.text = canonical, .is_set = true, .number = number + 0.0, .items = NULL};
}

/* Brackets, commas and spaces part them. */
static ksv_value parse_numbers(ksv_scope *scope, const ksv_param *param, const char *text) {
    ksv_names items = ksv_pieces(scope, text, "[], ");
    for (size_t i = 0; i < items.count; i++)
        items.items[i] = parse_number(scope, param, items.items[i]).text;
    if (items.count == 0 || items.count > (size_t)param->most_numbers)
        ksv_fail(scope, KSV_BAD_INPUT, "%s must list from 1 to %d numbers", param->name,
                 param->most_numbers);
    return (ksv_value){.text = ksv_join(scope, items.items, ", "),
                       .is_set = true,
                       .number = NAN,
                       .items = items.items};
}

/* A number keeps its decimal point, or its lack of one, since Python tells 1 from 1.0. */
static ksv_value parse_any(ksv_scope *scope, const char *text) {
    ksv_value value = {.text = ksv_copy(scope, text), .is_set = true, .number = NAN};
    for (const char *const *word = (const char *[]){"none", "true", "false", NULL}; *word; word++)
        value.text = strcasecmp(text, *word) == 0 ? *word : value.text;
    double number;
    if (!ksv_parse_number(text, '.', &number) || !isfinite(number))
        return value;
    value.number = number + 0.0;
    if (strpbrk(text, ".eE")) {
        const char *canonical = ksv_number_text(scope, number);
        value.text = strpbrk(canonical, ".e") ? canonical : ksv_format(scope, "%s.0", canonical);
    }
    return value;
}

ksv_value ksv_value_parse(ksv_scope *scope, const ksv_param *param, const char *text) {
    static const char *const no_items[] = {NULL};
    if (param->unset && ksv_equal(text, param->unset))
        return (ksv_value){.text = param->unset, .is_set = false, .number = NAN, .items = no_items};
    if (param->takes_none && ksv_equal(text, "none"))
        return (ksv_value){.text = "none", .is_set = true, .number = NAN, .items = no_items};
    if (param->type == KSV_INTEGER && param->choices && ksv_is_listed(param->choices, text))
        return (ksv_value){.text = ksv_copy(scope, text), .is_set = true, .number = NAN};
    switch (param->type) {
    case KSV_FLAG:
        return parse_flag(scope, param, text);
    case KSV_CHOICE: {
        size_t index = ksv_name_require(scope, param->choices, text, param->name);
        return (ksv_value){
            .text = param->choices[index], .is_set = true, .number = (double)index, .items = NULL};
    }
    case KSV_TEXT:
    case KSV_FILE:
        return (ksv_value){
            .text = ksv_format(scope, "%s", text), .is_set = true, .number = NAN, .items = NULL};
    case KSV_LIST:
        return ksv_value_list(scope, param, (const char *[]){text, NULL});
    case KSV_ANY:
        return parse_any(scope, text);
    default:
        return parse_number(scope, param, text);
    }
}

ksv_value ksv_value_list(ksv_scope *scope, const ksv_param *param, const char *const *items) {
    if (param->most_numbers)
        return parse_numbers(scope, param, ksv_join(scope, items, " "));
    size_t count = ksv_name_count(items);
    const char **copy = ksv_copy_names(scope, items);
    return (ksv_value){.text = count ? ksv_join(scope, copy, ", ") : "none",
                       .is_set = count > 0,
                       .number = NAN,
                       .items = copy};
}

ksv_value ksv_value_default(ksv_scope *scope, const ksv_component *component, size_t index) {
    const ksv_param *param = component->params[index];
    if (!param->fallback)
        ksv_fail(scope, KSV_BAD_INPUT, "%s needs '%s': %s", component->name, param->name,
                 param->help);
    return ksv_value_parse(scope, param, param->fallback);
}

ksv_settings ksv_settings_new(ksv_scope *scope, const ksv_component *component,
                              const char *const *pairs) {
    size_t count = ksv_param_count(component);
    ksv_value *values = ksv_alloc(scope, count, sizeof *values);
    for (; pairs && pairs[0]; pairs += 2) {
        size_t index = ksv_param_require(scope, component, pairs[0]);
        if (!pairs[1])
            ksv_fail(scope, KSV_BAD_INPUT, "%s has no value", pairs[0]);
        values[index] = ksv_value_parse(scope, component->params[index], pairs[1]);
    }
    for (size_t i = 0; i < count; i++)
        if (!values[i].text)
            values[i] = ksv_value_default(scope, component, i);
    return (ksv_settings){component, values};
}

ksv_settings ksv_settings_copy(ksv_scope *scope, const ksv_settings *settings) {
    size_t count = ksv_param_count(settings->component);
    ksv_settings copy = {settings->component, ksv_alloc(scope, count, sizeof(ksv_value))};
    for (size_t i = 0; i < count; i++) {
        copy.values[i] = settings->values[i];
        copy.values[i].text = ksv_copy(scope, settings->values[i].text);
        if (settings->component->params[i]->most_numbers)
            copy.values[i].items = ksv_copy_names(scope, settings->values[i].items);
    }
    return copy;
}

bool ksv_has(const ksv_settings *settings, const char *name) {
    return ksv_param_named(settings->component, name) != NULL;
}

ksv_value *ksv_setting(const ksv_settings *settings, const char *name) {
    size_t index = ksv_param_index(settings->component, name);
    assert(settings->component->params[index]);
    return &settings->values[index];
}

void ksv_setting_fill(ksv_scope *scope, ksv_settings *settings, const char *name,
                      const char *text) {
    size_t index = ksv_param_index(settings->component, name);
    if (settings->values[index].is_set)
        return;
    settings->values[index] = ksv_value_parse(scope, settings->component->params[index], text);
    settings->values[index].is_derived = true;
}

uint64_t ksv_seed_parse(ksv_scope *scope, const char *text) {
    errno = 0;
    uint64_t seed = strtoull(text, NULL, 10);
    if (errno || !*text || text[strspn(text, "0123456789")])
        ksv_fail(scope, KSV_BAD_INPUT,
                 "seed is '%.80s', but must be a whole number from 0 to 2^64 - 1", text);
    return seed;
}
