/* inlined_variables.c: the names of the parameters and locals of inlined methods.
 *
 * The JIT turns them into temporaries, and reports no location. They are listed all the same, or a
 * debugger would answer for such a name with a function or variable of the C library. */
#include "dwarfgen/passes/pass.h"

struct lister {
    struct arena *arena;
    struct strmap listed;
    VEC(const char *) names;
};

static void add_name(struct lister *l, const char *name)
{
    size_t length = strlen(name);
    if (!length || is_made_by_compiler(name) || strmap_get(&l->listed, name, length).number)
        return;
    name = arena_strdup(l->arena, name);
    strmap_slot(&l->listed, name, length)->number = 1;
    vec_push(&l->names, name);
}

size_t list_inlined_variables(struct program *p)
{
    struct lister l = {&p->model->arena};
    size_t count = 0;
    vec_each (item, &p->model->inlinees) {
        struct inlinee *inlinee = *item;
        inlinee->is_own = catalog_is_own(p->catalog, inlinee->identity->assembly);
        const struct method_source *source = catalog_source(p->catalog, inlinee->identity);
        if (!source)
            continue;
        for (size_t i = 0; i < source->parameter_count; i++)
            add_name(&l, source->parameters[i]);
        inlinee->parameter_count = l.names.count;
        for (size_t i = 0; i < source->local_count; i++)
            add_name(&l, source->locals[i].name);
        array_assign(&inlinee->variables, l.arena, &l.names);
        count += l.names.count;
        l.names.count = 0;
        strmap_deinit(&l.listed);
    }
    vec_deinit(&l.names);
    return count;
}
