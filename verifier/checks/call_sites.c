/* call_sites.c: a managed call site follows a call, and names one method. Only the last bytes
 * before it are looked at here; deep/calls.c has the instruction and its target. */
#include "verifier/checks/checks.h"
#include "verifier/naming.h"

/* The byte that lies `distance` before `vaddr`, or zero. */
static uint8_t byte_before(const struct audit *audit, uint64_t vaddr, unsigned distance)
{
    struct bytes code = elf_file_at(audit->image->binary, vaddr - distance);
    return code.size ? code.data[0] : 0;
}

/* Intel's manual, volume 2, under CALL, JMP and Jcc: the forms with a displacement. */
static bool follows_x64_transfer(const struct audit *audit, uint64_t vaddr, bool is_jump)
{
    uint8_t near = byte_before(audit, vaddr, 5), short_form = byte_before(audit, vaddr, 2);
    if (!is_jump)
        return near == 0xe8;
    return near == 0xe9 || short_form == 0xeb || (short_form & 0xf0) == 0x70 ||
           (byte_before(audit, vaddr, 6) == 0x0f && (near & 0xf0) == 0x80);
}

/* Arm's manual, section C4.1: BL; then B, B.cond, and the branches that compare or test. */
static bool follows_arm64_transfer(const struct audit *audit, uint64_t vaddr, bool is_jump)
{
    uint8_t top = byte_before(audit, vaddr, 1);
    if (!is_jump)
        return (top & 0xfc) == 0x94;
    return (top & 0xfc) == 0x14 || top == 0x54 || (top & 0x7c) == 0x34;
}

static void check_return_address(struct audit *audit, const struct info_entry *site)
{
    const struct info_entry *function = info_enclosing(&audit->info, site, DW_TAG_subprogram);
    uint64_t vaddr = site->vaddr;
    if (!site->has_vaddr || !vaddr ||
        !info_covers(&audit->info, function, (struct extent){vaddr - 1, vaddr}))
        flag_entry(audit, RULE_CALL_SITE_FALSE, site, vaddr,
                   "it has no return address in its function");
    else if (site->origin && !(audit->image->arch == ARCH_X64
                                   ? follows_x64_transfer(audit, vaddr, site->is_tail_call)
                                   : follows_arm64_transfer(audit, vaddr, site->is_tail_call)))
        flag_entry(audit, RULE_CALL_SITE_FALSE, site, vaddr, "no direct %s ends there",
                   site->is_tail_call ? "jump" : "call");
}

static const char *callee_name(const struct debug_info *info, const struct info_entry *site)
{
    const char *name = site->origin ? naming_source(info, site)->name : NULL;
    return name ? name : "";
}

/* A debugger looks the callee up by its linkage name, and takes the first that it finds. */
static void count_bodies(const struct audit *audit, struct strmap *counts)
{
    vec_each (frame, &audit->frames) {
        const struct info_claim *function =
            frame->kind == FRAME_BODY ? audit_function_at(audit, frame->start) : NULL;
        const char *name =
            function ? naming_source(&audit->info, info_entry(&audit->info, function->entry))->name
                     : NULL;
        if (name)
            strmap_slot(counts, name, strlen(name))->number++;
    }
}

void check_call_sites(struct audit *audit)
{
    struct strmap counts = {0};
    bool has_counted = false;
    vec_each (site, &audit->info.entries) {
        if (site->tag != DW_TAG_call_site || !audit_is_managed(audit, site))
            continue;
        if (!has_counted)
            count_bodies(audit, &counts);
        has_counted = true;
        check_return_address(audit, site);
        const char *name = callee_name(&audit->info, site);
        uint64_t count = strmap_get(&counts, name, strlen(name)).number;
        if (count != 1)
            flag_entry(audit, RULE_CALL_SITE_FALSE, site, site->vaddr,
                       "%" PRIu64 " methods have the name of its callee", count);
    }
    strmap_deinit(&counts);
}
