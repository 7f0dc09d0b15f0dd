/* C that is linked into the program. The link discards the symbols of its static functions. */
#include <execinfo.h>
#include <sys/syscall.h>
#include <unistd.h>

int scale_weigh(const volatile int *pan);
void scale_print_backtrace(void);
void scale_end_thread(void);

static inline __attribute__((always_inline)) int peek(const volatile int *pan)
{
    return *pan;
}

static __attribute__((noinline)) int read_pan(const volatile int *pan)
{
    return peek(pan) * 3; // READPAN
}

static __attribute__((noinline)) int subtract_tare(const volatile int *pan)
{
    return read_pan(pan) - 7; // TARE
}

int scale_weigh(const volatile int *pan)
{
    return subtract_tare(pan) + 1; // WEIGH
}

void scale_print_backtrace(void)
{
    void *frames[16];
    backtrace_symbols_fd(frames, backtrace(frames, 16), STDOUT_FILENO);
}

/* Without unwinding, which managed frames would not allow. */
void scale_end_thread(void)
{
    syscall(SYS_exit, 0);
}
