/* symbol_servers.h: gets the portable PDBs that assemblies came without.
 *
 * The protocol is in dotnet/symstore, docs/specs/SSQP_Key_Conventions.md. The compiler looks for a
 * PDB only beside its assembly, and a package's folder must stay as it is. So each assembly whose
 * PDB is found gets a new folder, with a link to each of the two. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

typedef VEC(const char *) text_list;

struct symbol_request {
    text_list assemblies;
    text_list servers; /* asked in this order */
    const char *into;  /* an absolute path, under which the new folders go */
    unsigned seconds;  /* for each download; zero for the default */
};

/* Safe to deinit while zeroed. */
struct symbol_result {
    text_list assemblies; /* for each that was given, the path to give the compiler */
    size_t wanted_count, found_count;
    text_list warnings;
    struct arena arena;
};

/* Fails only if there can be no cache. What goes wrong with a server is a warning. */
bool symbol_servers_fetch(const struct symbol_request *request, struct symbol_result *out,
                          struct error *err);
void symbol_result_deinit(struct symbol_result *result);
