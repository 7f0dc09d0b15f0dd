/* inject.h: gives an ELF symbol file or a Windows PDB its Source Link, in place. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "metadata/catalog.h"

struct inject_request {
    const char *file;
    const char *map, *rsp; /* one of them */
};

/* Safe to deinit while zeroed. */
struct inject_result {
    const char *path;                /* of the file with the symbols */
    size_t file_count, linked_count; /* its source files, and those that the input has */
    bool is_unusable;                /* the input gave nothing, so nothing was written */
    bool was_current;
    catalog_lines warnings;
    struct arena arena;
};

bool inject_links(const struct inject_request *request, struct inject_result *out,
                  struct error *err);
void inject_result_deinit(struct inject_result *result);
