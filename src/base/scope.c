#include "base/scope.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { ALIGNMENT = 64, SMALL_BLOCK = 896, HUGE_PAGE = 2 << 20 };

/* Sits just before each block, in a ring with the other blocks of its scope. */
typedef struct header {
    struct header *older, *newer;
    void *allocation;
    size_t bytes;
    void (*clean_up)(void *);
} header;

typedef struct {
    jmp_buf target;
    ksv_error *error;
    volatile ksv_status status;
} handler;

struct ksv_scope {
    header ring;
    ksv_scope *root;
    handler *handler; /* kept by the root, as is the crew */
    void *crew;
    const char *place;
};

static void open_scope(ksv_scope *scope, ksv_scope *root) {
    scope->ring.older = scope->ring.newer = &scope->ring;
    scope->root = root;
}

static void empty_scope(void *context) {
    ksv_scope *scope = context;
    while (scope->ring.older != &scope->ring)
        ksv_release(scope->ring.older + 1);
}

ksv_scope *ksv_scope_new(void) {
    ksv_scope *scope = calloc(1, sizeof *scope);
    if (scope)
        open_scope(scope, scope);
    return scope;
}

ksv_scope *ksv_scope_child(ksv_scope *parent) {
    ksv_scope *scope = ksv_resource(parent, sizeof *scope, empty_scope);
    open_scope(scope, parent->root);
    return scope;
}

void ksv_scope_free(ksv_scope *scope) {
    if (scope && scope->root == scope) {
        empty_scope(scope);
        free(scope);
    } else {
        ksv_release(scope);
    }
}

void ksv_scope_place(ksv_scope *scope, const char *place) {
    scope->place = place;
}

void **ksv_scope_crew(ksv_scope *scope) {
    return &scope->root->crew;
}

ksv_status ksv_try(ksv_scope *scope, ksv_work *work, void *context, ksv_error *error) {
    handler *outer = scope->root->handler;
    handler inner = {.error = error, .status = KSV_OK};
    scope->root->handler = &inner;
    if (setjmp(inner.target) == 0)
        work(scope, context);
    scope->root->handler = outer;
    return inner.status;
}

void ksv_fail(ksv_scope *scope, ksv_status status, const char *format, ...) {
    handler *innermost = scope->root->handler;
    char *message = innermost->error->message;
    size_t room = sizeof innermost->error->message;
    size_t used = scope->place ? (size_t)snprintf(message, room, "%.500s: ", scope->place) : 0;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message + used, room - used, format, arguments);
    va_end(arguments);
    innermost->status = status;
    longjmp(innermost->target, 1);
}

static void *alloc_aligned(ksv_scope *scope, size_t count, size_t size, size_t alignment) {
    size_t overhead = sizeof(header) + alignment;
    /* calloc leaves large blocks untouched, so room that is never used costs nothing. For small
     * ones it is the slower, since glibc's passes over the thread's cache. */
    bool is_possible = !size || count <= SIZE_MAX / 2 / size,
         is_small = count * size <= SMALL_BLOCK;
    char *allocation = !is_possible ? NULL
                       : is_small   ? malloc(count * size + overhead)
                                    : calloc(1, count * size + overhead);
    if (!allocation)
        ksv_fail(scope, KSV_FAILED, "out of memory: %.0f MB more were needed",
                 (double)count * (double)size / 1e6);
    char *block = allocation + overhead - (uintptr_t)(allocation + overhead) % alignment;
    header *head = (header *)block - 1;
    *head = (header){.older = scope->ring.older,
                     .newer = &scope->ring,
                     .allocation = allocation,
                     .bytes = count * size,
                     .clean_up = NULL};
    head->older->newer = head->newer->older = head;
    return is_small ? memset(block, 0, count * size) : block;
}

void *ksv_alloc(ksv_scope *scope, size_t count, size_t size) {
    return alloc_aligned(scope, count, size, ALIGNMENT);
}

void *ksv_alloc_huge(ksv_scope *scope, size_t count, size_t size) {
    size_t whole_pages = count * size / HUGE_PAGE * HUGE_PAGE;
    void *block = alloc_aligned(scope, count, size, whole_pages ? HUGE_PAGE : ALIGNMENT);
    if (whole_pages)
        (void)madvise(block, whole_pages, MADV_HUGEPAGE); /* only advice */
    return block;
}

void *ksv_grow(ksv_scope *scope, void *block, size_t count, size_t size) {
    size_t bytes = block ? ((header *)block - 1)->bytes : 0;
    if (block && count <= bytes / size)
        return block;
    void *larger = ksv_alloc(scope, ksv_max(count, 2 * (bytes / size)), size);
    if (block)
        memcpy(larger, block, bytes);
    ksv_release(block);
    return larger;
}

void ksv_release(void *block) {
    if (!block)
        return;
    header *head = (header *)block - 1;
    head->older->newer = head->newer;
    head->newer->older = head->older;
    if (head->clean_up)
        head->clean_up(block);
    free(head->allocation); // NOLINT(clang-analyzer-unix.Malloc): no longer in the ring
}

void *ksv_resource(ksv_scope *scope, size_t size, void (*clean_up)(void *)) {
    void *block = ksv_alloc(scope, 1, size);
    ((header *)block - 1)->clean_up = clean_up;
    return block;
}

void *ksv_duplicate(ksv_scope *scope, const void *items, size_t count, size_t size) {
    return memcpy(ksv_alloc(scope, count, size), items, count * size);
}

void ksv_remove_item(void *items, size_t count, size_t index, size_t size) {
    char *at = (char *)items + index * size;
    memmove(at, at + size, (count - index - 1) * size);
    memset((char *)items + (count - 1) * size, 0, size);
}
