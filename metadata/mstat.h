/* mstat.h: the compiler's list of what it emitted, in format 2.x (.NET 8 and later).
 *
 * The file is an assembly whose methods are data written as IL. Each record starts with a token
 * that describes a method, and holds the offset of its symbol in the section `.names`. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "base/vec.h"
#include "metadata/ecma.h"
#include "metadata/pe.h"
#include "metadata/slice.h"

/* A method that uses another's body, because its own came out the same. */
struct mstat_folded {
    uint32_t token;
    const struct mstat_folded *next;
};

struct mstat_method {
    struct slice symbol;
    uint32_t token; /* in MemberRef, or in MethodSpec for an instance of a generic method */
    uint32_t code_size;
    const struct mstat_folded *folded; /* the other users of this body */
};

/* Safe to deinit while zeroed. */
struct mstat {
    VEC(struct mstat_method) methods;
    struct intmap by_symbol;
    bool lists_folded; /* since .NET 10 */
};

/* Symbols are borrowed from the file. Errors do not name it. */
bool mstat_read(struct mstat *mstat, const struct pe *pe, struct ecma *ecma, struct arena *arena,
                struct error *err);
void mstat_deinit(struct mstat *mstat);
/* NULL if no body has that symbol. */
struct mstat_method *mstat_find(const struct mstat *mstat, struct slice symbol);
/* The row of MemberRef that has the owner, name and signature for a method's token. */
uint32_t mstat_reference(struct ecma *ecma, uint32_t token);
