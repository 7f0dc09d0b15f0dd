/* The unwinder on this very process, and on garbage. tests/unwinder steps it through real programs.
 */
#include "tests/unit/unit.h"

#include <execinfo.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

#include "stacks/cfi_apply.h"
#include "stacks/walk.h"

enum { MODULE_LIMIT = 32, FRAME_LIMIT = 64, GARBAGE_START = 0x10000, GARBAGE_WORDS = 512 };

static struct module modules[MODULE_LIMIT];
static struct address_space space = {ARCH_X64, modules};

static int add_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size, (void)unused;
    module_from_memory(&modules[space.module_count++], info->dlpi_addr, info->dlpi_phdr,
                       info->dlpi_phnum);
    return space.module_count == MODULE_LIMIT;
}

static int by_start(const void *a, const void *b)
{
    return ((const struct module *)a)->start < ((const struct module *)b)->start ? -1 : 1;
}

static int find_modules(void **state)
{
    (void)state;
    dl_iterate_phdr(add_module, NULL);
    qsort(modules, space.module_count, sizeof *modules, by_start);
    return 0;
}

static bool read_own(void *context, uint64_t address, void *out, size_t size)
{
    (void)context;
    return memcpy(out, (const void *)address, size); /* NOLINT(performance-no-int-to-ptr) */
}

static struct {
    void *expected[FRAME_LIMIT];
    uint64_t found[FRAME_LIMIT];
    size_t expected_count, found_count, signal_frames;
    bool is_complete;
} seen;

static void on_inner_signal(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    struct registers registers;
    struct walk walk;
    seen.expected_count = (size_t)backtrace(seen.expected, FRAME_LIMIT);
    registers_from_context(&registers, context);
    walk_begin(&walk, &space, &registers, 0);
    for (struct stack_frame frame; seen.found_count < FRAME_LIMIT && walk_next(&walk, &frame);) {
        seen.found[seen.found_count++] = frame.pc;
        seen.signal_frames += frame.is_signal_return;
    }
    seen.is_complete = walk.is_complete;
}

static void on_outer_signal(int number)
{
    (void)number;
    raise(SIGUSR2);
}

static void agrees_with_libgcc_through_a_signal_frame(void **state)
{
    (void)state;
    space.read = read_own;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_outer_signal}, NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_sigaction = on_inner_signal, .sa_flags = SA_SIGINFO},
              NULL);
    backtrace(seen.expected, 1); /* which loads libgcc */
    raise(SIGUSR1);

    assert_true(seen.is_complete && seen.signal_frames == 1);
    assert_in_range(seen.found_count, 8, seen.expected_count);
    assert_memory_equal(seen.found, seen.expected + seen.expected_count - seen.found_count,
                        seen.found_count * sizeof *seen.found);
}

static bool read_garbage(void *context, uint64_t address, void *out, size_t size)
{
    struct cursor c =
        cursor_at((struct bytes){context, (size_t)GARBAGE_WORDS * 8}, address - GARBAGE_START);
    const uint8_t *bytes = cursor_take(&c, size);
    return bytes && memcpy(out, bytes, size);
}

/* An address on the garbage stack or in a module, or any number. */
static uint64_t random_word(uint64_t *seed)
{
    const struct module *module = &modules[random_below(seed, space.module_count)];
    uint64_t kind = random_below(seed, 5);
    return kind < 2   ? GARBAGE_START + 8 * random_below(seed, GARBAGE_WORDS)
           : kind < 4 ? module->start + random_below(seed, module->end - module->start)
                      : random_next(seed);
}

static struct registers random_registers(uint64_t *seed)
{
    struct registers registers = {random_word(seed), .known = UINT32_MAX};
    for (size_t i = 0; i < REGISTER_COUNT; i++)
        registers.values[i] = random_word(seed);
    return registers;
}

/* The last modules only, since the sanitizer fences off the data of this program. */
static void a_walk_over_garbage_only_climbs(void **state)
{
    (void)state;
    uint64_t seed = 3, stack[GARBAGE_WORDS];
    struct address_space garbage = {ARCH_X64, modules + space.module_count - 3, 3, read_garbage,
                                    stack};
    size_t callers = 0;
    for (size_t round = 0; round < 20000; round++) {
        for (size_t i = 0; round % 100 == 0 && i < GARBAGE_WORDS; i++)
            stack[i] = random_word(&seed);
        struct registers registers = random_registers(&seed);
        struct walk walk;
        struct stack_frame frame;
        walk_begin(&walk, &garbage, &registers, 0);
        assert_true(walk_next(&walk, &frame) && frame.pc == registers.pc);
        for (uint64_t sp = registers.values[X64_SP];
             !frame.is_signal_return && walk_next(&walk, &frame);
             sp = walk.registers.values[X64_SP], callers++)
            assert_true(walk.registers.values[X64_SP] >= sp &&
                        (frame.module || frame.is_signal_return));
    }
    assert_true(callers > 100);
}

/* Each of the kernel's widths of an address, with a signature in all the bits above it. */
static void an_arm64_signature_is_removed_whatever_the_width_of_addresses(void **state)
{
    (void)state;
    static const unsigned widths[] = {39, 42, 47, 48};
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
        uint64_t top = (uint64_t)1 << widths[i], program = top / 3 * 2, library = top - (1 << 24);
        struct module loaded[] = {{program, program, program + 4096},
                                  {library, library, library + 4096}};
        uint64_t stack[GARBAGE_WORDS] = {0, (program + 64) | (((uint64_t)1 << 55) - top)};
        struct address_space signing = {ARCH_ARM64, loaded, 2, read_garbage, stack};
        struct registers registers = {library + 8};
        registers_set(&registers, ARM64_FP, GARBAGE_START);
        registers_set(&registers, ARM64_SP, GARBAGE_START);
        struct walk walk;
        struct stack_frame frame;
        walk_begin(&walk, &signing, &registers, 0);
        assert_true(walk_next(&walk, &frame) && walk_next(&walk, &frame));
        assert_int_equal(frame.pc, program + 64);
    }
}

static void random_instructions_give_a_row_around_the_address_or_none(void **state)
{
    (void)state;
    static const uint8_t likely[] = {1,    2,    6,    7,    8,    0x0a, 0x0b,
                                     0x0c, 0x0f, 0x10, 0x16, 0x41, 0x77, 0x86};
    uint64_t seed = 5, stack[GARBAGE_WORDS] = {0};
    size_t rows = 0;
    for (size_t round = 0; round < 100000; round++) {
        size_t size = 1 + random_below(&seed, 12);
        uint8_t *bytes = malloc(size);
        for (size_t i = 0; i < size; i++)
            bytes[i] = random_below(&seed, 4) ? likely[random_below(&seed, sizeof likely)]
                                              : (uint8_t)random_next(&seed);
        struct address_space garbage = {round % 2, .read = read_garbage, stack};
        struct frame_rules rules = {100, 200, round / 2 % 4, {bytes, size}};
        struct cfi_entry entry = cfi_entry_of_rules(garbage.arch, &rules);
        struct registers registers = random_registers(&seed), caller;
        struct cfi_row row;
        if (cfi_row_at(&entry, 102, &row)) {
            assert_true(row.start <= 102 && row.end > 102);
            cfi_apply(&garbage, &entry, &row, &registers, &caller);
            rows++;
        }
        struct cursor section = cursor_at(rules.instructions, 0);
        assert_false(cfi_entry_next(&section, &entry));
        free(bytes);
    }
    assert_true(rows > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_libgcc_through_a_signal_frame),
        cmocka_unit_test(a_walk_over_garbage_only_climbs),
        cmocka_unit_test(an_arm64_signature_is_removed_whatever_the_width_of_addresses),
        cmocka_unit_test(random_instructions_give_a_row_around_the_address_or_none),
    };
    return cmocka_run_group_tests(tests, find_modules, NULL);
}
