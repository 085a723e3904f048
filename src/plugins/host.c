#include "plugins/host.h"

#include "base/clock.h"
#include "plugins/contents.h"
#include "system/text_file.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

extern const char ksv_host_script[];

/* Reads the script from the socket. The working folder's files must not stand in for libraries. */
#define PRELUDE                                                                                    \
    "import sys; sys.path[:] = filter(None, sys.path); import os, socket; "                        \
    "exec(socket.socket(fileno=os.dup(0)).recv(%zu, socket.MSG_WAITALL))"

enum { MILLISECONDS_BETWEEN_REPORTS = 100, NAME_BYTES = 24 };

struct ksv_host {
    const ksv_plugin_file *file;
    ksv_buffer source;
    pid_t process; /* 0 if none runs */
    int socket;
    bool is_busy;
    size_t names;
};

/* Returns its status, as waitpid gives it. */
static int end(ksv_host *host) {
    int status = 0;
    if (host->process == 0)
        return status;
    if (host->is_busy)
        kill(host->process, SIGKILL);
    close(host->socket);
    while (waitpid(host->process, &status, 0) < 0 && errno == EINTR)
        continue;
    host->process = 0;
    host->is_busy = false;
    return status;
}

static void close_host(void *host) {
    end(host);
}

static void end_if_busy(void *host) {
    if ((*(ksv_host **)host)->is_busy)
        end(*(ksv_host **)host);
}

ksv_host *ksv_host_new(ksv_scope *scope, const ksv_plugin_file *file) {
    ksv_buffer source = ksv_read_all(scope, file->path, KSV_MOST_SOURCE_BYTES);
    ksv_host *host = ksv_resource(scope, sizeof *host, close_host);
    *host = (ksv_host){.file = file, .source = source};
    return host;
}

double ksv_host_seconds(const ksv_host *host) {
    clockid_t clock;
    return host->process && clock_getcpuclockid(host->process, &clock) == 0 ? ksv_seconds_on(clock)
                                                                            : 0;
}

static const char *python(void) {
    const char *name = getenv("KERNSIEVE_PYTHON");
    return name && *name ? name : "python3";
}

/* Its standard input is the socket. Stop signals, which Slurm and a terminal send to it too, wait
 * until it can ignore them. */
static void spawn(ksv_host *host, ksv_scope *scope) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        ksv_fail_system(scope, KSV_FAILED, "start", python());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    setenv("PYTHONHASHSEED", "0", true); /* the order of a set can change a sum */
    const char *words[] = {
        python(), "-B", "-u", "-c", ksv_format(scope, PRELUDE, strlen(ksv_host_script)), NULL};
    pid_t process;
    int problem =
        posix_spawnp(&process, words[0], &actions, &attributes, (char *const *)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    if (problem) {
        close(ends[0]);
        ksv_fail(scope, KSV_BAD_INPUT,
                 "%s needs Python, and '%s' cannot be started (%s); name one in KERNSIEVE_PYTHON",
                 host->file->name, python(), strerror(problem));
    }
    host->process = process;
    host->socket = ends[0];
}

static bool send_all(const ksv_host *host, ksv_bytes bytes) {
    for (size_t done = 0; done < bytes.length;) {
        ssize_t count =
            send(host->socket, (const char *)bytes.data + done, bytes.length - done, MSG_NOSIGNAL);
        if (count < 0 && errno != EINTR)
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

/* Three lengths, and then the words, each ending with a NUL, and the two blocks. */
static bool send_request(const ksv_host *host, ksv_bytes words, const ksv_bytes *blocks) {
    uint64_t lengths[] = {words.length, blocks[0].length, blocks[1].length};
    return send_all(host, (ksv_bytes){lengths, sizeof lengths}) && send_all(host, words) &&
           send_all(host, blocks[0]) && send_all(host, blocks[1]);
}

static bool receive_all(const ksv_host *host, void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t count = recv(host->socket, (char *)bytes + done, length - done, 0);
        if (count == 0 || (count < 0 && errno != EINTR))
            return false;
        done += count > 0 ? (size_t)count : 0;
    }
    return true;
}

static _Noreturn void fail_by_death(ksv_host *host, ksv_scope *scope, ksv_status status) {
    host->is_busy = false;
    int how = end(host);
    ksv_fail(scope, status, "%s: %s ended %s", host->file->name, python(),
             WIFSIGNALED(how)
                 ? ksv_format(scope, "by signal %d (%s)", WTERMSIG(how), strsignal(WTERMSIG(how)))
                 : ksv_format(scope, "with status %d", WEXITSTATUS(how)));
}

typedef enum { ANSWER, FAILURE, QUESTION } message_kind;

static message_kind receive(ksv_host *host, ksv_scope *scope, const ksv_request_to_host *request,
                            ksv_buffer *message) {
    while (request->reporter && poll(&(struct pollfd){.fd = host->socket, .events = POLLIN}, 1,
                                     MILLISECONDS_BETWEEN_REPORTS) <= 0)
        ksv_learner_report(request->reporter, 0);
    struct {
        uint64_t kind, length;
    } head;
    if (!receive_all(host, &head, sizeof head))
        fail_by_death(host, scope, request->on_error);
    *message = (ksv_buffer){
        .scope = scope, .data = ksv_alloc(scope, head.length + 1, 1), .length = head.length};
    if (!receive_all(host, message->data, message->length))
        fail_by_death(host, scope, request->on_error);
    return (message_kind)head.kind;
}

static ksv_buffer exchange(ksv_host *host, ksv_scope *scope, ksv_request_to_host request) {
    ksv_host **guard = ksv_resource(scope, sizeof(ksv_host *), end_if_busy);
    *guard = host;
    ksv_buffer words = ksv_buffer_new(scope);
    for (const char *const *word = request.words; *word; word++)
        ksv_buffer_add(&words, *word, strlen(*word) + 1);
    host->is_busy = true;
    bool is_alive = send_request(host, (ksv_bytes){words.data, words.length}, request.blocks);
    ksv_release(words.data);
    ksv_buffer answer = {0};
    message_kind kind = FAILURE;
    while (is_alive && (kind = receive(host, scope, &request, &answer)) == QUESTION) {
        ksv_scope *brief = ksv_scope_child(scope);
        is_alive =
            request.serve && send_all(host, request.serve(brief, request.context,
                                                          (ksv_bytes){answer.data, answer.length}));
        ksv_scope_free(brief);
        ksv_release(answer.data);
    }
    if (!is_alive)
        fail_by_death(host, scope, request.on_error);
    host->is_busy = false;
    ksv_release(guard);
    if (kind == FAILURE)
        ksv_fail(scope, request.on_error, "%s", answer.data);
    return answer;
}

ksv_buffer ksv_host_ask(ksv_host *host, ksv_scope *scope, ksv_request_to_host request) {
    end_if_busy(&host);
    if (host->process == 0) {
        spawn(host, scope);
        send_all(host, (ksv_bytes){ksv_host_script, strlen(ksv_host_script)});
        exchange(host, scope,
                 (ksv_request_to_host){.words = (const char *[]){"load", host->file->path, NULL},
                                       .blocks = {{host->source.data, host->source.length}},
                                       .on_error = request.on_error});
    }
    return exchange(host, scope, request);
}

/* The request that drops an object, which gets no answer. */
typedef struct {
    const ksv_host *host;
    char words[sizeof "drop" + NAME_BYTES];
} farewell;

static void drop(void *context) {
    const farewell *self = context;
    if (self->host->process != 0 && !self->host->is_busy)
        send_request(self->host, (ksv_bytes){self->words, sizeof self->words}, (ksv_bytes[2]){0});
}

const char *ksv_host_name(ksv_host *host, ksv_scope *scope) {
    farewell *self = ksv_resource(scope, sizeof *self, drop);
    *self = (farewell){.host = host, .words = "drop"};
    (void)snprintf(self->words + sizeof "drop", NAME_BYTES, "%zu", host->names++);
    return self->words + sizeof "drop";
}
