/* source_links.c: the Source Link section can be used, gives nothing away, and is this build's. */
#include "base/net/url.h"
#include "sourcelink/section.h"
#include "verifier/checks/checks.h"

static void check_file(struct audit *audit, const struct source *file, struct arena *scratch)
{
    struct bytes contents;
    struct error err;
    if (file->is_embedded && !source_embedded_contents(file, scratch, &contents, &err))
        flag_named(audit, RULE_SOURCE_LINK_INVALID, file->path, 0, "%s", err.text);
    if (!file->is_embedded && file->url && !url_is_secure(file->url))
        flag_named(audit, RULE_SOURCE_LINK_INSECURE, file->path, 0, "its URL is %s", file->url);
    arena_reset(scratch);
}

static void check_path(struct audit *audit, struct strmap *seen, const char *path, uint64_t vaddr)
{
    if (path && !strmap_slot(seen, path, strlen(path))->number++ &&
        !sources_find(&audit->sources, path))
        flag_named(audit, RULE_SOURCE_FILE_UNLISTED, path, vaddr,
                   "the Source Link section does not have it");
}

static void check_listed(struct audit *audit)
{
    const struct debug_info *info = &audit->info;
    struct strmap seen = {0};
    const char *last = NULL;
    vec_each (sequence, &info->sequences) {
        run_each (row, &info->rows, sequence->rows) {
            const char *path = row->line ? info_path(info, sequence, row) : NULL;
            if (path != last)
                check_path(audit, &seen, path, row->vaddr);
            last = path;
        }
    }
    vec_each (entry, &info->entries)
        check_path(audit, &seen, info_call_path(info, entry), 0);
    strmap_deinit(&seen);
}

void check_source_links(struct audit *audit)
{
    struct error err;
    if (!elf_file_section(audit->image->debug, LINKS_SECTION))
        return;
    if (!source_sections_read(audit->image->debug, &audit->sources, &err)) {
        flag_named(audit, RULE_SOURCE_LINK_INVALID, "Source Link", 0, "%s", err.text);
        sources_deinit(&audit->sources);
        return;
    }
    if (audit->sources.map.had_credentials)
        flag_named(audit, RULE_SOURCE_LINK_CREDENTIALS, LINKS_SECTION, 0,
                   "a URL in it holds credentials");
    struct arena scratch = {0};
    vec_each (file, &audit->sources.files)
        check_file(audit, file, &scratch);
    arena_deinit(&scratch);
    check_listed(audit);
}
