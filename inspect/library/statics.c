/* statics.c: where a static field is. The debuggers cannot search by the end of a type's name, and
 * find thread-local storage only where they have libthread_db. */
#include "base/text.h"
#include "inspect/facts.h"
#include "inspect/library/session.h"
#include "inspect/thread_statics.h"

/* Where `fix` puts the statics of a type that would otherwise bury its values in gdb. */
#define TUCKED_AWAY ".statics"

struct search {
    struct inspect_session *session;
    const char *owner, *name;
    uint32_t thread_id;
    static_visitor *visit;
};

/* Zero if the thread has no block of this number. */
static uint64_t find_block(const struct search *search, uint64_t number)
{
    const struct inspect_thread *thread =
        threads_find(session_threads(search->session), search->thread_id);
    struct thread_blocks blocks =
        thread_statics_read(&search->session->target, thread ? thread->runtime_thread : 0);
    uint64_t address = 0;
    vec_each (block, &blocks)
        if (block->number == number)
            address = block->address;
    vec_deinit(&blocks);
    return address;
}

/* The field's address, or zero for the reason in `problem`. */
static uint64_t locate(const struct search *search, const struct member *field,
                       const char **problem)
{
    struct target *target = &search->session->target;
    if (field->static_kind == STATIC_UNKNOWN) {
        *problem = "optimized out";
        return 0;
    }
    if (field->static_kind != STATIC_THREAD) {
        *problem = "the runtime has not started";
        return value_static(target, field).address;
    }
    uint64_t block = find_block(search, field->vaddr);
    enum clr_fact missing = facts_missing(target, CLR_FEATURE_THREAD_STATICS);
    *problem = missing ? fact_complaint(target, missing) : "this thread has not used it yet";
    return block ? block + field->offset : 0;
}

static void report(const struct search *search, const struct layout *layout, const char *owner)
{
    for (size_t i = 0; layout && i < layout->statics.count; i++) {
        const struct member *field = &layout->statics.items[i];
        if (!text_equal(field->name, search->name))
            continue;
        const struct layout *type = layouts_of_member(search->session->target.layouts, field);
        if (!type)
            continue;
        const char *problem = NULL;
        uint64_t address = locate(search, field, &problem);
        bool is_reference = type->kind == LAYOUT_REFERENCE;
        type = is_reference ? layouts_target(search->session->target.layouts, type) : type;
        const char *type_name = "object";
        if (type)
            type_name = type->kind == LAYOUT_POINTER ? "nuint" : type->name;
        search->visit(owner, type_name, is_reference, address, problem);
    }
}

static void report_if_suffix(void *context, const struct layout *layout)
{
    const struct search *search = context;
    size_t length = strlen(layout->name), wanted = strlen(search->owner);
    if (text_ends_with(layout->name, TUCKED_AWAY))
        length -= strlen(TUCKED_AWAY);
    if (length < wanted || memcmp(layout->name + length - wanted, search->owner, wanted) != 0 ||
        (length > wanted && layout->name[length - wanted - 1] != '.'))
        return;
    report(search, layout, arena_strndup(&search->session->stop_arena, layout->name, length));
}

void aotsym_find_statics(struct inspect_session *s, const char *owner, bool is_suffix,
                         const char *name, uint32_t thread_id, static_visitor *visit)
{
    struct search search = {s, owner, name, thread_id, visit};
    struct layouts *layouts = s->target.layouts;
    if (is_suffix) {
        layouts_each_with_statics(layouts, report_if_suffix, &search);
        return;
    }
    const char *holder = arena_printf(&s->stop_arena, "%s" TUCKED_AWAY, owner);
    report(&search, layouts_managed(layouts, owner), owner);
    report(&search, layouts_managed(layouts, holder), owner);
}
