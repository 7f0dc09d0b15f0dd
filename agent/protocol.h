/* protocol.h: the commands of the diagnostics socket (ipc-protocol.md in dotnet/diagnostics). */
#pragma once

#include "agent/request.h"
#include "profile/shared/sink.h"

#define MESSAGE_MAGIC "DOTNET_IPC_V1"

enum { MESSAGE_HEADER_SIZE = 20 };

/* The high byte is the command's set, and the low byte its id. */
enum ipc_command_code {
    COMMAND_STOP_TRACING = 0x0201,
    COMMAND_COLLECT_TRACING = 0x0202, /* and the four versions after it */
    COMMAND_PROCESS_INFO = 0x0400,
    COMMAND_RESUME = 0x0401,
    COMMAND_ENVIRONMENT = 0x0402,
    COMMAND_SET_VARIABLE = 0x0403,
    COMMAND_PROCESS_INFO_2 = 0x0404,
    COMMAND_PROCESS_INFO_3 = 0x0408,
};

#define ERROR_FAILED 0x80004005U
#define ERROR_BAD_ARGUMENT 0x80070057U
#define ERROR_BAD_ENCODING 0x80131384U
#define ERROR_UNKNOWN_COMMAND 0x80131385U
#define ERROR_BAD_MAGIC 0x80131386U
#define ERROR_NOT_SUPPORTED 0x80131515U

struct ipc_command {
    enum ipc_command_code code;
    uint64_t session_id;
    struct request request;
    uint32_t buffer_megabytes;
    /* Only the runtime's own EventPipe can give one, from .NET 10 on. A client that got the
     * ordinary events of a collection instead would wait for the rest for ever. */
    bool wants_heap_snapshot;
    struct bytes name, value; /* of a variable, in UTF-16; borrowed from the message */
};

/* How long the message is, as far as its first bytes tell. Parse it once that many have come. */
size_t message_size(struct bytes start);
/* Parses a whole message. Returns zero, or the error that the agent's own server answers with. */
uint32_t ipc_command_parse(struct bytes message, struct ipc_command *out);

/* Appends the header of a reply of success, and returns where it starts. Once the payload follows
 * it, reply_end puts in the size. */
size_t reply_begin(struct sink *out);
void reply_end(struct sink *out, size_t start);
/* Appends a whole reply of failure. */
void reply_error(struct sink *out, uint32_t error);
