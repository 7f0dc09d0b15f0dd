#include "clr/facts.h"

#include <stdio.h>
#include <string.h>

const struct clr_fact_row clr_facts[CLR_FACT_COUNT] = {
    {.spellings = ""},
#define CLR_FACT(id, kind, owner, feature, spellings)                                              \
    {CLR_KIND_##kind, CLR_##owner, CLR_FEATURE_##feature, spellings},
#include "clr/facts.def"
};

const enum clr_fact clr_replacements[CLR_FACT_COUNT] = {
#define CLR_REPLACED(old, new) [CLR_##old] = CLR_##new,
#include "clr/facts.def"
};

const enum clr_fact clr_prerequisites[CLR_FACT_COUNT] = {
#define CLR_ONLY_WITH(row, other) [CLR_##row] = CLR_##other,
#include "clr/facts.def"
};

const struct clr_feature_row clr_features[CLR_FEATURE_COUNT] = {
    [CLR_FEATURE_THREADS] = {"threads", "threads' names, states and waits are unknown"},
    [CLR_FEATURE_THREAD_STATICS] = {"threadStatics",
                                    "thread statics and threads' names, states and waits are "
                                    "unknown",
                                    CLR_FEATURE_THREADS},
    [CLR_FEATURE_THREAD_IDS] = {"managedIds", "threads' ids, names, states and waits are unknown",
                                CLR_FEATURE_THREAD_STATICS},
    [CLR_FEATURE_THREAD_NAMES] = {"names", "threads' names are unknown", CLR_FEATURE_THREAD_IDS},
    [CLR_FEATURE_THREAD_STATES] = {"states", "threads' states, waits and deadlocks are unknown",
                                   CLR_FEATURE_THREAD_IDS},
    [CLR_FEATURE_WAITS] = {"waits", "waits and deadlocks are unknown", CLR_FEATURE_THREAD_STATES},
    [CLR_FEATURE_TRANSITIONS] = {"transitions", "whether a thread is in native code is unknown",
                                 CLR_FEATURE_THREADS},
    [CLR_FEATURE_SAVED_REGISTERS] = {"savedRegisters",
                                     "the callers of unreadable native frames are unknown",
                                     CLR_FEATURE_TRANSITIONS},
    [CLR_FEATURE_HIJACKS] = {"hijacks",
                             "the callers of a method that the collector is stopping are unknown",
                             CLR_FEATURE_THREADS},
    [CLR_FEATURE_CURRENT_EXCEPTIONS] = {"currentExceptions",
                                        "which exception a thread has is unknown",
                                        CLR_FEATURE_THREADS},
    [CLR_FEATURE_EXCEPTIONS] = {"exceptions", "some details of exceptions are unknown"},
    [CLR_FEATURE_THROW_EVENTS] = {"throws", "when an exception is thrown is unknown"},
    [CLR_FEATURE_DEATHS] = {"death", "whether the runtime ended the process, and why, is unknown"},
    [CLR_FEATURE_STRINGS] = {"strings", "the text of strings, names and messages is unknown"},
    [CLR_FEATURE_HEAP] = {"heap", "the contents of the heap are unknown"},
    [CLR_FEATURE_COLLECTIONS] = {"collections",
                                 "whether a garbage collection is under way is unknown"},
    [CLR_FEATURE_ROOTS] = {"roots", "some of what keeps objects alive is unknown"},
    [CLR_FEATURE_ASYNC] = {"async", "the chains of async methods are unknown"},
    [CLR_FEATURE_VALUES] = {"values", "the debuggers' view of that type is unknown"},
};

bool clr_next_spelling(struct clr_spellings *spellings)
{
    size_t length = strcspn(spellings->rest, "|");
    if (!length || length >= sizeof spellings->text)
        return false;
    memcpy(spellings->text, spellings->rest, length);
    spellings->text[length] = 0;
    spellings->rest += length;
    if (*spellings->rest == '|')
        spellings->rest++;
    return true;
}

bool clr_is_managed_type(enum clr_fact fact)
{
    enum clr_kind kind = clr_facts[fact].kind;
    return kind == CLR_KIND_MANAGED_TYPE || kind == CLR_KIND_MANAGED_TYPE_IF_USED;
}

bool clr_is_optional_type(enum clr_fact fact)
{
    enum clr_kind kind = clr_facts[fact].kind;
    return kind == CLR_KIND_NATIVE_TYPE_IF_USED || kind == CLR_KIND_MANAGED_TYPE_IF_USED;
}

bool clr_without_arguments(const char *name, char out[CLR_NAME_SIZE])
{
    size_t length = 0;
    if (*name && name[strlen(name) - 1] == '?')
        name = "System.Nullable<>"; /* which C# spells `int?` */
    for (size_t depth = 0; *name; name++) {
        if (*name == '>' && depth)
            depth--;
        if (!depth && length + 1 == CLR_NAME_SIZE)
            return false;
        if (!depth)
            out[length++] = *name;
        if (*name == '<')
            depth++;
    }
    out[length] = 0;
    return true;
}

bool clr_is_spelled(enum clr_fact fact, const char *name)
{
    char plain[CLR_NAME_SIZE];
    if (!clr_without_arguments(name, plain))
        return false;
    clr_each_spelling (spelling, fact)
        if (strcmp(spelling.text, plain) == 0)
            return true;
    return false;
}

static void append(char out[CLR_NAME_SIZE], const char *text, size_t length)
{
    size_t used = strlen(out);
    snprintf(out + used, CLR_NAME_SIZE - used, "%.*s", (int)length, text);
}

static void append_name(char out[CLR_NAME_SIZE], enum clr_fact fact)
{
    enum clr_fact owner = clr_facts[fact].owner;
    const char *before = "";
    if (owner) {
        append(out, clr_facts[owner].spellings, strcspn(clr_facts[owner].spellings, "|"));
        before = clr_is_managed_type(owner) ? "." : "::";
    }
    clr_each_spelling (spelling, fact) {
        append(out, before, strlen(before));
        append(out, spelling.text, strlen(spelling.text));
        before = " or ";
    }
}

const char *clr_fact_name(enum clr_fact fact, char out[CLR_NAME_SIZE])
{
    *out = 0;
    append_name(out, fact);
    if (clr_replacements[fact]) {
        append(out, " or ", strlen(" or "));
        append_name(out, clr_replacements[fact]);
    }
    return out;
}
