/* Exceptions, as they are thrown. */
#include <errno.h>

#include "eventpipe/runtime/dispatch.h"
#include "eventpipe/runtime/managed.h"
#include "eventpipe/runtime/seam.h"
#include "eventpipe/runtime/threads.h"

NEEDS("exception events", WRAPPED("RhThrowEx") " " WRAPPED("RhThrowHwEx"));

enum { MESSAGE_OFFSET = 8 }; /* of Exception._message, its first field */

static void report(const char *type_name, struct managed_text message)
{
    struct thread *thread = thread_current();
    struct stack stack;
    if (!thread)
        return;
    struct event event = {EVENT_EXCEPTION, .is_known_to_runtime = true,
                          .exception = {type_name, message.units, message.length}};
    capture_here(thread, FRAME_LIMIT, &stack);
    event_set_stack(&event, &stack, stack_first_managed(&stack, 0));
    dispatch_from_hook(thread, WANT_EXCEPTIONS, &event);
}

/* What the runtime is about to make of a fault, by the codes of its ExceptionHandling.cs. */
static const char *type_of_fault(uint32_t code)
{
    switch (code) {
    case 0:
    case 0x42: /* in a helper */
        return "System.NullReferenceException";
    case 0x80000002:
        return "System.DataMisalignedException";
    case 0xc0000005:
        return "System.AccessViolationException";
    case 0xc0000094:
        return "System.DivideByZeroException";
    case 0xc0000095:
        return "System.OverflowException";
    default:
        return "";
    }
}

void aotsym_on_fault(uint32_t code);
void aotsym_on_fault(uint32_t code)
{
    if (!dispatch_wants(WANT_EXCEPTIONS))
        return;
    int saved_errno = errno;
    report(type_of_fault(code), (struct managed_text){0});
    errno = saved_errno;
}

void aotsym_on_throw(uint64_t exception);
void aotsym_on_throw(uint64_t exception)
{
    if (!dispatch_wants(WANT_EXCEPTIONS))
        return;
    if (!exception) {
        aotsym_on_fault(0);
        return;
    }
    int saved_errno = errno;
    char name[NAME_SIZE_LIMIT];
    aotsym_type_name(managed_type_of(exception), name);
    report(name, managed_text_of(*(const uint64_t *)pointer_to(exception + MESSAGE_OFFSET)));
    errno = saved_errno;
}

/* The wrapped functions are managed, and the runtime's own unwinder must find them called by its
 * throwing stubs. So each wrapper keeps the two arguments, calls `hook`, and ends in a jump. */
#ifdef __aarch64__
#define CALL_HOOK(hook)                                                                            \
    "stp x29, x30, [sp, #-32]!\n"                                                                  \
    ".cfi_def_cfa_offset 32\n .cfi_offset 29, -32\n .cfi_offset 30, -24\n"                         \
    "stp x0, x1, [sp, #16]\n"                                                                      \
    "bl " hook "\n"                                                                                \
    "ldp x0, x1, [sp, #16]\n"                                                                      \
    "ldp x29, x30, [sp], #32\n"                                                                    \
    ".cfi_def_cfa_offset 0\n .cfi_restore 29\n .cfi_restore 30\n"
#define JUMP "b "
#else
#define CALL_HOOK(hook)                                                                            \
    "sub $24, %rsp\n .cfi_adjust_cfa_offset 24\n"                                                  \
    "mov %rdi, (%rsp)\n mov %rsi, 8(%rsp)\n"                                                       \
    "call " hook "\n"                                                                              \
    "mov (%rsp), %rdi\n mov 8(%rsp), %rsi\n"                                                       \
    "add $24, %rsp\n .cfi_adjust_cfa_offset -24\n"
#define JUMP "jmp "
#endif

/* clang-format off */
#define JUMPING_WRAPPER(symbol, hook)                                                              \
    __asm__(".pushsection .text." WRAPPED(symbol) ", \"ax\", %progbits\n"                          \
            ".globl " WRAPPED(symbol) "\n"                                                         \
            ".hidden " WRAPPED(symbol) "\n"                                                        \
            ".type " WRAPPED(symbol) ", %function\n"                                               \
            ".p2align 4\n"                                                                         \
            WRAPPED(symbol) ":\n"                                                                  \
            ".cfi_startproc\n"                                                                     \
            CALL_HOOK(hook)                                                                        \
            JUMP "__real_" symbol "\n"                                                             \
            ".cfi_endproc\n"                                                                       \
            ".size " WRAPPED(symbol) ", . - " WRAPPED(symbol) "\n"                                 \
            ".popsection")
/* clang-format on */

JUMPING_WRAPPER("RhThrowEx", "aotsym_on_throw");
JUMPING_WRAPPER("RhThrowHwEx", "aotsym_on_fault");
