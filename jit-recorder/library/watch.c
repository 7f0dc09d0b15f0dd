#include "jit-recorder/library/watch.h"

/* The compiler's own function for a callback, which has the type of the one that stands in. */
#define ORIGINAL(thread, name)                                                                     \
    ((__typeof__(&on_##name))(thread)->callbacks[(thread)->version->slots[JIT_##name]])

static void note_event(struct recorder_thread *thread, const struct compile_event *event)
{
    if (thread_has_given_up())
        return;
    if (!setjmp(thread->escape))
        vec_push(&thread->compilation.events, *event);
}

static void note_inlinee(struct recorder_thread *thread, const struct jit_method_info *info)
{
    if (thread_has_given_up())
        return;
    if (!setjmp(thread->escape))
        vec_push(&thread->compilation.inlinees, *info);
}

/* A JIT that starts over reports again, and the last report counts. */
static void note_array(struct recorder_thread *thread, const void *items, size_t size,
                       struct buffer *out)
{
    out->size = 0;
    if (thread_has_given_up())
        return;
    if (!setjmp(thread->escape))
        buffer_add(out, items, size);
}

static bool on_getMethodInfo(void *compiler, void **exception, jit_handle method,
                             struct jit_method_info *info, jit_handle context)
{
    struct recorder_thread *thread = thread_current();
    bool has_il = ORIGINAL(thread, getMethodInfo)(compiler, exception, method, info, context);
    if (!*exception && has_il) {
        struct jit_method_info asked = *info;
        asked.method = method;
        note_inlinee(thread, &asked);
        note_event(thread, &(struct compile_event){EVENT_IL, .method = method});
    }
    return has_il;
}

static void on_beginInlining(void *compiler, void **exception, jit_handle caller, jit_handle callee)
{
    struct recorder_thread *thread = thread_current();
    note_event(thread, &(struct compile_event){EVENT_BEGIN, .method = callee});
    ORIGINAL(thread, beginInlining)(compiler, exception, caller, callee);
}

static void on_reportInliningDecision(void *compiler, void **exception, jit_handle caller,
                                      jit_handle callee, uint32_t decision, const char *reason)
{
    struct recorder_thread *thread = thread_current();
    note_event(thread,
               &(struct compile_event){EVENT_DECISION, .value = decision, .method = callee});
    ORIGINAL(thread, reportInliningDecision)(compiler, exception, caller, callee, decision, reason);
}

/* CORINFO_DEVIRTUALIZATION_INFO begins with the virtual method. */
static bool on_resolveVirtualMethod(void *compiler, void **exception, jit_handle *info)
{
    struct recorder_thread *thread = thread_current();
    struct compile_event event = {EVENT_DEVIRTUALIZATION, .method = *info};
    bool is_resolved = ORIGINAL(thread, resolveVirtualMethod)(compiler, exception, info);
    if (!*exception && is_resolved)
        note_event(thread, &event);
    return is_resolved;
}

static void on_getCallInfo(void *compiler, void **exception, struct jit_token *token,
                           struct jit_token *constraint, jit_handle caller, uint32_t flags,
                           struct jit_call_info *info)
{
    struct recorder_thread *thread = thread_current();
    ORIGINAL(thread, getCallInfo)(compiler, exception, token, constraint, caller, flags, info);
    if (!*exception && !(token->kind & JIT_TOKEN_IS_DEVIRTUALIZED))
        note_event(thread, &(struct compile_event){EVENT_CALL, token->token, info->method_flags,
                                                   info->method, token->scope});
}

static void on_getFieldInfo(void *compiler, void **exception, struct jit_token *token,
                            jit_handle caller, uint32_t flags, struct jit_field_info *info)
{
    struct recorder_thread *thread = thread_current();
    ORIGINAL(thread, getFieldInfo)(compiler, exception, token, caller, flags, info);
    if (!*exception && info->accessor == CORINFO_FIELD_INSTANCE)
        note_event(thread, &(struct compile_event){EVENT_FIELD, token->token, info->offset,
                                                   .scope = token->scope});
}

static void on_setBoundaries(void *compiler, void **exception, jit_handle method, uint32_t count,
                             struct jit_boundary *items)
{
    struct recorder_thread *thread = thread_current();
    note_array(thread, items, count * sizeof *items, &thread->compilation.boundaries);
    ORIGINAL(thread, setBoundaries)(compiler, exception, method, count, items);
}

static void on_setVars(void *compiler, void **exception, jit_handle method, uint32_t count,
                       void *items)
{
    struct recorder_thread *thread = thread_current();
    note_array(thread, items, (size_t)count * thread->version->variable_size,
               &thread->compilation.variables);
    ORIGINAL(thread, setVars)(compiler, exception, method, count, items);
}

static void on_reportRichMappings(void *compiler, void **exception, struct jit_inline_node *nodes,
                                  uint32_t node_count, struct jit_mapping *items, uint32_t count)
{
    struct recorder_thread *thread = thread_current();
    note_array(thread, nodes, node_count * sizeof *nodes, &thread->compilation.nodes);
    note_array(thread, items, count * sizeof *items, &thread->compilation.mappings);
    ORIGINAL(thread, reportRichMappings)(compiler, exception, nodes, node_count, items, count);
}

static void take_callbacks(struct recorder_thread *thread, void **callbacks)
{
    static void *const stand_ins[JIT_CALLBACK_COUNT] = {
        [JIT_getMethodInfo] = on_getMethodInfo,
        [JIT_beginInlining] = on_beginInlining,
        [JIT_reportInliningDecision] = on_reportInliningDecision,
        [JIT_resolveVirtualMethod] = on_resolveVirtualMethod,
        [JIT_getCallInfo] = on_getCallInfo,
        [JIT_getFieldInfo] = on_getFieldInfo,
        [JIT_setBoundaries] = on_setBoundaries,
        [JIT_setVars] = on_setVars,
        [JIT_reportRichMappings] = on_reportRichMappings,
    };
    thread->callbacks = callbacks;
    memcpy(thread->watched, callbacks, (size_t)thread->version->slot_count * sizeof *callbacks);
    for (size_t i = 0; i < JIT_CALLBACK_COUNT; i++)
        if (stand_ins[i])
            thread->watched[thread->version->slots[i]] = stand_ins[i];
}

void watch_begin(struct recorder_thread *thread, const struct jit_version *version,
                 struct jit_wrapper *wrapper, const struct jit_method_info *root)
{
    if (wrapper->callbacks != thread->callbacks) {
        thread->version = version;
        take_callbacks(thread, wrapper->callbacks);
    }
    thread->compiler = wrapper->compiler;
    wrapper->callbacks = thread->watched;

    struct compilation *c = &thread->compilation;
    c->root = *root;
    c->events.count = c->inlinees.count = 0;
    c->nodes.size = c->mappings.size = c->boundaries.size = c->variables.size = 0;
}

void watch_end(const struct recorder_thread *thread, struct jit_wrapper *wrapper)
{
    wrapper->callbacks = thread->callbacks;
}
