/* runtime.h: what the native runtime's own debug information says about it. */
#pragma once

#include "dwarfgen/span.h"
#include "image/image.h"
#include "stacks/name_table.h"

enum runtime_origin { NOT_RUNTIME, RUNTIME_COMPILED, RUNTIME_ASSEMBLY };

struct runtime_code {
    struct span span;
    enum runtime_origin origin;
};

struct runtime_function {
    struct span code;
    const char *symbol;
};

struct runtime_facts {
    uint32_t facts[FACT_COUNT];
    /* Where in thread-local storage a thread's statics hang, for STORAGE_THREAD. */
    uint64_t thread_statics_tls_off;
    VEC(struct runtime_code) code; /* of its units, by address */
    VEC(struct runtime_function)
    functions; /* static ones, the user's too: the link drops their symbols */
    struct arena arena;
};

/* `symbols` has those of the runtime. What cannot be read stays zero. */
void runtime_facts_read(const struct image *image, const symbol_list *symbols,
                        struct runtime_facts *out);
void runtime_facts_deinit(struct runtime_facts *runtime);
enum runtime_origin runtime_facts_origin(const struct runtime_facts *runtime, uint64_t vaddr);
