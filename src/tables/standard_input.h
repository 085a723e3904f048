#pragma once

#include "tables/reader.h"

/* Is done before each read, so several times a second while the input pauses. It must outlive the
 * reader. */
typedef struct {
    void (*run)(void *context);
    void *context;
} ksv_errand;

/* Rows of delimited text, each as soon as it has arrived. Standard output is flushed before any
 * wait. From now on SIGINT, SIGTERM, SIGHUP and SIGUSR1 end the input with KSV_STOPPED. */
ksv_reader *ksv_read_standard_input(ksv_scope *scope, const ksv_reading *reading,
                                    ksv_errand *errand);
/* Fails if one of those signals has come. */
void ksv_heed_signals(ksv_scope *scope);
