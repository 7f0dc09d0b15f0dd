/* qemu-user has no ptrace, so this speaks gdb's remote protocol to it. */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/unwinder/debuggee.h"

#define SOCKET_NAME "qemu.socket"
enum { REPLY_SIZE = 4096, GDB_SIGTRAP = 5, EXCLUSIVE_LENGTH_LIMIT = 16 };
enum { EXCLUSIVE_MASK = 0x3fe00000, STORE_EXCLUSIVE = 0x08000000, LOAD_EXCLUSIVE = 0x08400000 };

/* The reply's text, valid until the next request. */
static const char *ask(struct debuggee *debuggee, const char *request)
{
    static char reply[REPLY_SIZE];
    unsigned sum = 0;
    for (const char *p = request; *p; p++)
        sum += (unsigned char)*p;
    must(dprintf(debuggee->socket, "$%s#%02x", request, sum & 0xff) > 0);
    for (size_t size = 0; size < 3 || reply[size - 3] != '#';) {
        ssize_t count = read(debuggee->socket, reply + size, sizeof reply - size - 1);
        must(count > 0);
        size += (size_t)count;
        reply[size] = 0;
    }
    must(write(debuggee->socket, "+", 1) == 1);
    return strchr(reply, '$') + 1;
}

static void start(struct debuggee *debuggee, char **command)
{
    debuggee->pid = fork();
    if (!debuggee->pid) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execlp("qemu-aarch64", "qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu",
               "neoverse-n1", "-g", SOCKET_NAME, command[0], command[1], NULL);
        err(2, "qemu-aarch64");
    }
    struct sockaddr_un address = {AF_UNIX, SOCKET_NAME};
    debuggee->socket = socket(AF_UNIX, SOCK_STREAM, 0);
    for (int tries = 6000; connect(debuggee->socket, &address, sizeof address) != 0; tries--)
        must(tries && usleep(10000) == 0);
    ask(debuggee, "?");
}

static int resume(struct debuggee *debuggee, char how, int signal)
{
    char request[32];
    unsigned stop;
    if (signal)
        snprintf(request, sizeof request, "%c%02x", how - 'a' + 'A', (unsigned)signal);
    else
        snprintf(request, sizeof request, "%c", how);
    must(sscanf(ask(debuggee, request), "T%2x", &stop) == 1);
    return stop == GDB_SIGTRAP ? 0 : (int)stop;
}

static void set_breakpoint(struct debuggee *debuggee, uint64_t address, bool is_set)
{
    char request[32];
    snprintf(request, sizeof request, "%c0,%" PRIx64 ",4", is_set ? 'Z' : 'z', address);
    ask(debuggee, request);
}

static void run_to(struct debuggee *debuggee, uint64_t address)
{
    set_breakpoint(debuggee, address, true);
    for (int signal = 0; (signal = resume(debuggee, 'c', signal));)
        continue;
    set_breakpoint(debuggee, address, false);
}

static struct registers registers(struct debuggee *debuggee)
{
    struct registers r = {.known = UINT32_MAX};
    const char *digits = ask(debuggee, "g");
    for (size_t i = 0; i <= REGISTER_COUNT; i++, digits += 16) {
        char word[17] = {0};
        memcpy(word, digits, 16);
        *(i < REGISTER_COUNT ? &r.values[i] : &r.pc) = __builtin_bswap64(strtoull(word, NULL, 16));
    }
    debuggee->pc = r.pc;
    return r;
}

static uint32_t instruction_at(struct debuggee *debuggee, uint64_t address)
{
    uint32_t word;
    must(pread(debuggee->memory, &word, sizeof word, (off_t)address) == sizeof word);
    return word;
}

/* A stop between an exclusive load and its store makes the store fail, for ever. So this runs to
 * the first of the instruction after the store and the targets of the branches before it. */
static void pass_exclusive(struct debuggee *debuggee)
{
    uint64_t stops[EXCLUSIVE_LENGTH_LIMIT + 1], address = debuggee->pc;
    size_t count = 0;
    for (uint32_t word = 0; (word & EXCLUSIVE_MASK) != STORE_EXCLUSIVE; address += 4) {
        must(address < debuggee->pc + (uint64_t)4 * EXCLUSIVE_LENGTH_LIMIT);
        word = instruction_at(debuggee, address);
        if (word >> 24 == 0x54 || (word >> 25 & 0x3f) == 0x1a) /* b.cond, cbz and cbnz */
            stops[count++] = address + (uint64_t)((int32_t)(word >> 5 << 13) / (1 << 11));
    }
    stops[count++] = address;
    for (size_t i = 0; i < count; i++)
        set_breakpoint(debuggee, stops[i], true);
    must(resume(debuggee, 'c', 0) == 0);
    for (size_t i = 0; i < count; i++)
        set_breakpoint(debuggee, stops[i], false);
}

static int step(struct debuggee *debuggee, int signal)
{
    if (signal || (instruction_at(debuggee, debuggee->pc) & EXCLUSIVE_MASK) != LOAD_EXCLUSIVE)
        return resume(debuggee, 's', signal);
    pass_exclusive(debuggee);
    return 0;
}

const struct driver qemu_driver = {start, run_to, step, registers};
