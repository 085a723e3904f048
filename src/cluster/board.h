/* The file in which ranks and tasks claim lots, so that an idle one can take over those that have
 * not begun.
 *
 * A lot is locked from when it is begun until its runs are saved, and gets a new mark at both
 * times. So it is free if it is not locked, and has the mark that it had when this job began. What
 * a dead process held is free for the next job. Where locks or writes fail, work may be repeated,
 * but none is lost. */
#ifndef KSV_BOARD_H
#define KSV_BOARD_H

#include "base/text.h"

typedef struct ksv_board ksv_board;

/* With no path, it is this process's alone. */
ksv_board *ksv_board_open(ksv_scope *scope, const char *path, size_t tasks, size_t lots);

/* Until the scope ends, the task counts as at work. */
void ksv_board_attend(ksv_board *board, size_t task);
void ksv_board_sign_off(ksv_board *board, size_t task);
bool ksv_board_is_at_work(const ksv_board *board, size_t task);
/* As last seen. */
bool ksv_board_has_signed_off(const ksv_board *board, size_t task);

/* Reads all marks again, which spares claims that would fail. */
void ksv_board_look(ksv_board *board);
bool ksv_board_claim(ksv_board *board, size_t lot);
/* Its runs are computed, and the next save will hold them. */
void ksv_board_finish(ksv_board *board, size_t lot);
void ksv_board_note_save(ksv_board *board);

#endif
