/* Exceptions, as they are thrown. */
#include "agent/dispatch.h"
#include "agent/hook_point.h"
#include "agent/managed.h"
#include "agent/threads.h"

NEEDS("exception events", WRAPPED(CLR_LINK_THROW) " " WRAPPED(CLR_LINK_THROW_FOR_FAULT));

enum { MESSAGE_OFFSET = 8 }; /* of Exception._message, its first field */

/* What an exception is, or what the runtime is about to make of a fault. */
struct thrown {
    const char *type_name;
    uint32_t hresult;
    struct managed_text message;
};

static void report(struct thrown thrown)
{
    struct agent_thread *thread = thread_current();
    struct captured_stack stack;
    struct event event = {EVENT_EXCEPTION, .is_known_to_runtime = true,
                          .exception = {thrown.type_name, thrown.message.units,
                                        thrown.message.length, thrown.hresult}};
    capture_here(thread, FRAME_LIMIT, &stack);
    event_set_stack(&event, &stack, stack_first_managed(&stack, 0));
    dispatch_from_hook(thread, WANT_EXCEPTIONS, &event);
}

/* By the codes of the runtime's ExceptionHandling.cs, and the HRESULTs of its HResults.cs. */
static struct thrown exception_of_fault(uint32_t code)
{
    switch (code) {
    case 0:
    case 0x42: /* in a helper */
        return (struct thrown){"System.NullReferenceException", 0x80004003};
    case 0x80000002:
        return (struct thrown){"System.DataMisalignedException", 0x80131541};
    case 0xc0000005:
        return (struct thrown){"System.AccessViolationException", 0x80004003};
    case 0xc0000094:
        return (struct thrown){"System.DivideByZeroException", 0x80020012};
    case 0xc0000095:
        return (struct thrown){"System.OverflowException", 0x80131516};
    default:
        return (struct thrown){""};
    }
}

static void report_fault(void *code)
{
    report(exception_of_fault(*(const uint32_t *)code));
}

/* Exception._HResult is its first field that is no reference, and references are laid out first. */
static void report_throw(void *object)
{
    uint64_t exception = (uint64_t)object;
    uint64_t message = *(const uint64_t *)pointer_to(exception + MESSAGE_OFFSET);
    char name[NAME_SIZE_LIMIT];
    aotsym_type_name(managed_type_of(exception), name);
    report(
        (struct thrown){name, managed_int_after_references(exception), managed_text_of(message)});
}

void aotsym_on_fault(uint32_t code);
void aotsym_on_fault(uint32_t code)
{
    if (dispatch_wants(WANT_EXCEPTIONS))
        thread_run_hook(report_fault, &code);
}

void aotsym_on_throw(void *exception);
void aotsym_on_throw(void *exception)
{
    if (!exception)
        aotsym_on_fault(0);
    else if (dispatch_wants(WANT_EXCEPTIONS))
        thread_run_hook(report_throw, exception);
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

JUMPING_WRAPPER(CLR_LINK_THROW, "aotsym_on_throw");
JUMPING_WRAPPER(CLR_LINK_THROW_FOR_FAULT, "aotsym_on_fault");
