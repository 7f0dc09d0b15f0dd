#include "verifier/verify.h"

#include <stdio.h>

#include "base/parallel.h"
#include "base/printable.h"
#include "base/text.h"
#include "verifier/checks/checks.h"
#include "verifier/deep/deep.h"
#include "verifier/load/load.h"

static void note_paths(struct findings *out, const char *binary_path, const char *debug_path)
{
    snprintf(out->binary_path, sizeof out->binary_path, "%s", binary_path);
    snprintf(out->debug_path, sizeof out->debug_path, "%s", debug_path);
}

void verify_note_mismatch(const char *path, const struct error *mismatch, struct findings *out)
{
    note_paths(out, path, path);
    struct example *example = findings_add(out, RULE_BUILD_ID_MISMATCH, path_file_name(path), true);
    printable_copy(example->detail, sizeof example->detail, mismatch->text);
}

/* docs/formats.md has the format. The key is never on the first line. */
static void read_stamp(const struct elf_file *debug, struct findings *out)
{
    static const char recorded[] = "\nrecorded 1\n";
    const struct section *stamp = elf_file_section(debug, ".aotsym.stamp");
    out->repaired = stamp;
    out->recorded = stamp && stamp->data.size &&
                    memmem(stamp->data.data, stamp->data.size, recorded, strlen(recorded));
}

static void check_debuglink(struct audit *audit)
{
    const struct elf_file *debug = audit->image->debug;
    if (!image_crc_matches(audit->image))
        flag_named(audit, RULE_DEBUGLINK_MISMATCH, path_file_name(debug->path), 0,
                   "it was changed after the link, and no longer has the CRC %#x",
                   audit->image->binary->debuglink_crc);
}

/* Each task adds to another part of the audit. */
static void read_symbols(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct audit *audit = context;
    if (task == 0) {
        audit_index_symbols(audit);
    } else if (task == 1 && audit->findings->managed) {
        method_tables_init(&audit->method_tables, audit->image);
    } else if (task == 2 && audit->findings->managed) {
        check_type_symbols(audit);
        index_static_blocks(audit);
    }
}

/* These only read the audit, so each runs on a fork of its own. */
static const struct {
    void (*run)(struct audit *audit);
    bool needs_managed;
} checks[] = {
    {check_name_table, true},
    {check_runtime_types, true},
    {check_runtime_facts, true},
    {check_locations},
    {check_methods, true},
    {check_shared_code, true},
    {check_statics, true},
    {check_call_sites, true},
    {check_scopes},
    {check_inlined_calls},
    {check_lines},
    {check_debuglink},
};

struct checking {
    struct audit *audit, forks[COUNT_OF(checks)];
    struct unwind_table debug_frame;
};

/* The first task has the audit itself, for the checks that add to it. */
static void run_check(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct checking *c = context;
    bool is_managed = c->audit->findings->managed;
    if (task == 0) {
        unwind_open_debug_frame(&c->debug_frame, c->audit);
        check_functions(c->audit, &c->debug_frame);
        check_source_links(c->audit);
        if (is_managed)
            measure_coverage(c->audit);
    } else if (is_managed || !checks[task - 1].needs_managed) {
        checks[task - 1].run(&c->forks[task - 1]);
    }
}

static void run_checks(struct audit *audit, struct disassembler *disassembler)
{
    struct checking c = {audit};
    check_layouts(audit);
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        c.forks[i] = audit_fork(audit);
    parallel_for(1 + COUNT_OF(checks), run_check, &c);
    for (size_t i = 0; i < COUNT_OF(checks); i++)
        audit_join(audit, &c.forks[i]);
    if (disassembler) {
        check_code(audit, disassembler, &c.debug_frame);
        check_arguments(audit);
    }
    unwind_close(&c.debug_frame);
}

bool verify_image(const struct image *image, const struct verify_options *options,
                  struct findings *out, struct error *err)
{
    struct audit audit = {.image = image, .findings = out};
    struct disassembler *disassembler = NULL;
    bool ok = false;

    memory_return_promptly();
    note_paths(out, image->binary->path, image->debug->path);
    out->managed = image_is_managed(image->binary);
    read_stamp(image->debug, out);
    if (options->deep && !disassembler_open(image->arch, options->llvm_path, &disassembler, err))
        goto done;
    parallel_for(3, read_symbols, &audit);
    elf_file_evict(image->debug, ".strtab"); /* most of the file, and seldom needed again */
    if (!load_debug_info(&audit, err))
        goto done;
    if (!frames_read(image, &audit.frames, err))
        flag_named(&audit, RULE_UNWIND_INVALID, ".eh_frame", 0, "%s", err->text);
    audit_index_functions(&audit);
    run_checks(&audit, disassembler);
    ok = true;
done:
    disassembler_close(disassembler);
    audit_deinit(&audit);
    return ok;
}
