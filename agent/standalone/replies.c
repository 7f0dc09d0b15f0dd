#include "agent/standalone/replies.h"

#include <unistd.h>

#include "agent/runtime_version.h"
#include "agent/standalone/process.h"
#include "agent/subscriber.h"

void reply_number(struct sink *out, uint64_t value, size_t size)
{
    size_t start = reply_begin(out);
    sink_add(out, &value, size);
    reply_end(out, start);
}

static void add_string_part(struct sink *out, const char *text, size_t length)
{
    size_t start = out->size;
    sink_u32(out, 0);
    sink_utf16_part(out, text, length);
    sink_patch(out, start, (out->size - start - 4) / 2, 4);
}

static void add_string(struct sink *out, const char *text)
{
    add_string_part(out, text, strlen(text));
}

void reply_process_info(struct sink *out, enum ipc_command_code version)
{
    char command_line[COMMAND_LINE_SIZE];
    process_command_line(command_line);
    size_t start = reply_begin(out);
    if (version == COMMAND_PROCESS_INFO_3)
        sink_u32(out, 1); /* of this payload */
    sink_u64(out, (uint64_t)getpid());
    sink_add(out, process_cookie(), COOKIE_SIZE);
    add_string(out, command_line);
    add_string(out, PROCESS_OS);
    add_string(out, PROCESS_ARCH);
    if (version != COMMAND_PROCESS_INFO) {
        struct loaded_image program;
        struct bytes runtime = runtime_version();
        aotsym_describe_program(&program);
        const char *slash = strrchr(program.path, '/');
        add_string(out, slash ? slash + 1 : program.path);
        add_string_part(out, (const char *)runtime.data, runtime.size);
    }
    if (version == COMMAND_PROCESS_INFO_3)
        add_string(out, "linux-" PROCESS_ARCH);
    reply_end(out, start);
}

/* The reply gives the size of the variables, which follow it. */
void reply_environment(struct sink *out)
{
    size_t start = reply_begin(out), size_pos = out->size, count = 0;
    sink_u32(out, 0);
    sink_u16(out, 0);
    reply_end(out, start);

    size_t block_pos = out->size;
    sink_u32(out, 0);
    for (char **variables = environ; variables && variables[count]; count++)
        add_string(out, variables[count]);
    sink_patch(out, block_pos, count, 4);
    sink_patch(out, size_pos, out->size - block_pos, 4);
}

void message_advertise(struct sink *out)
{
    sink_add(out, "ADVR_V1", 8);
    sink_add(out, process_cookie(), COOKIE_SIZE);
    sink_u64(out, (uint64_t)getpid());
    sink_u16(out, 0);
}
