/* runtime_facts.h: what the native runtime's own debug information says about it. */
#pragma once

#include "dwarfgen/span.h"
#include "image/image.h"
#include "stacks/name_table.h"

struct runtime_function {
    struct span code;
    const char *symbol; /* borrowed from the image */
};

struct runtime_facts {
    uint32_t facts[FACT_COUNT];
    VEC(struct span) code;                  /* of its units, by address */
    VEC(struct runtime_function) functions; /* the static ones, whose symbols the link drops */
};

/* What cannot be read stays zero. */
void runtime_facts_read(const struct image *image, struct runtime_facts *out);
void runtime_facts_deinit(struct runtime_facts *runtime);
bool runtime_facts_own(const struct runtime_facts *runtime, uint64_t vaddr);
