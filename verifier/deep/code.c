/* code.c: decodes each function once, and checks that addresses fall between instructions. */
#include "verifier/deep/deep.h"

struct sweep {
    struct audit *audit;
    struct disassembler *disassembler;
    const struct unwind_table *debug_frame;
    struct unwind_table eh_frame; /* opened when a method needs it */
    bool is_eh_frame_open;

    uint8_t *interior; /* a bit for each byte of the binary: in an instruction, and not its first */
    struct listing listing;
    struct unwind_rows rows;
};

static size_t file_offset(const struct sweep *s, const uint8_t *byte)
{
    return (size_t)(byte - s->audit->image->binary->mapping.bytes.data);
}

static bool is_interior(const struct sweep *s, uint64_t vaddr)
{
    struct bytes code = elf_file_at(s->audit->image->binary, vaddr);
    size_t at = code.size ? file_offset(s, code.data) : 0;
    return s->interior[at / 8] >> at % 8 & 1;
}

/* Fills the listing. The last instruction may reach beyond the extent, which shows that the extent
 * ends inside it. */
static bool decode(struct sweep *s, struct extent extent)
{
    s->listing.count = 0;
    if (!elf_file_is_code(s->audit->image->binary, extent.start, extent.end))
        return false;
    struct bytes code = elf_file_at(s->audit->image->binary, extent.start);
    for (uint64_t vaddr = extent.start; vaddr < extent.end;) {
        const struct instruction *instruction =
            code.size ? disassembler_decode(s->disassembler, code) : NULL;
        if (!instruction) {
            flag_code(s->audit, RULE_CODE_UNDECODABLE, vaddr, "LLVM cannot decode an instruction");
            return false;
        }
        vec_push(&s->listing, (struct step){vaddr, *instruction});
        for (size_t i = 1, at = file_offset(s, code.data); i < instruction->size; i++)
            s->interior[(at + i) / 8] |= 1 << (at + i) % 8;
        vaddr += instruction->size;
        code = (struct bytes){code.data + instruction->size, code.size - instruction->size};
    }
    return true;
}

/* Like gdb, takes a record from .debug_frame in preference to one from .eh_frame. */
static bool read_rows(struct sweep *s, uint64_t vaddr)
{
    const struct unwind_table *table = s->debug_frame;
    if (!unwind_find(table, vaddr)) {
        if (!s->is_eh_frame_open)
            unwind_open_eh_frame(&s->eh_frame, s->audit);
        s->is_eh_frame_open = true;
        table = &s->eh_frame;
    }
    const struct unwind_record *record = unwind_find(table, vaddr);
    return record && record->extent.start == vaddr && unwind_read_rows(table, record, &s->rows);
}

static void check_managed(struct sweep *s, const struct frame *frame)
{
    if (read_rows(s, frame->start))
        check_unwinding(s->audit, frame, &s->listing, &s->rows);
    const struct info_claim *function = audit_function_at(s->audit, frame->start);
    if (!function || function->extent.start != frame->start)
        return;
    const struct info_entry *method = info_entry(&s->audit->info, function->entry);
    check_scratch_registers(s->audit, method, &s->listing);
    check_calls(s->audit, method, frame, &s->listing);
}

/* Unwind records are the better witness of where instructions start, since the program runs on
 * them. Only a function that has none is decoded from the start that its entry claims. */
static void decode_all(struct sweep *s)
{
    uint64_t done = 0;
    vec_each (frame, &s->audit->frames) {
        if (frame->start < done)
            continue;
        done = frame->end;
        if (decode(s, (struct extent){frame->start, frame->end}) && frame->kind != FRAME_NATIVE)
            check_managed(s, frame);
    }
    done = 0;
    vec_each (function, &s->audit->functions) {
        if (function->extent.start < done || frames_find(&s->audit->frames, function->extent.start))
            continue;
        done = function->extent.end;
        decode(s, function->extent);
    }
}

static void check_boundaries(const struct sweep *s)
{
    const struct debug_info *info = &s->audit->info;
    vec_each (sequence, &info->sequences) {
        /* In assembly each instruction has a row, even those that the linker then rewrites as it
         * relaxes an access to thread-local storage. */
        if (info_unit(info, info_owner(info, sequence))->is_assembly)
            continue;
        run_each (row, &info->rows, sequence->rows)
            if (is_interior(s, row->vaddr))
                flag_code(s->audit, RULE_LINE_INSIDE_INSTRUCTION, row->vaddr,
                          "line %u starts inside an instruction", row->line);
    }
    vec_each (entry, &info->entries)
        run_each (extent, &info->extents, entry->extents)
            if (entry->parent && (is_interior(s, extent->start) || is_interior(s, extent->end)))
                flag_entry(s->audit, RULE_RANGE_INSIDE_INSTRUCTION, entry, extent->start,
                           EXTENT_FORMAT " splits an instruction", EXTENT_OF(*extent));
}

void check_code(struct audit *audit, struct disassembler *disassembler,
                const struct unwind_table *debug_frame)
{
    struct sweep s = {.audit = audit, .disassembler = disassembler, .debug_frame = debug_frame};
    s.interior = memory_zeroed(audit->image->binary->mapping.bytes.size / 8 + 1, 1);
    decode_all(&s);
    check_boundaries(&s);
    unwind_close(&s.eh_frame);
    vec_deinit(&s.listing);
    vec_deinit(&s.rows);
    free(s.interior);
}
