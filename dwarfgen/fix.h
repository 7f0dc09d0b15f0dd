/* fix.h: the whole job of `aotsym fix`: which file to start from, and where the result goes. */
#pragma once

#include "dwarfgen/report.h"
#include "image/image.h"
#include "metadata/catalog.h"

struct fix_request {
    const char *program;    /* the binary or its symbol file */
    const char *rsp;        /* the compiler's response file, or NULL */
    const char *output_dir; /* or NULL, to repair in place */
    const char *stock;      /* where the unrepaired symbol file is kept, or NULL */
    bool keep_unproven;
};

struct fix_result {
    struct arena arena;
    const char *path;    /* of the repaired symbol file */
    bool was_current;    /* so nothing was repaired */
    const char *missing; /* what the build inputs lacked, or NULL */
    const char *doubts;  /* a sentence on what is unconfirmed or off with this runtime, or NULL */
    catalog_lines warnings; /* on referenced assemblies */
    struct report report;
};

/* Release the result's arena and warnings whether or not this succeeds. */
bool fix_program(const struct fix_request *request, struct fix_result *out, struct error *err);
