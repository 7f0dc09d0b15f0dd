#include "stacks/registers.h"

#include "stacks/signal_frame.h"

void registers_from_context(struct registers *registers, const void *context)
{
#if defined(__x86_64__)
    enum arch arch = ARCH_X64;
#elif defined(__aarch64__)
    enum arch arch = ARCH_ARM64;
#endif
    signal_context_registers(arch, (const char *)context + signal_context_offset(arch), registers);
}
