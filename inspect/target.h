/* target.h: a stopped program: its threads' registers, its modules and its memory.
 *
 * It comes from a core file, a live process or a debugger. Nothing here writes to it. A target
 * belongs to one thread, must not be moved, and is safe to close while zeroed. */
#pragma once

#include "base/buffer.h"
#include "base/map.h"
#include "base/vec.h"
#include "clr/facts.h"
#include "image/symbol_file.h"
#include "stacks/address_space.h"
#include "stacks/registers.h"

enum target_kind { TARGET_CORE = 1, TARGET_PROCESS, TARGET_DEBUGGER };

struct target_thread {
    uint32_t id;                /* the kernel's */
    struct registers registers; /* none is known if the thread could not be stopped */
};

/* The signal that ended a core's process, or that a debugger stopped at. */
struct target_signal {
    int number; /* zero if there is none */
    uint32_t thread_id;
    bool has_details; /* whether the following, of siginfo_t, are known */
    int code;
    uint64_t address;
    uint32_t sender;
};

struct target_module {
    const char *path; /* as the process knows it */
    struct module module;
    struct bytes build_id;
    const char *build_id_text;   /* in hexadecimal; "" if there is none */
    struct symbol_file *symbols; /* NULL unless it is NativeAOT code whose symbols were found */
    struct module_file *file;    /* private */
};

/* Copies bytes up to the first that cannot be read, and returns their number. */
typedef size_t target_reader(void *context, uint64_t address, void *out, size_t size);

struct target {
    enum target_kind kind;
    uint32_t pid; /* zero if unknown */
    struct target_signal signal;
    VEC(struct target_thread) threads;
    bool lacks_threads;                  /* a truncated core has lost some of them */
    VEC(struct target_module *) modules; /* in the order of `space.modules` */
    struct address_space space;          /* for stacks/walk.h and stacks/type_name.h */

    /* The NativeAOT module whose runtime is inspected, and the types in its symbol file. `layouts`
     * is NULL if that has no DWARF; every lookup then finds nothing. */
    const struct target_module *program;
    struct layouts *layouts;

    /* What is missing, a sentence each: the end of a core, a library, symbols. */
    VEC(const char *) warnings;
    bool is_interrupted;   /* the user has made reads fail, so no result is to be kept */
    double paused_seconds; /* of a process, over all pauses that have ended */

    /* Private. */
    struct arena arena;
    const char *sysroot, *binary_hint;
    target_reader *read;
    void *context;
    struct core *core;
    struct process *process;
    struct page_cache *cache;
    VEC(struct module) sorted_modules;
    struct strmap symbol_values;
    bool is_fact_missing[CLR_FACT_COUNT]; /* see facts.h */
    enum clr_fact missing_by_feature[CLR_FEATURE_COUNT];
    struct intmap frames_by_site, layouts_by_method_table;
};

/* A core that the kernel, gcore or createdump wrote. `program` is the NativeAOT binary or its
 * symbol file. The other files of the process are looked for under `sysroot`, which may be NULL. */
bool target_open_core(struct target *target, const char *program, const char *core,
                      const char *sysroot, struct error *err);

/* Opens a process and its symbols, and leaves it running. `program` may be NULL: it is then the
 * executable or, under a native host, the first NativeAOT library. */
bool target_open_process(struct target *target, uint32_t pid, const char *program,
                         const char *sysroot, struct error *err);
/* Stops every thread of a process and fills `threads`. The process runs on at target_resume or
 * target_close, or when this program dies. Look up layouts before, and print after. The pair may be
 * repeated, and does nothing to other kinds of target. */
bool target_pause(struct target *target, struct error *err);
void target_resume(struct target *target);

/* For a debugger: open, add the modules, then load the symbols. At each stop call target_forget,
 * push the `threads` and set `signal`. When the modules change, add the new ones and load again. */
void target_open_debugger(struct target *target, enum arch arch, target_reader *read,
                          void *context);
/* `path` is a file on this machine. Where it cannot be opened, as for the vDSO, the module is read
 * from memory. `bias` is an address in the process less the same in the file. A module that is
 * already there is not added twice. */
void target_add_module(struct target *target, const char *path, uint64_t bias);
/* Sets `program` and `layouts`. The argument `program` is as for target_open_process. */
bool target_load_symbols(struct target *target, const char *program, struct error *err);
/* Drops the threads, the signal and cached memory, because the program has run. */
void target_forget(struct target *target);

void target_close(struct target *target);

/* All `size` bytes, or false. Small reads are cached. */
bool target_read(struct target *target, uint64_t address, void *out, size_t size);
/* An unsigned number of at most 8 bytes; zero if it cannot be read. */
uint64_t target_uint(struct target *target, uint64_t address, size_t size);
/* For bulk reads: the bytes from `address` up to the first that cannot be read, `size` at most.
 * They are borrowed from a core's mapping where they lie in one piece there, and otherwise copied
 * into `scratch`, so ask for a few megabytes at a time. */
struct bytes target_view(struct target *target, uint64_t address, size_t size,
                         struct buffer *scratch);

/* The thread with a kernel id, and the module that holds an address. NULL if there is none. */
const struct target_thread *target_thread(const struct target *target, uint32_t id);
const struct target_module *target_module_at(const struct target *target, uint64_t address);
/* True if the module is NativeAOT code, with or without its symbols. */
bool module_is_managed(const struct target_module *module);
/* The address of the program's ELF symbol of this name, or zero. */
uint64_t target_symbol(struct target *target, const char *name);

/* Adds to `warnings`, unless the same text is there. */
void target_warn(struct target *target, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
