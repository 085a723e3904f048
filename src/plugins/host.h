/* The Python process that runs one plug-in; host.py is its side. Being a process, it leaves our
 * program free of Python, and its libraries apart from ours. */
#pragma once

#include "learners/learner.h"
#include "plugins/file.h"

typedef struct ksv_host ksv_host;

typedef struct {
    const void *data;
    size_t length;
} ksv_bytes;

typedef struct {
    const char *const *words; /* the request's name, and its arguments; ends with NULL */
    ksv_bytes blocks[2];
    ksv_status on_error;
    const ksv_learner *reporter; /* whose observer may stop the wait; may be NULL */
    /* Answers what the plug-in asks meanwhile; NULL if it cannot ask. */
    ksv_bytes (*serve)(ksv_scope *scope, const void *context, ksv_bytes question);
    const void *context;
} ksv_request_to_host;

/* The process starts with the first request, and ends with the scope. One whose request is
 * abandoned ends at once, and the next request starts another. */
ksv_host *ksv_host_new(ksv_scope *scope, const ksv_plugin_file *file);
/* The answer belongs to `scope`. An exception is a failure. */
ksv_buffer ksv_host_ask(ksv_host *host, ksv_scope *scope, ksv_request_to_host request);
/* The processor time that its process has taken; 0 if none runs. */
double ksv_host_seconds(const ksv_host *host);
/* A name for one of the host's objects, which is dropped when the scope ends. */
const char *ksv_host_name(ksv_host *host, ksv_scope *scope);
