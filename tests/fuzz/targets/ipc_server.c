#include <assert.h>

#include "agent/protocol.h"
#include "base/unicode.h"
#include "tests/fuzz/harness.h"

/* The server reads until the message is as long as it says. */
void fuzz_ipc_server(struct bytes input)
{
    struct bytes message = {input.data, 0};
    while (message.size < message_size(message)) {
        message.size = message_size(message);
        if (message.size > input.size)
            return;
    }
    assert(message.size <= UINT16_MAX);

    struct ipc_command command;
    if (ipc_command_parse(fuzz_part(&message), &command) != 0)
        return;
    char text[64];
    utf16_to_utf8(command.name.data, command.name.size / 2, text, sizeof text);
    fuzz_use_text(text);
    fuzz_use(command.value);
    uint64_t interval = request_interval(&command.request);
    assert(interval >= SHORTEST_INTERVAL_NS && interval <= LONGEST_INTERVAL_NS);
}
