/* fetch.h: gets the true text of source files, from the symbol file, the cache or the network. */
#pragma once

#include "sourcelink/sources.h"

struct fetch_options {
    bool only_checks; /* asks the server even for what is cached, and saves nothing */
    bool is_offline;  /* when it only checks, a link is then taken at its word */
    unsigned seconds; /* for each download; zero for the default */
    const char *into; /* an absolute folder to lay the files out in, or NULL */
    /* May be NULL. Called from any thread, but from one at a time. */
    void (*progress)(void *context, size_t done, size_t count);
    void *context;
};

enum fetch_outcome { FETCH_DONE, FETCH_NO_LINK, FETCH_FAILED, FETCH_MISMATCH, FETCH_OUTCOME_COUNT };

struct fetch {
    struct source source;
    enum fetch_outcome outcome;
    bool is_rate_limited; /* it failed for that, and `text` is the same for all from its host */
    char *text; /* for free(): the local path, or what went wrong; NULL after a check that passed */
};

/* Fills in each item's outcome. Fails only if there can be no cache. */
bool fetch_sources(struct fetch *items, size_t count, const struct fetch_options *options,
                   struct error *err);
