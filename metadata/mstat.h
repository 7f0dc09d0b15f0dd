/* mstat.h: the compiler's list of what it emitted, in format 2.x (.NET 8 and later).
 *
 * The file is an assembly whose methods are data written as IL. Each record starts with a token
 * that describes a method, and holds the offset of its symbol in the section `.names`. */
#pragma once

#include "base/map.h"
#include "base/vec.h"
#include "metadata/ecma.h"
#include "metadata/pe.h"
#include "metadata/slice.h"

struct mstat_method {
    struct slice symbol;
    uint32_t token;
    uint32_t reference; /* its row in MemberRef */
    uint32_t code_size;
    /* Its stretch of `folded`: the methods that use this body because theirs was the same. */
    uint32_t first_folded, folded_count;
};

/* Safe to deinit while zeroed. */
struct mstat {
    VEC(struct mstat_method) methods;
    VEC(struct slice) folded; /* symbols */
    bool lists_folded;        /* since .NET 10 */
    struct intmap by_symbol;
};

/* Symbols are borrowed from the file. Errors do not name it. */
bool mstat_read(struct mstat *mstat, const struct pe *pe, struct ecma *ecma, struct error *err);
void mstat_deinit(struct mstat *mstat);
/* NULL if no body has that symbol. */
struct mstat_method *mstat_find(const struct mstat *mstat, struct slice symbol);
