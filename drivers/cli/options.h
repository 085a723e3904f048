/* The subcommands of kernsieve. Each is one file that defines one table. */
#pragma once

#include "base/params.h"
#include "cluster/world.h"
#include "system/messages.h"
#include "system/yaml.h"

typedef struct {
    const char *name;
    char letter;       /* 0 if it has no short form */
    const char *value; /* its name in the help; NULL for a switch */
    const char *help;
    bool is_required;
} ksv_option;

typedef struct ksv_command ksv_command;

typedef struct {
    const ksv_command *command;
    const ksv_world *world;
    const char **operands; /* ends with NULL */
    const char **plugins;  /* of --plugin, which every command takes; ends with NULL */
    const char ***values;  /* for each option, every value given, ending with NULL */
} ksv_arguments;

struct ksv_command {
    const char *name, *operands, *summary;
    size_t least_operands, most_operands;
    const ksv_option *options; /* ends with a NULL name; may be NULL */
    void (*run)(ksv_scope *scope, const ksv_arguments *arguments);
    bool uses_mpi;
};

#define KSV_OPTIONS(...) ((const ksv_option[]){__VA_ARGS__, {0}})
#define KSV_STUDY_SET_OPTION                                                                       \
    {                                                                                              \
        .name = "set", .value = "KEY=VALUE",                                                       \
        .help = "change the study, as in trials=100, problem.samples=2000 or learners.sigma=[1,2]" \
    }
#define KSV_DROP_STALE_OPTION                                                                      \
    {                                                                                              \
        .name = "drop-stale",                                                                      \
        .help = "set aside the stored runs that are stale or that the study no longer lists"       \
    }
#define KSV_THREADS_OPTION                                                                         \
    {                                                                                              \
        .name = "threads", .value = "N",                                                           \
        .help = "use N threads (default: OMP_NUM_THREADS, or else all that it may use)"            \
    }
#define KSV_FOLDER_OPTION                                                                          \
    {                                                                                              \
        .name = "output", .letter = 'o', .value = "DIR", .help = "the study's folder",             \
        .is_required = true                                                                        \
    }

extern const ksv_command ksv_run_command, ksv_list_command, ksv_fetch_command, ksv_plan_command,
    ksv_submit_command, ksv_status_command, ksv_merge_command, ksv_cancel_command,
    ksv_verify_command, ksv_diff_command, ksv_fit_command, ksv_predict_command, ksv_stream_command,
    ksv_info_command, ksv_suggest_command, ksv_export_command, ksv_report_command,
    ksv_compare_command, ksv_new_command, ksv_check_command;

/* A command with no `run` is the separate program kernsieve-NAME. `words` begin with that name. */
_Noreturn void ksv_hand_over(ksv_scope *scope, char **words);

/* `words` follow the command's name. False if they ask for help. */
bool ksv_arguments_parse(ksv_scope *scope, ksv_arguments *arguments, int count, char **words);
void ksv_print_help(const ksv_command *command);

const char *const *ksv_option_values(const ksv_arguments *arguments, const char *name);
/* The last value given; "" for a switch; NULL if the option is absent. */
const char *ksv_option_text(const ksv_arguments *arguments, const char *name);
/* The values of --set, as a mapping. */
ksv_node ksv_option_overrides(ksv_scope *scope, const ksv_arguments *arguments);
/* A whole number from 1; 0 if the option is absent. */
size_t ksv_option_count(ksv_scope *scope, const ksv_arguments *arguments, const char *name);
