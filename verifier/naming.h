/* naming.h: what to call an entry. */
#pragma once

#include "verifier/info.h"

/* The entry that holds the name: the entry itself, or its declaration or abstract origin. */
const struct info_entry *naming_source(const struct debug_info *info,
                                       const struct info_entry *entry);
/* The C# name inside a linkage name of the form _Z<length><name>, or NULL. */
const char *naming_demangle(const char *linkage_name);
/* Adds the names of the enclosing namespaces and types and the entry's own, joined by dots. */
void naming_qualify(const struct debug_info *info, const struct info_entry *entry,
                    struct buffer *out);
/* Adds a name for a report: `Shop.Order`, `Shop.Order.Add` or `Shop.Order.Add: count`. */
void naming_describe(const struct debug_info *info, const struct info_entry *entry,
                     struct buffer *out);
