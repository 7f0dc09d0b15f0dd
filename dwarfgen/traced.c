#include "dwarfgen/traced.h"

#include "base/map.h"
#include "base/text.h"
#include "image/rewrite.h"
#include "stacks/name_table.h"

bool traced_binary_add_names(const char *path, const char *symbols_path, struct error *err)
{
    struct elf_file binary = {0}, symbols = {0};
    struct rewrite rewrite = {&binary};
    bool ok = elf_file_open(&binary, path, err) && elf_file_open(&symbols, symbols_path, err);
    if (ok) {
        struct bytes wanted = elf_file_data(&symbols, NAMES_SECTION);
        struct bytes present = elf_file_data(&binary, NAMES_SECTION);
        vec_push(&rewrite.changes, (struct section_change){NAMES_SECTION, wanted});
        if (wanted.size != present.size ||
            (wanted.size && memcmp(wanted.data, present.data, wanted.size) != 0))
            ok = rewrite_save(&rewrite, path, err);
    }
    rewrite_close(&rewrite);
    elf_file_close(&symbols);
    elf_file_close(&binary);
    return ok;
}

/* `choices` is symbols with `|` between. One after `!` counts if it is absent. */
static bool has_any(const struct strmap *defined, const char *choices)
{
    for (size_t length;; choices += length + 1) {
        length = strcspn(choices, "|");
        size_t is_negated = *choices == '!';
        if (strmap_get(defined, choices + is_negated, length - is_negated).number != is_negated)
            return true;
        if (!choices[length])
            return false;
    }
}

/* A wrapper that nothing calls is discarded, so one that is there is in use. */
const char *traced_missing_features(const struct image *image, struct arena *arena)
{
    struct strmap defined = {0}, reported = {0};
    vec_each (symbol, &image->symbols)
        if (symbol->entry.st_shndx != SHN_UNDEF)
            strmap_slot(&defined, symbol->name, strlen(symbol->name))->number = true;

    struct bytes needs = elf_file_data(image->binary, HOOK_POINTS_SECTION);
    char *rest = arena_printf(arena, "%.*s", (int)needs.size, needs.size ? (char *)needs.data : "");
    const char *list = NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *feature = strsep(&line, "\t");
        for (char *choices; (choices = strsep(&line, " "));) {
            if (has_any(&defined, choices) ||
                strmap_slot(&reported, feature, strlen(feature))->number++)
                continue;
            const char *wrapped = text_after(choices, "__wrap_"),
                       *name = wrapped ? wrapped : choices;
            list = arena_printf(arena, "%s%s%s (no %.*s)", list ? list : "", list ? ", " : "",
                                feature, (int)strcspn(name, "|"), name);
        }
    }
    strmap_deinit(&defined);
    strmap_deinit(&reported);
    return list ? arena_printf(arena, "with this runtime, tracing goes without: %s", list) : NULL;
}
