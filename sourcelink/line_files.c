#include "sourcelink/line_files.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

static bool read_unit(Dwarf_Die *root, struct sources *out)
{
    Dwarf_Lines *lines;
    Dwarf_Attribute attribute;
    size_t count = 0;
    if (dwarf_hasattr(root, DW_AT_stmt_list) && dwarf_getsrclines(root, &lines, &count) != 0)
        return false;

    const char *home = dwarf_formstring(dwarf_attr(root, DW_AT_comp_dir, &attribute));
    struct intmap seen = {0}; /* libdw has one string for each file */
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        const char *path = dwarf_linesrc(row, NULL, NULL);
        int line = 0;
        if (!path || dwarf_lineno(row, &line) != 0 || !line ||
            intmap_slot(&seen, (uintptr_t)path)->number++)
            continue;
        bool is_whole = *path == '/' || !home || text_equal(home, MANAGED_HOME);
        path = is_whole ? arena_strdup(&out->arena, path)
                        : arena_printf(&out->arena, "%s/%s", home, path);
        sources_add(out, (struct source){path});
    }
    intmap_deinit(&seen);
    return true;
}

bool line_files_read(const char *path, struct sources *out, struct error *err)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail(err, ERR_IO, "%s: %s", path, strerror(errno));
    Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);
    Dwarf_CU *unit = NULL;
    Dwarf_Die root;
    int status = dwarf ? 0 : -1;
    while (status == 0) {
        status = dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &root, NULL);
        if (status == 0 && root.addr && !read_unit(&root, out))
            status = -1;
    }
    bool ok = status > 0 || fail(err, ERR_MALFORMED, "%s: its line tables cannot be read: %s", path,
                                 dwarf_errmsg(-1));
    dwarf_end(dwarf);
    close(fd);
    return ok;
}
