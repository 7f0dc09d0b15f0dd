/* machines.h: which async method a state machine belongs to, and where it waits in each state.
 *
 * `fix` records that in the symbol file. Results live until the table is released, which is safe
 * while it is zeroed. */
#pragma once

#include "base/map.h"
#include "inspect/target.h"

struct machine_await {
    uint64_t state;
    struct source_line source;
};

struct state_machine {
    const char *definition; /* of the state machine's type, as name_definition gives it */
    const char *method;     /* "Shop.Order.FetchAsync" */
    struct {
        struct machine_await *items;
        size_t count;
    } awaits;
};

struct machines {
    struct arena arena;
    struct strmap by_type, by_definition;
    struct intmap by_code;
};

#define MACHINES_MISSING                                                                           \
    "async methods cannot be found, because the symbols were repaired without the build's "        \
    "inputs; publish with aotsym, or run `aotsym fix` with --rsp on the stock symbols"

bool machines_are_described(const struct target *target);
/* If they are not, the table is empty, and the result is false. */
bool machines_init(struct machines *machines, const struct target *target);
void machines_deinit(struct machines *machines);

/* By the name of its type, or by the address in the file of its MoveNext. NULL if unknown. */
const struct state_machine *machines_of_type(struct machines *machines, const char *type);
const struct state_machine *machines_of_code(const struct machines *machines, uint64_t vaddr);

/* `file` is NULL if unknown. `machine` may be NULL. */
struct source_line machine_await(const struct state_machine *machine, int64_t state);
