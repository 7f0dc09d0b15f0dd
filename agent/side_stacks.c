#include "agent/side_stacks.h"

#include <errno.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/hook_point.h"

/* The program's own handlers run on the signal stack too if they ask for SA_ONSTACK, as those of
 * crash reporters and of Go do. It is larger than the stacks that they would make themselves. */
enum { SIGNAL_STACK_SIZE = 256 << 10, HOOK_STACK_SIZE = 128 << 10 };

/* Calls `work(context)` with the stack pointer at `top`. Unwinders get back by the frame pointer.
 * They take a caller at a lower address for damage, except under a frame that is marked as a
 * signal's, so this one is. */
void aotsym_switch_stack(void *context, void (*work)(void *), uint64_t top);

#ifdef __aarch64__
#define SWITCH_STACK                                                                               \
    "stp x29, x30, [sp, #-16]!\n"                                                                  \
    ".cfi_def_cfa_offset 16\n .cfi_offset 29, -16\n .cfi_offset 30, -8\n"                          \
    "mov x29, sp\n .cfi_def_cfa_register 29\n"                                                     \
    "mov sp, x2\n"                                                                                 \
    "blr x1\n"                                                                                     \
    "mov sp, x29\n .cfi_def_cfa_register sp\n"                                                     \
    "ldp x29, x30, [sp], #16\n"                                                                    \
    ".cfi_def_cfa_offset 0\n .cfi_restore 29\n .cfi_restore 30\n"                                  \
    "ret\n"
#else
#define SWITCH_STACK                                                                               \
    "push %rbp\n .cfi_def_cfa_offset 16\n .cfi_offset %rbp, -16\n"                                 \
    "mov %rsp, %rbp\n .cfi_def_cfa_register %rbp\n"                                                \
    "mov %rdx, %rsp\n"                                                                             \
    "call *%rsi\n"                                                                                 \
    "leave\n .cfi_def_cfa %rsp, 8\n .cfi_restore %rbp\n"                                           \
    "ret\n"
#endif

__asm__(".pushsection .text.aotsym_switch_stack, \"ax\", %progbits\n"
        ".globl aotsym_switch_stack\n"
        ".hidden aotsym_switch_stack\n"
        ".type aotsym_switch_stack, %function\n"
        ".p2align 4\n"
        "aotsym_switch_stack:\n"
        ".cfi_startproc\n"
        ".cfi_signal_frame\n" SWITCH_STACK ".cfi_endproc\n"
        ".size aotsym_switch_stack, . - aotsym_switch_stack\n"
        ".popsection");

bool side_stacks_open(struct side_stacks *stacks)
{
    size_t guard_size = getauxval(AT_PAGESZ), size = SIGNAL_STACK_SIZE + HOOK_STACK_SIZE;
    char *start = mmap(NULL, guard_size + size, PROT_NONE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (start == MAP_FAILED)
        return false;
    if (mprotect(start + guard_size, size, PROT_READ | PROT_WRITE) != 0) {
        munmap(start, guard_size + size);
        return false;
    }
    uint64_t low = (uint64_t)start + guard_size;
    *stacks = (struct side_stacks){{low, low + size}};
    return true;
}

void side_stacks_install(const struct side_stacks *stacks)
{
    stack_t present, ours = {.ss_sp = pointer_to(stacks->both.low), .ss_size = SIGNAL_STACK_SIZE};
    if (sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_DISABLE)
        sigaltstack(&ours, NULL);
}

void side_stacks_uninstall(const struct side_stacks *stacks)
{
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && (uint64_t)present.ss_sp == stacks->both.low)
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
}

/* Such a stack must not be left while signals can come: the kernel would take it to be free, and
 * write the next signal's frame over those that are on it. */
static bool is_on_a_signal_stack(void)
{
    stack_t present;
    return sigaltstack(NULL, &present) == 0 && present.ss_flags & SS_ONSTACK;
}

void side_stacks_run(struct side_stacks *stacks, void (*work)(void *), void *context)
{
    int saved_errno = errno;
    uint64_t sp = (uint64_t)__builtin_frame_address(0);
    if (side_stacks_hold(stacks, sp) || is_on_a_signal_stack()) {
        work(context);
    } else {
        stacks->left_sp = sp;
        aotsym_switch_stack(context, work, stacks->both.high);
    }
    errno = saved_errno;
}

/* The kernel has put the handler on a side stack already, unless a library started the thread or
 * gave it a signal stack of its own. */
void side_stacks_run_in_handler(const struct side_stacks *stacks, void (*work)(void *),
                                void *context)
{
    if (side_stacks_hold(stacks, (uint64_t)__builtin_frame_address(0))) {
        work(context);
        return;
    }
    /* Another profiler's handler may have called ours with signals unblocked. */
    uint64_t all = UINT64_MAX, before;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, sizeof all);
    aotsym_switch_stack(context, work, stacks->both.low + SIGNAL_STACK_SIZE);
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}
