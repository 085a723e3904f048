/* Plug-ins in Python. */
#pragma once

#include "plugins/contents.h"
#include "plugins/host.h"

ksv_plugin_contents ksv_python_open(ksv_scope *scope, ksv_plugin_file *file);

/* A class or a function of the file. */
typedef struct {
    ksv_host *host;
    const char *
        *keywords; /* of its parameters, some of which we have had to rename; NULL for ours */
} ksv_callable;

/* The request `what` on `object`: its name, a seed from the stream, and the settings that are not
 * the defaults. */
const char *const *ksv_python_call(ksv_scope *scope, const ksv_callable *callable, const char *what,
                                   const char *object, const ksv_settings *settings,
                                   ksv_random random);
/* Fills in the functions. The rule is its ksv_callable. */
void ksv_python_learner(ksv_learner_type *type);
/* What the learner's method `operations` returns. */
double ksv_python_operations(const ksv_learner *learner);
