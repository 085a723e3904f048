#include "build_info.h"
#include "cli/options.h"
#include "cluster/worker.h"
#include "numeric/blas.h"
#include "plugins/plugins.h"
#include "system/hdf5.h"
#include "system/provenance.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static const ksv_command *const commands[] = {
    &ksv_run_command,     &ksv_list_command,    &ksv_fetch_command,  &ksv_plan_command,
    &ksv_submit_command,  &ksv_status_command,  &ksv_merge_command,  &ksv_cancel_command,
    &ksv_verify_command,  &ksv_diff_command,    &ksv_report_command, &ksv_compare_command,
    &ksv_fit_command,     &ksv_predict_command, &ksv_stream_command, &ksv_info_command,
    &ksv_suggest_command, &ksv_export_command,  &ksv_new_command,    &ksv_check_command};

typedef struct {
    int count;
    char **words;
    ksv_world world;
    ksv_arguments arguments;
    bool wants_help;
} invocation;

static void print_usage(FILE *to) {
    (void)fprintf(to, "Usage: kernsieve COMMAND [ARGUMENTS]\n\nExperiments in online and greedy "
                      "kernel learning.\n\n");
    for (size_t i = 0; i < KSV_COUNT_OF(commands); i++)
        (void)fprintf(to, "  %-8s %s\n", commands[i]->name, commands[i]->summary);
    (void)fprintf(
        to,
        "\n`kernsieve COMMAND --help` shows a command's options, and `kernsieve --version` the "
        "build.\n"
        "Exit status: 0 done, 1 failed, 2 bad usage or input, 75 stopped early and resumable.\n"
        "\nEnvironment:\n"
        "  KERNSIEVE_DATA    a folder in which to look for data files, before the cache\n"
        "  KERNSIEVE_MIRROR  an address from which to fetch data files by name\n"
        "  KERNSIEVE_ISA     the inner loops: avx512, avx2 or portable, with identical results\n"
        "  KERNSIEVE_PYTHON  the Python that runs report, compare and plug-ins\n"
        "  CC                the compiler of plug-ins (default: cc)\n"
        "  XDG_CACHE_HOME    holds fetched data and compiled plug-ins (default: ~/.cache)\n");
}

static void print_version(ksv_scope *scope) {
    ksv_provenance here = ksv_provenance_here(scope);
    printf("kernsieve %s\n", KSV_VERSION);
    for (size_t i = 0; i < KSV_FIELDS; i++)
        if (*here.fields[i] && i != KSV_PROGRAM_VERSION)
            printf("%s: %s\n", ksv_field_names[i], here.fields[i]);
}

static const ksv_command *find_command(ksv_scope *scope, const char *name) {
    const char *names[KSV_COUNT_OF(commands) + 1] = {NULL};
    for (size_t i = 0; i < KSV_COUNT_OF(commands); i++)
        names[i] = commands[i]->name;
    return commands[ksv_name_require(scope, names, name, "command")];
}

static void parse(ksv_scope *scope, void *context) {
    invocation *self = context;
    self->wants_help =
        !ksv_arguments_parse(scope, &self->arguments, self->count - 2, self->words + 2);
    for (const char **path = self->arguments.plugins; *path && !self->wants_help; path++)
        ksv_plugin_load(scope, *path);
}

static void dispatch(ksv_scope *scope, void *context) {
    invocation *self = context;
    const char *first = self->words[1];
    if (ksv_equal(first, "--version")) {
        print_version(scope);
    } else if (ksv_equal(first, "--help") || ksv_equal(first, "-h") || ksv_equal(first, "help")) {
        if (self->count > 2 && !find_command(scope, self->words[2])->run)
            ksv_hand_over(scope, (char *[]){self->words[2], "--help", NULL});
        else if (self->count > 2)
            ksv_print_help(find_command(scope, self->words[2]));
        else
            print_usage(stdout);
    } else if (!find_command(scope, first)->run) {
        ksv_hand_over(scope, self->words + 1);
    } else {
        self->arguments =
            (ksv_arguments){.command = find_command(scope, first), .world = &self->world};
        if (self->arguments.command->uses_mpi) {
            ksv_catch_stop_signals(); /* before MPI starts, when they would be fatal */
            self->world = ksv_world_start(scope);
        }
        ksv_world_do(&self->world, scope, parse, self);
        if (!self->wants_help)
            self->arguments.command->run(scope, &self->arguments);
        else if (self->world.rank == 0)
            ksv_print_help(self->arguments.command);
    }
    if (fflush(stdout) != 0 || ferror(stdout))
        ksv_fail(scope, KSV_FAILED, "cannot write to standard output: %s", strerror(errno));
}

/* As it is loaded, OpenBLAS starts a thread with a large buffer for each processor, and under
 * `ulimit -v` waits for those for ever. No variable can be set so early, but it can be shown one.
 */
static cpu_set_t processors;

static void hide_processors(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    unsigned current = 0;
    syscall(SYS_getcpu, &current, NULL, NULL); /* so early, glibc 2.28's sched_getcpu crashes */
    CPU_SET(current, &one);
    if (sched_getaffinity(0, sizeof processors, &processors) == 0)
        sched_setaffinity(0, sizeof one, &one);
}

__attribute__((used, section(".preinit_array"))) static void (*const before_libraries)(void) =
    hide_processors;

int main(int count, char **words) {
    sched_setaffinity(0, sizeof processors, &processors);
    if (count < 2) {
        print_usage(stderr);
        return KSV_BAD_INPUT;
    }
    (void)signal(SIGXFSZ, SIG_IGN); /* the write then fails, with a message */
    ksv_keep_freed_memory();
    ksv_h5_start();
    ksv_blas_use_one_thread();
    invocation self = {.count = count, .words = words, .world = {.size = 1, .on_node = 1}};
    ksv_error error = {"out of memory"};
    ksv_scope *scope = ksv_scope_new();
    ksv_status status = scope ? ksv_try(scope, dispatch, &self, &error) : KSV_FAILED;
    (void)fflush(stdout); /* so that the message comes last */
    if (status != KSV_OK && *error.message)
        ksv_say("kernsieve: %s", error.message);
    ksv_scope_free(scope);
    ksv_world_finish(&self.world);
    return (int)status;
}
