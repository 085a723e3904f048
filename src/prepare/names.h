/* Names and categories as people spell them. */
#pragma once

#include "base/text.h"

bool ksv_is_ascii(const char *text);
/* The text in Unicode's composed form. Text that is not UTF-8 stays as it is. */
const char *ksv_composed(ksv_scope *scope, const char *text);
/* What two spellings of one column's name share: composed, in one letter case, and without the #
 * or % that makes a header look like a comment. */
const char *ksv_loose_name(ksv_scope *scope, const char *name);
/* The one of `count` names that is another spelling of `name`; else `count`. Refuses several. */
size_t ksv_find_respelt(ksv_scope *scope, const char *const *names, size_t count, const char *name);
/* The first such name; else `count`. */
size_t ksv_first_spelling(ksv_scope *scope, const char *const *names, size_t count,
                          const char *name);
/* Only * is special in the pattern. */
bool ksv_name_matches(ksv_scope *scope, const char *pattern, const char *name);
/* Such as Id, row, user_id or PassengerId. */
bool ksv_is_identifier_name(const char *name);
