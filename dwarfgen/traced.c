#include "dwarfgen/traced.h"

#include "base/map.h"
#include "base/text.h"
#include "image/rewrite.h"
#include "image/runtime_release.h"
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

struct linked_runtime {
    struct strmap defined; /* its symbols. A wrapper that nothing calls is discarded */
    const char *version;   /* or NULL */
};

/* See NEEDS in agent/hook_point.h. */
static bool meets_choice(const struct linked_runtime *runtime, const char *choice, size_t length)
{
    if (*choice == '=')
        return runtime->version && strncmp(runtime->version, choice + 1, length - 1) == 0;
    if (*choice == '!')
        return !strmap_get(&runtime->defined, choice + 1, length - 1).number;
    return strmap_get(&runtime->defined, choice, length).number;
}

static bool meets_condition(const struct linked_runtime *runtime, const char *choices)
{
    for (size_t length;; choices += length + 1) {
        length = strcspn(choices, "|");
        if (meets_choice(runtime, choices, length))
            return true;
        if (!choices[length])
            return false;
    }
}

static const char *why_unmet(const struct linked_runtime *runtime, const char *choices,
                             struct arena *arena)
{
    if (*choices == '=')
        return runtime->version ? arena_printf(arena, "not tested on .NET %s", runtime->version)
                                : "the runtime's version is unknown";
    const char *wrapped = text_after(choices, "__wrap_");
    const char *symbol = wrapped ? wrapped : choices;
    return arena_printf(arena, "no %.*s", (int)strcspn(symbol, "|"), symbol);
}

const char *traced_missing_features(const struct image *image, struct arena *arena)
{
    struct runtime_release release = runtime_release_of(image);
    struct linked_runtime runtime = {.version = release.major ? release.version : NULL};
    vec_each (symbol, &image->symbols)
        if (symbol->entry.st_shndx != SHN_UNDEF)
            strmap_slot(&runtime.defined, symbol->name, strlen(symbol->name))->number = true;

    struct bytes needs = elf_file_data(image->binary, HOOK_POINTS_SECTION);
    char *rest = arena_printf(arena, "%.*s", (int)needs.size, needs.size ? (char *)needs.data : "");
    struct strmap reported = {0};
    const char *list = NULL;
    for (char *line; (line = strsep(&rest, "\n"));) {
        const char *feature = strsep(&line, "\t");
        for (char *choices; (choices = strsep(&line, " "));) {
            if (meets_condition(&runtime, choices) ||
                strmap_slot(&reported, feature, strlen(feature))->number++)
                continue;
            list = arena_printf(arena, "%s%s%s (%s)", list ? list : "", list ? ", " : "", feature,
                                why_unmet(&runtime, choices, arena));
        }
    }
    strmap_deinit(&runtime.defined);
    strmap_deinit(&reported);
    return list ? arena_printf(arena, "with this runtime, tracing goes without: %s", list) : NULL;
}
