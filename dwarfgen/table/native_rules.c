#include "dwarfgen/table/native_rules.h"

#include <dwarf.h>

#include "dwarfgen/code/unwind.h"
#include "stacks/frame_edges.h"

/* Finding a row takes a run from the start of the entry, so one with more is left out. */
enum { ENTRY_SIZE_LIMIT = 4096 };

struct describer {
    const struct image *image;
    struct arena *arena;
    frame_rules_list *out;
    struct buffer instructions;
};

static void write_saved(struct describer *d, const struct cfi_row *row, unsigned column)
{
    struct cfi_rule rule = row->columns[column];
    bool is_popped = row->cfa.number == stack_pointer_of(d->image->arch) &&
                     rule.value < -(int64_t)row->cfa.value;
    if (rule.kind == RULE_AT_OFFSET && rule.value < 0 && !is_popped) {
        buffer_u8(&d->instructions, DW_CFA_offset | column);
        buffer_uleb(&d->instructions, (uint64_t)(rule.value / UNWIND_DATA_ALIGNMENT));
    } else {
        buffer_u8(&d->instructions, DW_CFA_restore | column);
    }
}

/* Only what a walk needs: the stack pointer, the frame pointer and the return address. */
static void write_row(struct describer *d, const struct cfi_row *row)
{
    buffer_u8(&d->instructions, DW_CFA_def_cfa);
    buffer_uleb(&d->instructions, row->cfa.number);
    buffer_uleb(&d->instructions, (uint32_t)row->cfa.value);
    write_saved(d, row, frame_pointer_of(d->image->arch));
    if (d->image->arch == ARCH_ARM64)
        write_saved(d, row, ARM64_LR);
}

static void end_entry(struct describer *d, uint64_t start, uint64_t end)
{
    struct bytes kept = {arena_copy(d->arena, d->instructions.data, d->instructions.size, 1),
                         d->instructions.size};
    vec_push(d->out, (struct frame_rules){start, end, ROLE_CALL, kept});
    d->instructions.size = 0;
}

/* Whether the unwinder's own reading of x64 code comes to this row. */
static bool is_evident(const struct describer *d, const struct cfi_row *row)
{
    if (row->cfa.number == X64_FP)
        return row->cfa.value == 16;
    unsigned pushed;
    size_t size = x64_frame_pointer_gap(elf_file_at(d->image->binary, row->start), &pushed);
    return size == row->end - row->start && row->cfa.value == (int32_t)pushed + 8;
}

/* On arm64 a frame pointer does not give the caller's stack pointer, and the unwinder needs the
 * function's bounds to read its epilogues, so there every function has an entry. */
static void describe(struct describer *d, const struct cfi_entry *entry)
{
    struct cfi_row row;
    uint64_t vaddr = entry->start, written = vaddr;
    for (; vaddr < entry->end; vaddr = row.end) {
        if (!cfi_row_at(entry, vaddr, &row) || row.cfa.kind != RULE_REGISTER)
            break;
        if (d->image->arch == ARCH_ARM64) {
            unwind_write_advance(&d->instructions, vaddr - written);
            write_row(d, &row);
            written = vaddr;
        } else if (!is_evident(d, &row)) {
            write_row(d, &row);
            end_entry(d, vaddr, row.end);
        }
    }
    if (d->instructions.size)
        end_entry(d, entry->start, vaddr);
}

void native_rules_describe(const struct model *model, struct arena *arena, frame_rules_list *out)
{
    const struct elf_file *file = model->image->debug;
    struct describer d = {model->image, arena, out};
    struct cursor section = cursor_at(elf_file_data(file, ".debug_frame"), 0);
    for (struct cfi_entry entry; cfi_entry_next(&section, &entry);)
        if (elf_file_is_code(file, entry.start, entry.end) &&
            entry.instructions.size <= ENTRY_SIZE_LIMIT &&
            !frames_find(&model->frames, entry.start))
            describe(&d, &entry);
    buffer_deinit(&d.instructions);
}
