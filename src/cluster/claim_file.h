/* The file in which ranks and tasks claim chunks, so that an idle one can take over those that have
 * not begun.
 *
 * A chunk is locked from when it is begun until its runs are saved, and gets a new mark at both
 * times. So it is free if it is not locked, and has the mark that it had when this job began. What
 * a dead process held is free for the next job. Where locks or writes fail, work may be repeated,
 * but none is lost. */
#pragma once

#include "base/text.h"

typedef struct ksv_claim_file ksv_claim_file;

/* With no path, it is this process's alone. */
ksv_claim_file *ksv_claims_open(ksv_scope *scope, const char *path, size_t tasks, size_t chunks);

/* Until the scope ends, the task counts as at work. */
void ksv_claims_attend(ksv_claim_file *claims, size_t task);
void ksv_claims_sign_off(ksv_claim_file *claims, size_t task);
bool ksv_claims_is_at_work(const ksv_claim_file *claims, size_t task);
/* As last seen. */
bool ksv_claims_has_signed_off(const ksv_claim_file *claims, size_t task);

/* Reads all marks again, which spares claims that would fail. */
void ksv_claims_look(ksv_claim_file *claims);
bool ksv_claim_chunk(ksv_claim_file *claims, size_t chunk);
/* Its runs are computed, and the next save will hold them. */
void ksv_claims_finish(ksv_claim_file *claims, size_t chunk);
void ksv_claims_note_save(ksv_claim_file *claims);
