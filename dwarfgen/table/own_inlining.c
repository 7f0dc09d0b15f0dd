#include "dwarfgen/table/own_inlining.h"

/* What becomes of a copy. */
struct copy_fate {
    bool is_kept;
    uint32_t number; /* among those that are kept */
    uint32_t shown;  /* the number of the kept one that stands for it where it is innermost */
};

static bool is_own(const struct table_contents *contents, const struct table_copy *copy)
{
    uint32_t assembly = contents->inlining.inlinees.items[copy->inlinee].inlinee.assembly;
    return assembly && contents->assemblies.items[assembly - 1].is_own;
}

void table_add_own_inlining(struct table_contents *contents)
{
    const struct table_inlining *all = &contents->inlining;
    struct table_inlining *own = &contents->own_inlining;
    struct copy_fate *fates = memory_zeroed(all->copies.count + 1, sizeof *fates); /* by number */
    uint32_t *inlinees =
        memory_zeroed(all->inlinees.count, sizeof *inlinees); /* indexes plus one */

    for (size_t number = all->copies.count; number > 0; number--) {
        const struct table_copy *copy = &all->copies.items[number - 1];
        fates[number].is_kept |= is_own(contents, copy);
        fates[copy->caller].is_kept |= fates[number].is_kept;
        inlinees[copy->inlinee] |= fates[number].is_kept;
    }
    for (size_t i = 0; i < all->inlinees.count; i++) { /* in their order, which packs the names */
        if (inlinees[i]) {
            vec_push(&own->inlinees, all->inlinees.items[i]);
            inlinees[i] = (uint32_t)own->inlinees.count;
        }
    }
    vec_each (copy, &all->copies) {
        struct copy_fate *fate = &fates[copy - all->copies.items + 1];
        if (fate->is_kept) {
            vec_push(&own->copies,
                     (struct table_copy){inlinees[copy->inlinee] - 1, fates[copy->caller].number});
            fate->number = (uint32_t)own->copies.count;
        }
        fate->shown = is_own(contents, copy) ? fate->number : fates[copy->caller].shown;
    }
    vec_each (code, &all->code) {
        uint32_t shown = fates[code->copy].shown;
        if (shown != (own->code.count ? vec_last(&own->code)->copy : 0))
            vec_push(&own->code, (struct table_inlined_code){code->vaddr, shown});
    }
    free(inlinees);
    free(fates);
}
