/* facts.h: reads the runtime's private types, fields and symbols in a target, by their rows in
 * clr/facts.def.
 *
 * A fact that the symbol file should have and lacks is missing. The lookup then gives an absent
 * value or false, as for a null pointer, but it also adds a warning that names the fact, and the
 * target remembers it. So code that would take an absent value for "none" asks facts_missing after
 * its reads, and says "unknown" instead. A fact is looked up only when an answer needs it. */
#pragma once

#include "inspect/value.h"

/* The layout of a type, or NULL. */
const struct layout *fact_type(struct target *target, enum clr_fact type);
/* The struct or object at `address`, taken to be of this type or of one derived from it. */
struct target_value fact_at(struct target *target, enum clr_fact type, uint64_t address);
/* True if there is an object of this class, or of one derived from it, at `address`. */
bool fact_is_instance(struct target *target, enum clr_fact type, uint64_t address);
/* True if `layout` is this type, or derives from it. */
bool fact_is_base(enum clr_fact type, const struct layout *layout);

/* A field of `holder`, or of what `holder` points or refers to. */
struct target_value fact_field(struct target *target, struct target_value holder,
                               enum clr_fact field);
/* Reads that field as value_read does. */
bool fact_read(struct target *target, struct target_value holder, enum clr_fact field,
               uint64_t *out) __attribute__((warn_unused_result));
/* Finds a field in a type that need not be the field's owner, and so may well lack it. */
const struct member *fact_member(struct target *target, const struct layout *layout,
                                 enum clr_fact field, uint64_t *offset);
/* Finds a field by its spellings, and never takes its absence for a missing fact. */
const struct member *fact_try_member(struct target *target, const struct layout *layout,
                                     enum clr_fact field, uint64_t *offset);

/* A static member, managed or native, that is not per thread. Of the owner's spellings, only those
 * that start with `scope` are tried: "SVR::", or "" for all. */
struct target_value fact_static(struct target *target, enum clr_fact member, const char *scope);
/* The same for a native one, whose absence is not taken for a missing fact. */
struct target_value fact_try_native_static(struct target *target, enum clr_fact member,
                                           const char *scope);
struct target_value fact_global(struct target *target, enum clr_fact global);
bool fact_symbol(struct target *target, enum clr_fact symbol, uint64_t *address);
bool fact_enumerator(struct target *target, enum clr_fact enumerator, uint64_t *out);
/* True if a type's or a method's `name`, which may be NULL, starts with a spelling of the fact. */
bool fact_starts_name(enum clr_fact fact, const char *name);

/* For a caller that has found by itself that a fact is missing. */
void facts_note_missing(struct target *target, enum clr_fact fact);
/* A fact that was found missing so far and that the feature needs, or CLR_NONE. */
enum clr_fact facts_missing(const struct target *target, enum clr_feature feature);
/* The sentence that names a missing fact and says what is unknown. It lives in the target. */
const char *fact_complaint(struct target *target, enum clr_fact fact);
