/* facts.h: the table in facts.def, as C.
 *
 * A fact is one private name of the runtime: a type, a field or a symbol. A feature is an answer
 * that needs some facts, and is unknown where a symbol file lacks one of them. inspect/facts.h
 * reads facts in a target. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum clr_fact {
    CLR_NONE,
#define CLR_FACT(id, kind, owner, feature, spellings) CLR_##id,
#include "clr/facts.def"
    CLR_FACT_COUNT
};

enum clr_kind {
    /* Types that every program has. */
    CLR_KIND_NATIVE_TYPE = 1,
    CLR_KIND_MANAGED_TYPE,
    /* Types that depend on the program or the version. Only their members can be missing. */
    CLR_KIND_NATIVE_TYPE_IF_USED,
    CLR_KIND_MANAGED_TYPE_IF_USED,
    /* Members of the owner. */
    CLR_KIND_FIELD,
    CLR_KIND_STATIC,
    CLR_KIND_ENUMERATOR,

    CLR_KIND_GLOBAL, /* a C++ variable that the DWARF describes */
    CLR_KIND_SYMBOL, /* an ELF symbol */
    CLR_KIND_NAME,   /* part of a name to recognise, whose absence cannot be told */
};

enum clr_feature {
    CLR_FEATURE_NONE,
    CLR_FEATURE_THREADS,
    CLR_FEATURE_THREAD_STATICS,
    CLR_FEATURE_THREAD_IDS,
    CLR_FEATURE_THREAD_NAMES,
    CLR_FEATURE_THREAD_STATES,
    CLR_FEATURE_WAITS,
    CLR_FEATURE_TRANSITIONS,
    CLR_FEATURE_SAVED_REGISTERS,
    CLR_FEATURE_HIJACKS,
    CLR_FEATURE_CURRENT_EXCEPTIONS,
    CLR_FEATURE_EXCEPTIONS,
    CLR_FEATURE_THROW_EVENTS,
    CLR_FEATURE_DEATHS,
    CLR_FEATURE_STRINGS,
    CLR_FEATURE_HEAP,
    CLR_FEATURE_COLLECTIONS,
    CLR_FEATURE_ROOTS,
    CLR_FEATURE_ASYNC,
    CLR_FEATURE_VALUES,
    CLR_FEATURE_COUNT
};

struct clr_fact_row {
    enum clr_kind kind;
    enum clr_fact owner;
    enum clr_feature feature;
    const char *spellings; /* with a `|` between them */
};

struct clr_feature_row {
    const char *key;        /* in JSON, so never changed */
    const char *unknown;    /* a clause for messages: "threads' names are unknown" */
    enum clr_feature needs; /* another feature without which this one is unknown too */
};

extern const struct clr_fact_row clr_facts[CLR_FACT_COUNT];
extern const struct clr_feature_row clr_features[CLR_FEATURE_COUNT];
/* By row, or CLR_NONE: the row that took its place in a later .NET, and the row without which a
 * runtime does not have it. */
extern const enum clr_fact clr_replacements[CLR_FACT_COUNT], clr_prerequisites[CLR_FACT_COUNT];

enum { CLR_NAME_SIZE = 256 };

/* An iterator over the spellings of a fact. */
struct clr_spellings {
    const char *rest;
    char text[CLR_NAME_SIZE];
};

/* Declares `name`, whose `text` is each spelling of `fact` in turn. */
#define clr_each_spelling(name, fact)                                                              \
    for (struct clr_spellings name = {clr_facts[fact].spellings}; clr_next_spelling(&(name));)
bool clr_next_spelling(struct clr_spellings *spellings);

bool clr_is_managed_type(enum clr_fact fact);
/* True for a type whose absence is no sign of a changed runtime. */
bool clr_is_optional_type(enum clr_fact fact);

/* Writes a name as the table spells it, with `<>` for each list of type arguments. False if that
 * is too long to be in the table. */
bool clr_without_arguments(const char *name, char out[CLR_NAME_SIZE]);
/* True if `name`, whatever its type arguments, is a spelling of `fact`. */
bool clr_is_spelled(enum clr_fact fact, const char *name);

/* Writes the fact's name for a message, and returns `out`: "Thread::m_pNext", or
 * "System.Delegate._target or _firstParameter". That of its replacement follows, after an "or". */
const char *clr_fact_name(enum clr_fact fact, char out[CLR_NAME_SIZE]);
