/* The input's parts are addresses at which a thread is stopped, its stack, the ELF file that it
 * runs, and that file's name table and `.debug_frame`. */
#include <assert.h>

#include "stacks/cfi_row.h"
#include "stacks/walk.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/targets/memory.h"

enum { MOST_WALKS = 24, MOST_FRAMES = 16, MOST_ROWS = 32 };

static void walk_from(const struct address_space *space, uint64_t pc)
{
    struct registers registers = {pc};
    for (unsigned i = 0; i < register_count_of(space->arch); i++)
        registers_set(&registers, i, MEMORY_START + (i == stack_pointer_of(space->arch) ? 0 : 64));
    if (space->arch == ARCH_ARM64 &&
        !address_space_word(space, MEMORY_START, &registers.values[ARM64_LR]))
        return;

    struct walk walk;
    struct stack_frame frame;
    walk_begin(&walk, space, &registers, MEMORY_START);
    for (size_t i = 0; i < MOST_FRAMES && walk_next(&walk, &frame); i++)
        assert(frame.pc - frame.site <= 1);
}

/* Row by row, as `fix` reads the rules of the runtime's assembly. */
static void read_rows(struct bytes debug_frame)
{
    struct cursor section = cursor_at(debug_frame, 0);
    struct cfi_entry entry;
    struct cfi_row row;
    for (size_t count = 0; cfi_entry_next(&section, &entry);) {
        for (uint64_t vaddr = entry.start;
             vaddr < entry.end && count++ < MOST_ROWS && cfi_row_at(&entry, vaddr, &row);
             vaddr = row.end)
            assert(row.start <= vaddr && vaddr < row.end);
    }
}

void fuzz_cfi(struct bytes input)
{
    struct cursor stops = cursor_at(fuzz_part(&input), 0);
    struct bytes stack = fuzz_part(&input), file = fuzz_part(&input), names = fuzz_part(&input);
    read_rows(fuzz_part(&input));

    struct module module;
    struct name_table table;
    if (!module_from_file(&module, 0, file))
        return;
    module.names = name_table_open(&table, names, (struct bytes){0}) ? NULL : &table;
    struct cursor machine = cursor_at(file, offsetof(Elf64_Ehdr, e_machine));
    struct address_space space = {cursor_u16(&machine) == EM_AARCH64 ? ARCH_ARM64 : ARCH_X64,
                                  &module, 1, memory_read, &stack};
    for (size_t i = 0; i < MOST_WALKS && cursor_left(&stops); i++)
        walk_from(&space, cursor_u32(&stops));
}
