#include "cluster/assignment.h"

#include "cluster/claim_file.h"
#include "store/folder.h"
#include "system/locks.h"

#include <inttypes.h>

static const char *path_of(ksv_scope *scope, const ksv_assignment_request *self, const char *more,
                           const char *suffix) {
    const ksv_catalog *catalog = self->catalog;
    ksv_buffer text = ksv_buffer_new(scope);
    ksv_buffer_print(&text, "%zu %u %zu %s %s %s", catalog->trials, self->selection, self->tasks,
                     more, catalog->provenance.fields[KSV_RECORD],
                     catalog->provenance.fields[KSV_SOURCE_DIGEST]);
    for (size_t i = 0; i < catalog->configs; i++)
        ksv_buffer_print(&text, " %s", catalog->keys[i]);
    return ksv_format(scope, "%s/" KSV_WORK_NAME "/%.*s%s", self->folder, KSV_KEY_LENGTH,
                      ksv_text_checksum(scope, text.data), suffix);
}

const char *ksv_claims_path(ksv_scope *scope, const ksv_assignment_request *self, uint64_t job) {
    unsigned char digest[KSV_DIGEST_BYTES];
    ksv_sha256(scope, self->assigned, ksv_run_count(self->catalog), digest);
    return path_of(scope, self,
                   ksv_format(scope, "%s %" PRIu64, ksv_hex(scope, digest, sizeof digest), job),
                   ".board");
}

static bool is_spent(ksv_scope *scope, const ksv_assignment_request *self) {
    const ksv_claim_file *claims =
        ksv_claims_open(scope, ksv_claims_path(scope, self, 0), self->tasks, 0);
    size_t ended = 0;
    if (!ksv_claims_has_signed_off(claims, self->task))
        return false;
    for (size_t task = 0; task < self->tasks; task++) {
        if (ksv_claims_is_at_work(claims, task))
            return false;
        ended += ksv_claims_has_signed_off(claims, task);
    }
    return 2 * ended > self->tasks;
}

static void read_or_assign(ksv_scope *scope, const ksv_assignment_request *self) {
    const char *path = path_of(scope, self, "", ".deal");
    size_t runs = ksv_run_count(self->catalog);
    bool holds = ksv_exists(path) && ksv_file_read(ksv_file_open(scope, path, KSV_FAILED), 0,
                                                   self->assigned, runs) == runs;
    for (size_t run = 0; run < runs && holds; run++)
        holds = self->assigned[run] || !self->missing[run];
    if (holds && !is_spent(scope, self))
        return;
    memcpy(self->assigned, self->missing, runs);
    ksv_file *draft = ksv_draft_new(scope, ksv_folder_of(scope, path));
    ksv_file_write(draft, self->assigned, runs);
    ksv_draft_publish(draft, path);
}

typedef struct {
    ksv_assignment_request request;
    ksv_scope *scope; /* of the job */
} joining;

/* The task is seen at work before the next one looks. */
static void join(ksv_scope *scope, void *context) {
    const joining *self = context;
    const ksv_assignment_request *request = &self->request;
    read_or_assign(scope, request);
    ksv_claims_attend(
        ksv_claims_open(self->scope, ksv_claims_path(scope, request, 0), request->tasks, 0),
        request->task);
}

void ksv_join_assignment(ksv_scope *scope, ksv_assignment_request request) {
    ksv_do_locked(scope, ksv_format(scope, "%s/" KSV_WORK_NAME "/lock", request.folder), join,
                  &(joining){request, scope});
}
