#include "jit-recorder/library/names.h"

#include "jit-recorder/library/mapped_files.h"
#include "jit-recorder/library/tables.h"
#include "jit-recorder/record.h"

static uintptr_t ask(struct recorder_thread *thread, enum jit_callback callback, jit_handle subject)
{
    return thread_ask(thread, callback, subject, 0, 0, 0);
}

static const char *ask_text(struct recorder_thread *thread, enum jit_callback callback,
                            jit_handle subject)
{
    return (const char *)ask(thread, callback, subject); /* NOLINT(performance-no-int-to-ptr) */
}

/* What printClassName or printMethodName writes, in the thread's arena. */
static char *print(struct recorder_thread *thread, enum jit_callback callback, jit_handle subject)
{
    for (size_t size = 128, needed = 0;; size = needed) {
        char *text = arena_alloc(&thread->arena, size + 1, 1);
        thread_ask(thread, callback, subject, (uintptr_t)text, size, (uintptr_t)&needed);
        if (needed <= size)
            return text;
    }
}

static uint32_t remember(struct recorder_thread *thread, struct intmap *known, jit_handle handle,
                         uint32_t index)
{
    if (!thread->is_unanswered)
        intmap_slot(known, handle)->number = (uint64_t)index + 1;
    return index;
}

static uint32_t intern_assembly(struct recorder_thread *thread, const char *name)
{
    buffer_string(&thread->entry, name ? name : "");
    return tables_intern(thread, RECORD_ASSEMBLIES);
}

static uint32_t find_assembly(struct recorder_thread *thread, jit_handle type)
{
    if (thread->version->slots[JIT_getClassAssemblyName] != JIT_NO_SLOT)
        return intern_assembly(thread, ask_text(thread, JIT_getClassAssemblyName, type));

    const char *name = ask_text(thread, JIT_getClassNameFromMetadata, type);
    const char *stem = name ? mapped_file_stem(thread, (uintptr_t)name) : "";
    if (name && !*stem && strcmp(name, "__Canon") == 0) /* made by the compiler */
        stem = "System.Private.CoreLib";
    return intern_assembly(thread, stem);
}

static uint32_t assembly_of(struct recorder_thread *thread, jit_handle type)
{
    uint64_t number = intmap_get(&thread->assemblies, type).number;
    if (number)
        return (uint32_t)number - 1;
    return remember(thread, &thread->assemblies, type, find_assembly(thread, type));
}

static void add_indexes(struct buffer *entry, const uint32_t *indexes, size_t count)
{
    buffer_uleb(entry, count);
    for (size_t i = 0; i < count; i++)
        buffer_uleb(entry, indexes[i]);
}

static uint32_t intern_named_type(struct recorder_thread *thread, uint32_t assembly,
                                  const char *name, const uint32_t *arguments, size_t count)
{
    buffer_uleb(&thread->entry, RECORD_TYPE_NAMED);
    buffer_uleb(&thread->entry, assembly);
    buffer_string(&thread->entry, name);
    add_indexes(&thread->entry, arguments, count);
    return tables_intern(thread, RECORD_TYPES);
}

/* The depth of a type is kept in the high half of its number in `thread->types`. */
struct known_type {
    uint32_t index, depth;
};

static struct known_type type_of(struct recorder_thread *thread, jit_handle type);

static struct known_type other_type(struct recorder_thread *thread)
{
    buffer_uleb(&thread->entry, RECORD_TYPE_OTHER);
    add_indexes(&thread->entry, NULL, 0);
    return (struct known_type){tables_intern(thread, RECORD_TYPES), 1};
}

static struct known_type named_type(struct recorder_thread *thread, jit_handle type)
{
    size_t count = 0;
    while (thread_ask(thread, JIT_getTypeInstantiationArgument, type, count, 0, 0))
        count++;
    uint32_t *arguments = arena_array(&thread->arena, uint32_t, count), depth = 0;
    for (size_t i = 0; i < count; i++) {
        struct known_type argument =
            type_of(thread, thread_ask(thread, JIT_getTypeInstantiationArgument, type, i, 0, 0));
        arguments[i] = argument.index;
        depth = argument.depth > depth ? argument.depth : depth;
    }
    if (depth >= RECORD_MAX_TYPE_DEPTH)
        return other_type(thread);
    const char *name = print(thread, JIT_printClassName, type);
    uint32_t index = intern_named_type(thread, assembly_of(thread, type), name, arguments, count);
    return (struct known_type){index, depth + 1};
}

/* An array or a pointer, which is told by the end of its name: "[]", "[*]", "[,]" or "*". */
static struct known_type composed_type(struct recorder_thread *thread, jit_handle type)
{
    char *name = print(thread, JIT_printClassName, type);
    char *last = name + strlen(name) - (*name != 0);
    char *suffix = *last == '*' ? last : *last == ']' ? strrchr(name, '[') : NULL;
    if (!suffix)
        return other_type(thread);
    enum record_type_kind kind = RECORD_TYPE_POINTER;
    if (*last == ']')
        kind = suffix + 1 == last ? RECORD_TYPE_VECTOR : RECORD_TYPE_ARRAY;
    uint32_t rank = 1;
    for (const char *c = suffix; *c; c++)
        rank += *c == ',';
    *suffix = 0;

    /* The compiler gives no handle for a primitive, an enum or a pointer: only its name is left. */
    jit_handle handle = 0;
    thread_ask(thread, JIT_getChildType, type, (uintptr_t)&handle, 0, 0);
    struct known_type element = {.depth = 1};
    if (handle)
        element = type_of(thread, handle);
    else if (strpbrk(name, "*("))
        element = other_type(thread);
    else
        element.index = intern_named_type(thread, intern_assembly(thread, ""), name, NULL, 0);
    if (element.depth >= RECORD_MAX_TYPE_DEPTH)
        return other_type(thread);

    buffer_uleb(&thread->entry, kind);
    if (kind == RECORD_TYPE_ARRAY)
        buffer_uleb(&thread->entry, rank);
    add_indexes(&thread->entry, &element.index, 1);
    return (struct known_type){tables_intern(thread, RECORD_TYPES), element.depth + 1};
}

static struct known_type type_of(struct recorder_thread *thread, jit_handle type)
{
    uint64_t number = intmap_get(&thread->types, type).number;
    if (number)
        return (struct known_type){(uint32_t)number, number >> 32};
    bool is_named = ask(thread, JIT_getClassNameFromMetadata, type);
    struct known_type known = is_named ? named_type(thread, type) : composed_type(thread, type);
    if (!thread->is_unanswered)
        intmap_slot(&thread->types, type)->number = (uint64_t)known.depth << 32 | known.index;
    return known;
}

static uint32_t token_of(struct recorder_thread *thread, jit_handle method)
{
    enum { ROW_MASK = 0xffffff };
    uint32_t token = (uint32_t)ask(thread, JIT_getMethodDefFromMethod, method);
    return token & ROW_MASK ? token : 0;
}

/* The variant has no token, though it is compiled from its method's IL. Asked about any other
 * method that returns a task, the compiler would make a variant of it. */
static uint32_t token_of_async_variant(struct recorder_thread *thread, jit_handle method)
{
    if (thread->version->slots[JIT_getAsyncOtherVariant] == JIT_NO_SLOT)
        return 0;
    struct jit_signature signature = {0};
    thread_ask(thread, JIT_getMethodSig, method, (uintptr_t)&signature, 0, 0);
    if (!(signature.convention & CORINFO_CALLCONV_ASYNCCALL))
        return 0;
    bool is_thunk = false;
    jit_handle plain =
        thread_ask(thread, JIT_getAsyncOtherVariant, method, (uintptr_t)&is_thunk, 0, 0);
    uint32_t token = plain ? token_of(thread, plain) : 0;
    return token ? token | RECORD_ASYNC_VARIANT : 0;
}

uint32_t names_definition(struct recorder_thread *thread, jit_handle method)
{
    uint64_t number = intmap_get(&thread->definitions, method).number;
    if (number)
        return (uint32_t)number - 1;
    uint32_t assembly = assembly_of(thread, ask(thread, JIT_getMethodClass, method));
    uint32_t token = token_of(thread, method);
    if (!token)
        token = token_of_async_variant(thread, method);
    buffer_uleb(&thread->entry, assembly);
    buffer_uleb(&thread->entry, token);
    buffer_string(&thread->entry, print(thread, JIT_printMethodName, method));
    return remember(thread, &thread->definitions, method,
                    tables_intern(thread, RECORD_DEFINITIONS));
}

uint32_t names_method(struct recorder_thread *thread, jit_handle method)
{
    uint64_t number = intmap_get(&thread->methods, method).number;
    if (number)
        return (uint32_t)number - 1;
    uint32_t definition = names_definition(thread, method);
    uint32_t owner = type_of(thread, ask(thread, JIT_getMethodClass, method)).index;

    struct jit_signature signature = {0};
    thread_ask(thread, JIT_getMethodSig, method, (uintptr_t)&signature, 0, 0);
    size_t count = thread->is_unanswered ? 0 : signature.type_argument_count;
    uint32_t *arguments = arena_array(&thread->arena, uint32_t, count);
    for (size_t i = 0; i < count; i++)
        arguments[i] = type_of(thread, signature.type_arguments[i]).index;

    buffer_uleb(&thread->entry, definition);
    buffer_uleb(&thread->entry, owner);
    add_indexes(&thread->entry, arguments, count);
    return remember(thread, &thread->methods, method, tables_intern(thread, RECORD_METHODS));
}

uint32_t names_il(struct recorder_thread *thread, const struct jit_method_info *info)
{
    uint64_t number = intmap_get(&thread->ils, info->scope).number;
    if (number)
        return (uint32_t)number - 1;
    struct buffer *entry = &thread->entry;
    buffer_uleb(entry, info->il_size);
    buffer_add(entry, info->il, info->il_size);
    buffer_uleb(entry, info->clause_count);
    for (uint32_t i = 0; i < info->clause_count; i++) {
        struct jit_clause clause = {0};
        thread_ask(thread, JIT_getEHinfo, info->method, i, (uintptr_t)&clause, 0);
        bool has_filter = clause.flags & CORINFO_EH_CLAUSE_FILTER;
        buffer_uleb(entry, clause.try_start);
        buffer_uleb(entry, clause.try_start + clause.try_size);
        buffer_uleb(entry, clause.handler_start);
        buffer_uleb(entry, clause.handler_start + clause.handler_size);
        buffer_uleb(entry, has_filter ? clause.filter_start : clause.handler_start);
        buffer_uleb(entry, (clause.flags & CORINFO_EH_CLAUSE_FINALLY) != 0);
    }
    return remember(thread, &thread->ils, info->scope, tables_intern(thread, RECORD_ILS));
}
