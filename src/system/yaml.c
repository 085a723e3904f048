#include "system/yaml.h"

#include <ctype.h>
#include <stdlib.h>
#include <yaml.h>

/* libyaml is quadratic in the depth, and the look-ups here in the other two. */
enum { DEEPEST = 8, MOST_KEYS = 500, MOST_ANCHORS = 1000 };

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    ksv_scope *scope;
    const char *source, *place;
    size_t line;
    ksv_node anchors; /* a mapping from their names */
} reader;

static void close_reader(void *context) {
    reader *self = context;
    yaml_event_delete(&self->event);
    yaml_parser_delete(&self->parser);
}

static yaml_event_type_t advance(reader *self) {
    yaml_event_delete(&self->event);
    const yaml_parser_t *parser = &self->parser;
    if (!yaml_parser_parse(&self->parser, &self->event)) {
        if (parser->error == YAML_READER_ERROR)
            ksv_fail(self->scope, KSV_BAD_INPUT, "%s, byte %zu: %s; save it as UTF-8 text",
                     self->source, parser->problem_offset + 1, parser->problem);
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s, line %zu: not valid YAML: %s%s", self->source,
                 parser->problem_mark.line + 1, parser->problem ? parser->problem : "out of memory",
                 parser->buffer.pointer < parser->buffer.last && *parser->buffer.pointer == '\t'
                     ? "; indent with spaces, not tabs"
                     : "");
    }
    if (self->line != self->event.start_mark.line + 1) {
        self->line = self->event.start_mark.line + 1;
        self->place = ksv_format(self->scope, "%s, line %zu", self->source, self->line);
    }
    return self->event.type;
}

void ksv_node_append(ksv_scope *scope, ksv_node *parent, ksv_node item) {
    parent->items = ksv_grow(scope, parent->items, parent->count + 1, sizeof item);
    parent->items[parent->count++] = item;
}

static ksv_node read_node(reader *self, size_t depth);

/* "<<" brings in the entries of another mapping that this one lacks. */
static void merge(reader *self, ksv_node *mapping, const ksv_node *other) {
    if (other->kind != KSV_MAPPING)
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s: << needs one mapping to merge", other->place);
    for (size_t i = 0; i < other->count; i++)
        if (!ksv_node_find(mapping, other->items[i].key))
            ksv_node_append(self->scope, mapping, other->items[i]);
}

static void read_entries(reader *self, ksv_node *mapping, size_t depth) {
    ksv_node merged = {.kind = KSV_MAPPING};
    while (advance(self) != YAML_MAPPING_END_EVENT) {
        ksv_node key = read_node(self, depth);
        if (key.kind != KSV_SCALAR || !key.text)
            ksv_fail(self->scope, KSV_BAD_INPUT, "%s: a key must be a name", key.place);
        advance(self);
        ksv_node value = read_node(self, depth);
        const ksv_node *before = mapping->count ? &mapping->items[mapping->count - 1] : NULL;
        if (isdigit((unsigned char)key.text[0]) && value.kind == KSV_SCALAR && !value.text &&
            before && before->text)
            ksv_fail(self->scope, KSV_BAD_INPUT,
                     "%s: %s is '%.40s,%.40s'; write a decimal point, not a comma, or put a list "
                     "in [brackets]",
                     key.place, before->key, before->text, key.text);
        if (ksv_node_find(mapping, key.text) || (merged.key && ksv_equal(key.text, "<<")))
            ksv_fail(self->scope, KSV_BAD_INPUT, "%s: duplicate key '%.80s'", key.place, key.text);
        if (mapping->count + merged.count >= MOST_KEYS)
            ksv_fail(self->scope, KSV_BAD_INPUT, "%s: more than %d keys", key.place, MOST_KEYS);
        value.key = key.text;
        value.place = key.place;
        if (ksv_equal(key.text, "<<"))
            merged = value;
        else
            ksv_node_append(self->scope, mapping, value);
    }
    merge(self, mapping, &merged);
}

static const char *scalar_text(const reader *self) {
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    const char *text = (const char *)self->event.data.scalar.value;
    bool is_null =
        self->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE && ksv_is_listed(nulls, text);
    return is_null ? NULL : ksv_format(self->scope, "%s", text);
}

static const char *anchor_name(const reader *self) {
    const yaml_event_t *event = &self->event;
    const yaml_char_t *name = event->type == YAML_ALIAS_EVENT    ? event->data.alias.anchor
                              : event->type == YAML_SCALAR_EVENT ? event->data.scalar.anchor
                              : event->type == YAML_SEQUENCE_START_EVENT
                                  ? event->data.sequence_start.anchor
                                  : event->data.mapping_start.anchor;
    return name ? ksv_format(self->scope, "%s", (const char *)name) : NULL;
}

/* An anchor is known only once its node is complete, so no alias can form a cycle. */
static ksv_node read_node(reader *self, size_t depth) {
    ksv_node node = {.kind = KSV_SCALAR, .place = self->place};
    const char *anchor = anchor_name(self);
    if (depth > DEEPEST || self->anchors.count > MOST_ANCHORS)
        ksv_fail(self->scope, KSV_BAD_INPUT, "%s: more than %d levels of nesting or %d anchors",
                 node.place, DEEPEST, MOST_ANCHORS);
    if (self->event.type == YAML_ALIAS_EVENT) {
        for (size_t i = self->anchors.count; i-- > 0;)
            if (ksv_equal(self->anchors.items[i].key, anchor))
                return self->anchors.items[i];
        ksv_fail(self->scope, KSV_BAD_INPUT,
                 "%s: the alias *%.80s refers to nothing that ends before it", node.place, anchor);
    }
    if (self->event.type == YAML_SCALAR_EVENT) {
        node.text = scalar_text(self);
    } else if (self->event.type == YAML_SEQUENCE_START_EVENT) {
        node.kind = KSV_SEQUENCE;
        while (advance(self) != YAML_SEQUENCE_END_EVENT)
            ksv_node_append(self->scope, &node, read_node(self, depth + 1));
    } else {
        node.kind = KSV_MAPPING;
        read_entries(self, &node, depth + 1);
    }
    node.key = anchor;
    if (anchor)
        ksv_node_append(self->scope, &self->anchors, node);
    return node;
}

ksv_node ksv_yaml_parse(ksv_scope *scope, const char *source, const char *text, size_t length) {
    reader *self = ksv_resource(scope, sizeof *self, close_reader);
    self->scope = scope;
    self->source = source;
    if (!yaml_parser_initialize(&self->parser))
        ksv_fail(scope, KSV_FAILED, "out of memory");
    yaml_parser_set_input_string(&self->parser, (const unsigned char *)text, length);
    advance(self);
    if (advance(self) == YAML_STREAM_END_EVENT)
        ksv_fail(scope, KSV_BAD_INPUT, "%s is empty", source);
    advance(self);
    ksv_node root = read_node(self, 0);
    advance(self);
    if (advance(self) != YAML_STREAM_END_EVENT)
        ksv_fail(scope, KSV_BAD_INPUT, "%s: a second document begins; keep one in a file",
                 self->place);
    ksv_release(self);
    return root;
}

const ksv_node *ksv_node_find(const ksv_node *mapping, const char *key) {
    for (size_t i = 0; mapping->kind == KSV_MAPPING && i < mapping->count; i++)
        if (ksv_equal(mapping->items[i].key, key))
            return &mapping->items[i];
    return NULL;
}

void ksv_node_put(ksv_scope *scope, ksv_node *mapping, const char *key, ksv_node value) {
    const ksv_node *old = ksv_node_find(mapping, key);
    size_t index = old ? (size_t)(old - mapping->items) : mapping->count;
    ksv_node *items = ksv_alloc(scope, mapping->count + 1, sizeof *items);
    for (size_t i = 0; i < mapping->count; i++)
        items[i] = mapping->items[i];
    items[index] = value;
    items[index].key = key;
    mapping->items = items;
    mapping->count += !old;
}

ksv_node ksv_node_as_list(ksv_scope *scope, const ksv_node *node) {
    if (node->kind == KSV_SEQUENCE)
        return *node;
    ksv_node list = {.kind = KSV_SEQUENCE, .place = node->place, .key = node->key};
    ksv_node_append(scope, &list, *node);
    return list;
}

static void close_emitter(void *emitter) {
    yaml_emitter_delete(emitter);
}

const char *ksv_yaml_scalar(ksv_scope *scope, const char *text) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-/";
    if (!text[strspn(text, plain)] && isalnum((unsigned char)text[*text == '-']) &&
        strcasecmp(text, "null") != 0)
        return text;
    /* A fixed buffer, since a failure must not unwind through libyaml. An escape takes at most four
     * bytes for one, and the quotes and the document's end a few more. */
    size_t room = 4 * strlen(text) + 16, length;
    char *out = ksv_alloc(scope, room + 1, 1);
    yaml_emitter_t *emitter = ksv_resource(scope, sizeof *emitter, close_emitter);
    yaml_document_t document;
    if (!yaml_emitter_initialize(emitter) ||
        !yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1))
        ksv_fail(scope, KSV_FAILED, "out of memory");
    yaml_emitter_set_output_string(emitter, (unsigned char *)out, room, &length);
    yaml_emitter_set_width(emitter, -1);
    bool is_valid = yaml_document_add_scalar(&document, NULL, (yaml_char_t *)text, -1,
                                             YAML_DOUBLE_QUOTED_SCALAR_STYLE);
    if (!yaml_emitter_dump(emitter, &document) || !is_valid)
        ksv_fail(scope, KSV_BAD_INPUT, "'%.80s' is not UTF-8 text", text);
    ksv_release(emitter);
    out[strcspn(out, "\n")] = '\0';
    return out;
}
