#include "cli/options.h"

#include "study/overrides.h"

#include <getopt.h>
#include <stdio.h>

enum { PLUGIN_CODE = 256, FIRST_CODE };

static size_t option_count(const ksv_command *command) {
    size_t count = 0;
    while (command->options && command->options[count].name)
        count++;
    return count;
}

static const char *spelling(char *out, size_t size, const ksv_option *option, bool in_full) {
    char letter[8] = "";
    if (option->letter)
        (void)snprintf(letter, sizeof letter, "-%c%s", option->letter, in_full ? ", " : "");
    bool is_long = in_full || !option->letter;
    (void)snprintf(out, size, "%s%s%s%s%s", letter, is_long ? "--" : "",
                   is_long ? option->name : "", option->value ? " " : "",
                   option->value ? option->value : "");
    return out;
}

void ksv_print_help(const ksv_command *command) {
    char text[64];
    size_t count = option_count(command);
    printf("Usage: kernsieve %s%s%s", command->name, *command->operands ? " " : "",
           command->operands);
    for (size_t i = 0; i < count; i++)
        printf(command->options[i].is_required ? " %s" : " [%s]",
               spelling(text, sizeof text, &command->options[i], false));
    printf(" [--plugin FILE]\n\n%s.\n\n", command->summary);
    for (size_t i = 0; i < count; i++)
        printf("  %-24s %s\n", spelling(text, sizeof text, &command->options[i], true),
               command->options[i].help);
    printf("  %-24s %s\n", "--plugin FILE",
           "add the learners and problems of a .c, .py or .so file");
}

static _Noreturn void refuse(ksv_scope *scope, const ksv_command *command, const char *problem) {
    ksv_fail(scope, KSV_BAD_INPUT, "%s; see `kernsieve %s --help`", problem, command->name);
}

static void append(const char **list, const char *value) {
    list[ksv_name_count(list)] = value;
}

static void require_complete(ksv_scope *scope, const ksv_arguments *arguments) {
    const ksv_command *command = arguments->command;
    size_t operands = ksv_name_count(arguments->operands);
    char text[64];
    if (operands < command->least_operands)
        refuse(scope, command, ksv_format(scope, "%s needs %s", command->name, command->operands));
    if (operands > command->most_operands)
        refuse(scope, command,
               ksv_format(scope, "unexpected argument '%s'",
                          arguments->operands[command->most_operands]));
    for (size_t i = 0; i < option_count(command); i++)
        if (command->options[i].is_required && !arguments->values[i][0])
            refuse(scope, command,
                   ksv_format(scope, "%s needs %s", command->name,
                              spelling(text, sizeof text, &command->options[i], false)));
}

bool ksv_arguments_parse(ksv_scope *scope, ksv_arguments *arguments, int count, char **words) {
    const ksv_command *command = arguments->command;
    size_t options = option_count(command);
    struct option *table = ksv_alloc(scope, options + 3, sizeof *table);
    table[0] = (struct option){.name = "help", .has_arg = no_argument, .flag = NULL, .val = 'h'};
    table[options + 1] = (struct option){
        .name = "plugin", .has_arg = required_argument, .flag = NULL, .val = PLUGIN_CODE};
    arguments->plugins = ksv_alloc(scope, (size_t)count + 1, sizeof(char *));
    ksv_buffer letters = ksv_buffer_new(scope);
    ksv_buffer_print(&letters, "-:h"); /* operands in order; ':' for a missing value */
    arguments->operands = ksv_alloc(scope, (size_t)count + 1, sizeof(char *));
    arguments->values = ksv_alloc(scope, options, sizeof(char **));
    for (size_t i = 0; i < options; i++) {
        const ksv_option *option = &command->options[i];
        table[i + 1] =
            (struct option){.name = option->name,
                            .has_arg = option->value != NULL,
                            .flag = NULL,
                            .val = option->letter ? option->letter : FIRST_CODE + (int)i};
        arguments->values[i] = ksv_alloc(scope, (size_t)count + 1, sizeof(char *));
        if (option->letter)
            ksv_buffer_print(&letters, "%c%s", option->letter, option->value ? ":" : "");
    }
    for (int code; (code = getopt_long(count + 1, words - 1, letters.data, table, NULL)) != -1;) {
        if (code == 'h')
            return false;
        if (code == '?' || code == ':')
            refuse(scope, command,
                   ksv_format(scope, code == '?' ? "unknown option '%s'" : "%s needs a value",
                              words[optind > 1 ? optind - 2 : 0]));
        if (code == 1 || code == PLUGIN_CODE)
            append(code == 1 ? arguments->operands : arguments->plugins, optarg);
        for (size_t i = 0; i < options; i++)
            if (table[i + 1].val == code)
                append(arguments->values[i], command->options[i].value ? optarg : "");
    }
    for (int i = optind - 1; i < count; i++)
        append(arguments->operands, words[i]);
    require_complete(scope, arguments);
    return true;
}

const char *const *ksv_option_values(const ksv_arguments *arguments, const char *name) {
    size_t i = 0;
    while (!ksv_equal(arguments->command->options[i].name, name))
        i++;
    return arguments->values[i];
}

const char *ksv_option_text(const ksv_arguments *arguments, const char *name) {
    const char *const *values = ksv_option_values(arguments, name);
    return values[0] ? values[ksv_name_count(values) - 1] : NULL;
}

size_t ksv_option_count(ksv_scope *scope, const ksv_arguments *arguments, const char *name) {
    const char *text = ksv_option_text(arguments, name);
    ksv_param param = {
        .name = ksv_format(scope, "--%s", name), .type = KSV_INTEGER, .min = 1, .max = 1e9};
    return text ? (size_t)ksv_value_parse(scope, &param, text).number : 0;
}

ksv_node ksv_option_overrides(ksv_scope *scope, const ksv_arguments *arguments) {
    return ksv_overrides_read(scope, ksv_option_values(arguments, "set"),
                              arguments->world->rank == 0 ? ksv_say : NULL);
}
