#include "system/process.h"

#include "system/files.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

int ksv_process_run(const char *const *words, ksv_buffer *output, bool with_messages) {
    int ends[2], status = 0;
    if (pipe2(ends, O_CLOEXEC) != 0)
        ksv_fail_system(output->scope, KSV_FAILED, "start", words[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    if (with_messages)
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    bool has_started =
        posix_spawnp(&child, words[0], &actions, NULL, (char *const *)words, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char block[65536];
    for (ssize_t count; (count = read(ends[0], block, sizeof block)) > 0;)
        ksv_buffer_add(output, block, (size_t)count);
    close(ends[0]);
    if (!has_started || waitpid(child, &status, 0) < 0)
        return -1;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
