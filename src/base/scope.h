/* Ownership and failure. A scope owns memory, clean-ups and child scopes. A failure unwinds to the
 * innermost ksv_try, which returns it as a status; freeing the scope then releases everything. */
#pragma once

#include "kernsieve/status.h"

#include <stddef.h>

#define KSV_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define KSV_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

typedef struct ksv_scope ksv_scope;
typedef void ksv_work(ksv_scope *scope, void *context);

/* NULL if memory is short. Use it only inside ksv_try. */
ksv_scope *ksv_scope_new(void);
ksv_scope *ksv_scope_child(ksv_scope *parent);
/* Releases in reverse order of acquisition. Accepts NULL. */
void ksv_scope_free(ksv_scope *scope);
/* Failures raised on this scope begin with `place`, such as "study.yaml:4". NULL clears it. */
void ksv_scope_place(ksv_scope *scope, const char *place);
/* A place that all scopes of one root share, for numeric/threads.h. */
void **ksv_scope_crew(ksv_scope *scope);

ksv_status ksv_try(ksv_scope *scope, ksv_work *work, void *context, ksv_error *error);
_Noreturn void ksv_fail(ksv_scope *scope, ksv_status status, const char *format, ...) KSV_PRINTF(3);

/* Zeroed and aligned to 64 bytes. Never NULL. */
void *ksv_alloc(ksv_scope *scope, size_t count, size_t size) __attribute__((returns_nonnull));
/* The same, on huge pages where the system has them: for large arrays that are used whole. */
void *ksv_alloc_huge(ksv_scope *scope, size_t count, size_t size) __attribute__((returns_nonnull));
/* A copy of so many items. */
void *ksv_duplicate(ksv_scope *scope, const void *items, size_t count, size_t size)
    __attribute__((returns_nonnull));
/* Makes room for `count` items, at least doubling. New room is zeroed. `block` may be NULL. */
void *ksv_grow(ksv_scope *scope, void *block, size_t count, size_t size)
    __attribute__((returns_nonnull));
/* Frees a block before its scope ends. Accepts NULL. */
void ksv_release(void *block);
/* A zeroed block that is passed to `clean_up`, which must not fail, just before it is freed. */
void *ksv_resource(ksv_scope *scope, size_t size, void (*clean_up)(void *))
    __attribute__((returns_nonnull));

static inline size_t ksv_min(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t ksv_max(size_t a, size_t b) {
    return a > b ? a : b;
}

/* −1, 0 or 1, for qsort. */
#define KSV_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline size_t ksv_ceil_div(size_t a, size_t b) {
    return a ? (a - 1) / b + 1 : 0;
}

/* Closes the gap that item `index` of `count` leaves, and zeroes the last place. */
void ksv_remove_item(void *items, size_t count, size_t index, size_t size);
