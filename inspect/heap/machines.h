/* machines.h: which code is that of an async method, which method a state machine belongs to, and
 * where it waits in each state.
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
    struct strmap by_type, by_definition, by_method;
    struct intmap by_code, runtime_async;
};

#define MACHINES_MISSING                                                                           \
    "async methods cannot be found, because the symbols were repaired without the build's "        \
    "inputs; publish with aotsym, or run `aotsym fix` with --rsp on the stock symbols"

/* True if `fix` had the build's inputs, and so could record the state machines. */
bool machines_are_described(const struct target *target);
/* Reads the table. If the machines are not described it is empty, and the result is false. */
bool machines_init(struct machines *machines, const struct target *target);
void machines_deinit(struct machines *machines);

/* The state machine whose type has this name, or NULL if it is unknown. */
const struct state_machine *machines_of_type(struct machines *machines, const char *type);
/* The same by the name of its method. */
const struct state_machine *machines_of_method(const struct machines *machines, const char *method);

struct async_code {
    uint64_t method_start;               /* in the file */
    const struct state_machine *machine; /* NULL for a method that is compiled as runtime async */
    bool is_funclet;                     /* the code is one of the method's handlers */
};

/* False unless the target's address `site` lies in an async method of either kind. */
bool machines_find_code(const struct machines *machines, const struct target *target, uint64_t site,
                        struct async_code *out);

/* The line of the await at which a machine waits in `state`. Its `file` is NULL if that is unknown,
 * or if `machine` is NULL. */
struct source_line machine_await(const struct state_machine *machine, int64_t state);
