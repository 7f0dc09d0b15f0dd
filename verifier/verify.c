#include "verifier/verify.h"

#include <stdio.h>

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

static void check_debuglink(struct audit *audit)
{
    const struct elf_file *debug = audit->image->debug;
    if (!image_crc_matches(audit->image))
        flag_named(audit, RULE_DEBUGLINK_MISMATCH, path_file_name(debug->path), 0,
                   "it was changed after the link, and no longer has the CRC %#x",
                   audit->image->binary->debuglink_crc);
    mapping_evict(&debug->mapping, debug->mapping.bytes);
}

/* In a NativeAOT program they are most of the file, and few are needed again. */
static void forget_symbol_names(const struct audit *audit)
{
    const struct elf_file *debug = audit->image->debug;
    mapping_evict(&debug->mapping, elf_file_data(debug, ".strtab"));
}

static void run_checks(struct audit *audit, struct disassembler *disassembler)
{
    struct unwind_table debug_frame;
    unwind_open_debug_frame(&debug_frame, audit);
    check_scopes(audit);
    check_functions(audit, &debug_frame);
    check_lines(audit);
    check_layouts(audit);
    check_locations(audit);
    check_source_links(audit);
    if (audit->findings->managed) {
        check_runtime_types(audit);
        check_statics(audit);
        forget_symbol_names(audit);
        check_methods(audit);
        check_name_table(audit);
        measure_coverage(audit);
    }
    if (disassembler) {
        check_code(audit, disassembler, &debug_frame);
        check_arguments(audit);
    }
    unwind_close(&debug_frame);
}

bool verify_image(const struct image *image, const struct verify_options *options,
                  struct findings *out, struct error *err)
{
    struct audit audit = {.image = image, .findings = out};
    struct disassembler *disassembler = NULL;
    bool ok = false;

    note_paths(out, image->binary->path, image->debug->path);
    out->managed = image_is_managed(image->binary);
    out->repaired = elf_file_section(image->debug, ".aotsym.stamp");
    if (options->deep && !disassembler_open(image->arch, options->llvm_path, &disassembler, err))
        goto done;
    check_debuglink(&audit);
    audit_index_symbols(&audit);
    if (!load_debug_info(&audit, err))
        goto done;
    audit_index_functions(&audit);
    if (!frames_read(image, &audit.frames, err))
        flag_named(&audit, RULE_UNWIND_INVALID, ".eh_frame", 0, "%s", err->text);
    run_checks(&audit, disassembler);
    ok = true;
done:
    disassembler_close(disassembler);
    audit_deinit(&audit);
    return ok;
}
