#include "eventpipe/trace_names.h"

#include <ctype.h>
#include <stdio.h>

#include "base/search.h"
#include "base/text.h"
#include "base/utf16.h"
#include "image/demangle.h"
#include "profile/rowsets.h"
#include "stacks/frames.h"

enum { THREAD_NAME_LIMIT = 64, THREADS_PER_GENERATION = 1 << 14, PDB_SIGNATURE_SIZE = 16 + 4 };

struct module_key {
    uint64_t id;
    uint32_t process, is_mapping;
};

struct module_row {
    struct module_key key;
    uint32_t name;
    bool is_own;
};

struct method_row {
    struct profile_place start;
    uint64_t size;
    struct module_key module;
    uint32_t name, flags;
};

struct thread_row {
    uint64_t id;
    char name[THREAD_NAME_LIMIT];
};

static uint32_t keep_text(struct trace_names *n, const char *text)
{
    return rowset_need(&n->texts, text, strlen(text) + 1, strlen(text) + 1);
}

static void add_method(struct trace_names *n, struct method_row method, const char *name)
{
    method.name = keep_text(n, name);
    *(struct method_row *)rowset_need_row(&n->methods, &method.start, sizeof method.start,
                                          sizeof method) = method;
}

static void take_method(struct trace_names *n, struct cursor *c, uint32_t process)
{
    struct method_row method = {.start.space = process, .module.process = process};
    cursor_u64(c);
    method.module.id = cursor_u64(c);
    method.start.address = cursor_u64(c);
    method.size = cursor_u32(c);
    cursor_u32(c); /* token */
    method.flags = cursor_u32(c);
    if (*utf16_read(c, &n->text))
        buffer_text(&n->text, ".");
    utf16_decode(utf16_take(c), &n->text);
    const char *signature = utf16_read(c, &n->more_text); /* CoreCLR's has the return type first */
    buffer_text(&n->text, strchrnul(signature, '('));
    if (!c->failed)
        add_method(n, method, buffer_cstring(&n->text));
}

/* The file's name, without the extension of an assembly. The path may be from Windows. */
static void add_module(struct trace_names *n, struct module_key key, const char *path, bool is_own)
{
    const char *name = path_file_name(path), *backslash = strrchr(name, '\\');
    name = backslash ? backslash + 1 : name;
    size_t length = strlen(name);
    if (text_ends_with(name, ".ni.dll") || text_ends_with(name, ".ni.exe")) /* precompiled */
        length -= strlen(".ni.dll");
    else if (text_ends_with(name, ".dll") || text_ends_with(name, ".exe"))
        length -= strlen(".dll");
    n->more_text.size = 0;
    buffer_add(&n->more_text, name, length);
    uint32_t text = keep_text(n, buffer_cstring(&n->more_text));
    *(struct module_row *)rowset_need_row(&n->modules, &key, sizeof key,
                                          sizeof(struct module_row)) =
        (struct module_row){key, text, is_own};
}

/* Only the first counts. */
static void set_program(struct trace_names *n, struct profile_program program, uint64_t bias,
                        struct bytes path, struct bytes build_id)
{
    n->text.size = 0;
    utf16_decode(build_id, &n->text);
    for (const char *hex = buffer_cstring(&n->text);
         isxdigit((uint8_t)hex[0]) && isxdigit((uint8_t)hex[1]) &&
         program.build_id_size < BUILD_ID_SIZE_LIMIT;
         hex += 2)
        program.build_id[program.build_id_size++] =
            (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    if (n->program.path || !program.build_id_size)
        return;
    n->text.size = 0;
    utf16_decode(path, &n->text);
    program.path = arena_strdup(&n->arena, buffer_cstring(&n->text));
    n->program = program;
    n->bias = bias;
    n->is_native_aot = true;
}

static void take_module(struct trace_names *n, struct cursor *c, const struct trace_event *event)
{
    struct module_key key = {cursor_u64(c), event_space(event)};
    cursor_u64(c); /* assembly */
    uint32_t flags = cursor_u32(c);
    cursor_u32(c);
    const char *il_path = utf16_read(c, &n->text);
    struct bytes native_path = utf16_take(c);
    if (*il_path) {
        add_module(n, key, il_path, flags & MODULE_OWN);
        return;
    }
    /* NativeAOT 10 has one module, whose id is its address, and whose last field is its build id.
     */
    cursor_u16(c);
    for (int pdb = 0; pdb < 2; pdb++) {
        cursor_take(c, PDB_SIGNATURE_SIZE);
        utf16_take(c);
    }
    set_program(n, (struct profile_program){.start = key.id}, key.id, native_path, utf16_take(c));
}

static void take_image(struct trace_names *n, struct cursor *c)
{
    struct profile_program program = {0};
    cursor_u64(c);
    uint64_t bias = cursor_u64(c);
    program.start = cursor_u64(c);
    program.end = cursor_u64(c);
    bool is_program = cursor_u32(c) & IMAGE_PROGRAM;
    struct bytes path = utf16_take(c);
    if (is_program)
        set_program(n, program, bias, path, utf16_take(c));
}

static void take_process(struct trace_names *n, struct cursor *c)
{
    utf16_take(c); /* the command line */
    if (n->os_name || !*utf16_read(c, &n->text))
        return;
    n->os_name = arena_strdup(&n->arena, buffer_cstring(&n->text));
    n->architecture = arena_strdup(&n->arena, utf16_read(c, &n->text));
}

/* Threads come and go for ever, so only those that were named or asked about lately are kept. */
static const char *name_thread(struct trace_names *n, uint64_t id, const char *name)
{
    struct thread_row named = {id};
    snprintf(named.name, sizeof named.name, "%s", name);
    if (n->threads.count == THREADS_PER_GENERATION) {
        rowset_deinit(&n->older_threads);
        n->older_threads = n->threads;
        n->threads = (struct rowset){0};
    }
    struct thread_row *row = rowset_need_row(&n->threads, &id, sizeof id, sizeof *row);
    *row = named;
    return row->name;
}

const char *trace_names_thread(struct trace_names *names, uint64_t id)
{
    const struct thread_row *row = rowset_find_row(&names->threads, &id, sizeof id);
    if (row)
        return row->name;
    row = rowset_find_row(&names->older_threads, &id, sizeof id);
    return row ? name_thread(names, id, row->name) : NULL;
}

static const char *read_short_string(struct cursor *c, struct buffer *out)
{
    struct bytes text = cursor_bytes(c, cursor_u16(c));
    out->size = 0;
    buffer_add(out, text.data, text.size);
    return buffer_cstring(out);
}

static void take_perf_mapping(struct trace_names *n, struct cursor *c, uint32_t process)
{
    struct module_key key = {cursor_uleb(c), process, true};
    for (int field = 0; field < 3; field++) /* start, end and file offset */
        cursor_uleb(c);
    add_module(n, key, read_short_string(c, &n->text), false);
}

static void take_perf_symbol(struct trace_names *n, struct cursor *c, uint32_t process)
{
    struct method_row method = {.start.space = process, .flags = METHOD_NATIVE};
    cursor_uleb(c);
    method.module = (struct module_key){cursor_uleb(c), process, true};
    method.start.address = cursor_uleb(c);
    method.size = cursor_uleb(c) - method.start.address + 1;
    const char *name = read_short_string(c, &n->text);
    if (!c->failed)
        add_method(n, method, name);
}

void trace_names_take(struct trace_names *names, const struct trace_event *event)
{
    struct cursor c = event_payload(event);
    if (event->thread_name)
        name_thread(names, event->thread_id, event->thread_name);
    switch (trace_event_kind(event)) {
    case TRACE_METHOD:
    case TRACE_METHOD_AT_END:
        take_method(names, &c, event_space(event));
        break;
    case TRACE_MODULE:
        take_module(names, &c, event);
        break;
    case TRACE_PROCESS:
        take_process(names, &c);
        break;
    case TRACE_SESSION:
        names->is_from_agent = names->is_native_aot = true;
        break;
    case TRACE_IMAGE:
        take_image(names, &c);
        break;
    case TRACE_THREAD_NAME: {
        uint64_t id = cursor_u64(&c);
        name_thread(names, id, utf16_read(&c, &names->text));
        break;
    }
    case TRACE_PERF_MAPPING:
        take_perf_mapping(names, &c, event_space(event));
        break;
    case TRACE_PERF_SYMBOL:
        take_perf_symbol(names, &c, event_space(event));
        break;
    default:
        break;
    }
}

bool trace_names_read(struct trace_names *names, struct byte_source source, struct error *err)
{
    struct nettrace trace;
    bool ok = nettrace_open(&trace, source, err);
    while (ok && trace.block.kind != BLOCK_END) {
        for (struct trace_event event; nettrace_next_event(&trace, &event);)
            trace_names_take(names, &event);
        ok = nettrace_next_block(&trace, err);
    }
    nettrace_close(&trace);
    return ok;
}

static const struct method_row *method_of(const struct trace_names *n, uint32_t row)
{
    return rowset_row(&n->methods, row);
}

static int compare_methods(const void *a, const void *b, void *names)
{
    return place_order(method_of(names, *(const uint32_t *)a)->start,
                       method_of(names, *(const uint32_t *)b)->start);
}

static const struct method_row *find_method(const struct trace_names *n, struct profile_place place)
{
    size_t after = first_index(i, n->by_address.count,
                               place_order(method_of(n, n->by_address.items[i])->start, place) > 0);
    const struct method_row *method = after ? method_of(n, n->by_address.items[after - 1]) : NULL;
    bool holds = method && method->start.space == place.space &&
                 place.address - method->start.address < method->size;
    return holds ? method : NULL;
}

static bool describe_code(const struct name_table *table, uint64_t vaddr, uint32_t depth,
                          struct place_description *out)
{
    struct code_frames frames;
    enum address_kind kind = depth == DEPTH_WHOLE_METHOD ? ADDRESS_ANYWHERE : ADDRESS_EXACT;
    if (!frames_at(&(struct code_names){table}, vaddr, kind, &frames))
        return false;
    struct code_frame found = frames_get(&frames, depth);
    const struct code_frame *frame = &found;
    frame_name(frame, out->room);
    out->name = out->room;
    out->module = frame->assembly;
    out->file = frame->source.file;
    out->line = frame->source.line;
    out->is_inlined = frame->is_inlined;
    out->traits.is_managed = frame->code.kind != CODE_FUNCTION;
    out->is_plumbing = frame->code.is_plumbing;
    if (frame->is_own)
        out->traits.owner = OWNER_USER;
    else if (frame->code.assembly || frame->code.is_plumbing)
        out->traits.owner = OWNER_OTHER;
    return true;
}

/* The agent has no demangler, so it names a C++ function by its symbol. */
static void demangle(struct place_description *out)
{
    struct arena arena = {0};
    const char *name = demangle_native(&arena, out->name);
    if (name != out->name) {
        snprintf(out->room, sizeof out->room, "%s", name);
        out->name = out->room;
    }
    arena_deinit(&arena);
}

static void describe_method(const struct trace_names *n, const struct method_row *method,
                            struct place_description *out)
{
    const struct module_row *module =
        rowset_find_row(&n->modules, &method->module, sizeof method->module);
    out->name = rowset_row(&n->texts, method->name);
    out->traits.is_managed = !(method->flags & METHOD_NATIVE);
    out->is_plumbing = method->flags & METHOD_PLUMBING;
    if (!out->traits.is_managed)
        demangle(out);
    if (module)
        out->module = rowset_row(&n->texts, module->name);
    if (n->is_native_aot)
        out->traits.owner = module && module->is_own ? OWNER_USER : OWNER_OTHER;
}

static void describe(void *context, struct profile_place place, struct place_description *out)
{
    const struct trace_names *n = context;
    if (place.space == SPACE_TYPE) {
        if (n->table && name_table_type_name(n->table, place.address - n->bias, out->room))
            out->name = out->room;
        return;
    }
    if (n->table && describe_code(n->table, place.address - n->bias, place.depth, out))
        return;
    const struct method_row *method = find_method(n, place);
    if (method)
        describe_method(n, method, out);
}

static const char *thread_name(void *names, uint64_t id)
{
    return trace_names_thread(names, id);
}

/* Only the agent's stacks are known to have every physical frame. */
static bool find_tail_calls(void *context, uint64_t callee, uint64_t caller, struct tail_calls *out)
{
    const struct trace_names *n = context;
    if (!n->is_from_agent ||
        !tail_calls_find(n->table, callee - n->bias, caller - n->bias, STACK_IS_WHOLE, out))
        return false;
    tail_calls_relocate(out, n->bias);
    return true;
}

struct namer trace_names_namer(struct trace_names *names)
{
    if (names->by_address.count < names->methods.count) {
        for (uint32_t row = (uint32_t)names->by_address.count; row < names->methods.count; row++)
            vec_push(&names->by_address, row + 1);
        qsort_r(names->by_address.items, names->by_address.count, sizeof(uint32_t), compare_methods,
                names);
    }
    return (struct namer){describe, thread_name, names, find_tail_calls};
}

void trace_names_deinit(struct trace_names *names)
{
    rowset_deinit(&names->texts);
    rowset_deinit(&names->methods);
    rowset_deinit(&names->modules);
    rowset_deinit(&names->threads);
    rowset_deinit(&names->older_threads);
    vec_deinit(&names->by_address);
    buffer_deinit(&names->text);
    buffer_deinit(&names->more_text);
    arena_deinit(&names->arena);
    *names = (struct trace_names){0};
}
