/* replies.h: what the program says on the diagnostics socket. */
#pragma once

#include "agent/protocol.h"

/* Appends a reply of success that holds a number of `size` bytes. */
void reply_number(struct sink *out, uint64_t value, size_t size);
void reply_process_info(struct sink *out, enum ipc_command_code version);
void reply_environment(struct sink *out);
/* Appends what the program says first when it connects to a tool. */
void message_advertise(struct sink *out);
