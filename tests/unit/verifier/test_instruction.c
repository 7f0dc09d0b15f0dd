/* Runs LLVM's text for prologues and epilogues through the model of the stack. */
#include "tests/unit/unit.h"

#include "verifier/deep/machine.h"

enum { RBX = 3, RBP = 6, RSP = 7, X19 = 19, FP = 29, LR = 30, SP = 31 };

#define EXECUTE(machine, arch, ...) execute(machine, arch, (const char *[]){__VA_ARGS__, NULL})

static void execute(struct deep_machine *machine, enum arch arch, const char **lines)
{
    for (; *lines; lines++) {
        struct instruction instruction = instruction_from_text(arch, *lines, 4);
        machine_step(machine, &instruction);
    }
}

static void assert_in_frame(const struct deep_machine *machine, unsigned reg, int64_t offset)
{
    assert_int_equal(machine->registers[reg].kind, VALUE_IN_FRAME);
    assert_int_equal(machine->registers[reg].number, offset);
}

static void x64_frame_with_a_probe_and_stackalloc(void **state)
{
    (void)state;
    struct deep_machine m;
    machine_enter(&m, registers_of(ARCH_X64));
    EXECUTE(&m, ARCH_X64, "\tpush\trbp", "\tpush\trbx", "\tlea\tr11, [rsp - 20000]", "\tcall\t-90",
            "\tmov\trsp, r11", "\tlea\trbp, [rsp + 20008]", "\txor\tebx, ebx");
    assert_in_frame(&m, RSP, -20024);
    assert_in_frame(&m, RBP, -16);
    assert_int_equal(m.saved_at[RBX], -24);
    assert_int_equal(m.registers[RBX].kind, VALUE_UNKNOWN);

    EXECUTE(&m, ARCH_X64, "\tsub\trsp, rax");
    assert_int_equal(m.registers[RSP].kind, VALUE_UNKNOWN);
    EXECUTE(&m, ARCH_X64, "\tmov\trbx, qword ptr [rbp - 8]", "\tleave");
    assert_in_frame(&m, RSP, -8);
    assert_int_equal(m.registers[RBX].kind, VALUE_CALLERS);
    assert_int_equal(m.registers[RBP].kind, VALUE_CALLERS);
}

static void arm64_large_frame(void **state)
{
    (void)state;
    struct deep_machine m;
    machine_enter(&m, registers_of(ARCH_ARM64));
    EXECUTE(&m, ARCH_ARM64, "\tstp\tx29, x30, [sp, #-48]!", "\tstp\td8, d9, [sp, #16]",
            "\tstr\tx19, [sp, #40]", "\tmov\tx29, sp", "\tsub\tsp, sp, #1, lsl #12",
            "\tmov\tx9, #16", "\tmovk\tx9, #2, lsl #16", "\tsub\tsp, sp, x9",
            "\tldrb\tw19, [x0, x1]", "\tbl\t#64");
    assert_in_frame(&m, SP, -48 - 0x1000 - 0x20010);
    assert_int_equal(m.saved_at[LR], -40);
    assert_int_equal(m.saved_at[X19], -8);
    assert_int_equal(m.registers[LR].kind, VALUE_UNKNOWN);
    assert_int_equal(m.registers[X19].kind, VALUE_UNKNOWN);

    EXECUTE(&m, ARCH_ARM64, "\tmov\tsp, x29", "\tldr\tx19, [sp, #32]",
            "\tldp\tx29, x30, [sp], #48");
    assert_in_frame(&m, SP, 0);
    assert_int_equal(m.registers[FP].kind, VALUE_CALLERS);
    assert_int_equal(m.registers[LR].kind, VALUE_CALLERS);
    assert_int_equal(m.registers[X19].kind, VALUE_UNKNOWN); /* that was not its slot */
}

static void flow_and_targets(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        enum arch arch;
        enum deep_flow flow;
        bool has_target;
        int32_t target;
    } cases[] = {
        {"\tjne\t-20", ARCH_X64, FLOW_BRANCH, true, -16},
        {"\tjmp\tqword ptr [rip + 8]", ARCH_X64, FLOW_JUMP, false, 0},
        {"\tret\t8", ARCH_X64, FLOW_JUMP, false, 0},
        {"\tint3", ARCH_X64, FLOW_TRAP, false, 0},
        {"\ttbz\tw0, #3, #24", ARCH_ARM64, FLOW_BRANCH, true, 24},
        {"\tb.ne\t#-8", ARCH_ARM64, FLOW_BRANCH, true, -8},
        {"\tblr\tx2", ARCH_ARM64, FLOW_CALL, false, 0},
        {"\tbic\tw0, w0, w1", ARCH_ARM64, FLOW_NEXT, false, 0},
        {"", ARCH_ARM64, FLOW_NEXT, false, 0},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct instruction instruction = instruction_from_text(cases[i].arch, cases[i].text, 4);
        assert_int_equal(instruction.flow, cases[i].flow);
        assert_int_equal(instruction.has_target, cases[i].has_target);
        assert_int_equal(instruction.target, cases[i].target);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x64_frame_with_a_probe_and_stackalloc),
        cmocka_unit_test(arm64_large_frame),
        cmocka_unit_test(flow_and_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
