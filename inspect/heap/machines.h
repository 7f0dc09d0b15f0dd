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

/* True if `fix` had the build's inputs, and so could record the state machines. */
bool machines_are_described(const struct target *target);
/* Reads the table. If the machines are not described it is empty, and the result is false. */
bool machines_init(struct machines *machines, const struct target *target);
void machines_deinit(struct machines *machines);

/* Each finds a state machine: by its type's name, or by the address in the file of its MoveNext.
 * NULL if it is unknown. */
const struct state_machine *machines_of_type(struct machines *machines, const char *type);
const struct state_machine *machines_of_code(const struct machines *machines, uint64_t vaddr);

/* The line of the await at which a machine waits in `state`. Its `file` is NULL if that is unknown,
 * or if `machine` is NULL. */
struct source_line machine_await(const struct state_machine *machine, int64_t state);
