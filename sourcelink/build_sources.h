/* build_sources.h: the source files of each assembly of a build, by that assembly's own map.
 *
 * The app, the framework and each package may all map "/_/" to a different repository, so their
 * maps cannot be merged. Results borrow from the catalog and live until deinit. Starts as
 * {.catalog = catalog}. */
#pragma once

#include "metadata/catalog.h"
#include "sourcelink/sources.h"

struct build_sources {
    struct catalog *catalog;
    VEC(struct sources *) assemblies;
    struct strmap by_name;
    size_t bad_map_count; /* their assemblies have no links */
    struct error bad_map; /* the first */
};

/* Empty without a PDB. Only the texts that embedding.h allows are embedded. The name is borrowed.
 */
const struct sources *build_sources_of(struct build_sources *build, const char *assembly);
void build_sources_deinit(struct build_sources *build);

/* Adds to `out` those of the `native` files that are in the runtime's repository, with their URLs.
 * The runtime is built from the same commit as its core library, but in another folder. */
void build_sources_link_runtime(struct build_sources *build, const struct sources *native,
                                struct sources *out);
