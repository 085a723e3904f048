/* YAML as a tree of texts. Values get their types later, from the parameter tables. */
#pragma once

#include "base/text.h"

typedef enum { KSV_SCALAR, KSV_SEQUENCE, KSV_MAPPING } ksv_node_kind;

typedef struct ksv_node {
    ksv_node_kind kind;
    const char *place;      /* such as "study.yaml, line 4" */
    const char *text;       /* of a scalar; NULL for YAML's null */
    const char *key;        /* in its mapping */
    struct ksv_node *items; /* may be shared through an alias, so never changed in place */
    size_t count;
} ksv_node;

ksv_node ksv_yaml_parse(ksv_scope *scope, const char *source, const char *text, size_t length);
/* NULL if the mapping lacks the key. */
const ksv_node *ksv_node_find(const ksv_node *mapping, const char *key);
/* Adds or replaces an entry. */
void ksv_node_put(ksv_scope *scope, ksv_node *mapping, const char *key, ksv_node value);
/* To a node that nothing else shares yet. */
void ksv_node_append(ksv_scope *scope, ksv_node *parent, ksv_node item);
/* A single value stands for a list of one. */
ksv_node ksv_node_as_list(ksv_scope *scope, const ksv_node *node);
/* The text as a YAML scalar in ASCII, quoted if it must be. */
const char *ksv_yaml_scalar(ksv_scope *scope, const char *text);

static inline const ksv_node *ksv_node_end(const ksv_node *parent) {
    return parent->count ? parent->items + parent->count : parent->items;
}
