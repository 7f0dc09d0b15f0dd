/* library.h: inspect/ as a shared library, for the debugger extensions.
 *
 * debugger-core/aotsym_core/library.py declares the same for ctypes. The two are installed
 * together, and nothing else may rely on this interface. A text that is returned lives until the
 * next call. Threads go by the kernel's ids. */
#pragma once

#include "inspect/target.h"

struct inspect_session;

/* Returns NULL if `path` is a repaired symbol file. Else it writes the problem to `out`. */
const char *aotsym_check_symbols(const char *path, char *out, size_t size);

struct inspect_session *aotsym_open(bool is_arm64, target_reader *read);
void aotsym_close(struct inspect_session *s);
/* The memory reader calls this when it will fail from now on. Until the next stop, no file is
 * written. */
void aotsym_interrupt(struct inspect_session *s);
void aotsym_add_module(struct inspect_session *s, const char *path, uint64_t bias);
/* Returns NULL, or why the symbols cannot be loaded. No function below may be called before. */
const char *aotsym_load_symbols(struct inspect_session *s, const char *symbol_file);

/* Drops the threads and cached memory. `fault` is NULL if the signal's address is unknown. */
void aotsym_begin_stop(struct inspect_session *s, uint32_t pid, uint32_t thread_id, int signal,
                       const uint64_t *fault);
/* `known` has a bit for each of `registers`. */
void aotsym_add_thread(struct inspect_session *s, uint32_t id, uint64_t pc,
                       const uint64_t registers[REGISTER_COUNT], uint32_t known);

/* These lookups give NULL, or a null address, for what they do not know. */
const char *aotsym_type_name(struct inspect_session *s, uint64_t method_table);
const char *aotsym_code_name(struct inspect_session *s, uint64_t address, bool *is_plumbing);
/* The MethodTable of a class's base, or of an array's elements. */
uint64_t aotsym_base_type(struct inspect_session *s, uint64_t method_table);
/* For a type that was built at run time, the name of a described one with the same layout. For a
 * continuation, that of its base class. */
const char *aotsym_template_name(struct inspect_session *s, uint64_t method_table);
/* The address of the collector's 32-bit count that is above zero while objects move. */
uint64_t aotsym_moving_count(struct inspect_session *s);
uint64_t aotsym_current_exception(struct inspect_session *s, uint32_t thread_id);
/* Why aotsym_current_exception could not tell, or NULL if its zero meant "none". */
const char *aotsym_exception_problem(struct inspect_session *s);
/* The true return address, while the collector has replaced one on this stack. The thread need not
 * be added. */
uint64_t aotsym_hijacked_return(struct inspect_session *s, uint64_t sp);

/* `address` is zero if the field has none, and `problem` then says why. For a reference, `type`
 * is the class that it is declared to lead to. */
typedef void static_visitor(const char *owner, const char *type, bool is_reference,
                            uint64_t address, const char *problem);
/* Visits the static fields of this name in the type whose full name is `owner`, or with `is_suffix`
 * in all types whose names end in it. */
void aotsym_find_statics(struct inspect_session *s, const char *owner, bool is_suffix,
                         const char *name, uint32_t thread_id, static_visitor *visit);

/* The texts of the commands. */
const char *aotsym_stack(struct inspect_session *s, uint32_t thread_id, bool plumbing);
const char *aotsym_all_stacks(struct inspect_session *s, bool plumbing);
const char *aotsym_threads(struct inspect_session *s);
const char *aotsym_exception(struct inspect_session *s, uint64_t object, bool plumbing);
const char *aotsym_awaiters(struct inspect_session *s, uint32_t thread_id);
const char *aotsym_heap(struct inspect_session *s, const char *const *words, size_t count,
                        bool *has_failed);
/* What was found missing since the last call, a line each. */
const char *aotsym_warnings(struct inspect_session *s);
