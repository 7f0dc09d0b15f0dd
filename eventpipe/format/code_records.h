/* code_records.h: the payloads of the events that name a trace's methods and modules.
 *
 * The runtime's load events and its rundown have the same layouts, so these serve the agent, which
 * writes the first, and the tool, which adds the second. docs/tracing.md gives the fields. */
#pragma once

#include "profile/shared/sink.h"

struct method_record {
    uint64_t start, end; /* addresses in the process; the start is also the method's id */
    uint64_t module_id;
    const char *name; /* whole, such as "Shop.Order.Add(int)" */
    bool is_plumbing, is_native;
};

struct module_record {
    uint64_t id, assembly_id;
    uint32_t flags;
    const char *path;
};

/* Each appends one payload, of version 1 of its event. */
void method_record_write(const struct method_record *method, struct sink *out);
void module_record_write(const struct module_record *module, struct sink *out);

/* Where a name divides into the record's three fields. The namespace ends at `owner_end`, and the
 * signature is all that follows `name_end`. */
struct name_parts {
    size_t owner_end, name_start, name_end;
};

/* Readers always print a dot after the namespace, so the name divides at one: the last that is
 * outside brackets and before the parameters, or failing that the first. */
struct name_parts name_parts_of(const char *name);
