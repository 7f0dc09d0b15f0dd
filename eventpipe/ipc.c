#include "eventpipe/ipc.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>

#include "base/utf16.h"

#define MAGIC "DOTNET_IPC_V1"
#define GREETING_MAGIC "ADVR_V1"

enum { HEADER_SIZE = 20, GREETING_SIZE = 34, FORMAT_NETTRACE = 1 };

/* A command's set, then its id. */
enum command_code {
    STOP_TRACING = 0x0201,
    COLLECT_TRACING_2 = 0x0203,
    RESUME_RUNTIME = 0x0401,
    REPLY_OK = 0xff00,
};

static bool send_command(int fd, enum command_code code, struct bytes payload, struct error *err)
{
    if (payload.size > UINT16_MAX - HEADER_SIZE)
        return fail(err, ERR_UNSUPPORTED, "the providers do not fit in a request of 64 KiB");
    struct buffer message = {0};
    buffer_string(&message, MAGIC);
    buffer_u16(&message, HEADER_SIZE + payload.size);
    buffer_u8(&message, code >> 8);
    buffer_u8(&message, code);
    buffer_u16(&message, 0);
    buffer_add(&message, payload.data, payload.size);
    bool ok = true;
    for (size_t done = 0; ok && done < message.size;) {
        ssize_t sent = send(fd, message.data + done, message.size - done, MSG_NOSIGNAL);
        ok = sent >= 0 || errno == EINTR ||
             fail(err, ERR_IO, "its diagnostics socket failed: %s", strerror(errno));
        done += sent > 0 ? (size_t)sent : 0;
    }
    buffer_deinit(&message);
    return ok;
}

static bool receive(int fd, uint8_t *out, size_t size, struct error *err)
{
    while (size) {
        int ready = poll(&(struct pollfd){fd, POLLIN}, 1, IPC_REPLY_SECONDS * 1000);
        if (ready == 0)
            return fail(err, ERR_IO, "it did not answer within %d seconds", IPC_REPLY_SECONDS);
        ssize_t got = ready < 0 ? -1 : recv(fd, out, size, 0);
        if (got < 0 && errno == EINTR)
            return fail(err, ERR_IO, "interrupted while waiting for its answer");
        if (got <= 0)
            return fail(err, ERR_IO, "it closed its diagnostics socket without an answer");
        out += got;
        size -= (size_t)got;
    }
    return true;
}

/* Gives the number at the start of the reply. */
static bool receive_reply(int fd, uint64_t *value, struct error *err)
{
    uint8_t reply[UINT16_MAX];
    if (!receive(fd, reply, HEADER_SIZE, err))
        return false;
    struct cursor c = {reply, sizeof MAGIC, HEADER_SIZE};
    size_t size = cursor_u16(&c);
    unsigned code = __builtin_bswap16(cursor_u16(&c));
    if (memcmp(reply, MAGIC, sizeof MAGIC) != 0 || size < HEADER_SIZE)
        return fail(err, ERR_MALFORMED, "its answer is not in the diagnostics protocol");
    if (!receive(fd, reply + HEADER_SIZE, size - HEADER_SIZE, err))
        return false;
    c = (struct cursor){reply, HEADER_SIZE, size};
    *value = cursor_uint(&c, cursor_left(&c) >= 8 ? 8 : 4);
    return code == REPLY_OK ||
           fail(err, ERR_UNSUPPORTED, "it refused, with error 0x%08x", (uint32_t)*value);
}

static void put_string(struct buffer *out, const char *text)
{
    size_t start = out->size;
    buffer_u32(out, 0);
    if (*text)
        utf16_write(out, text);
    buffer_patch_u32(out, start, (out->size - start - 4) / 2);
}

bool ipc_start_tracing(int fd, const struct session_request *request, uint64_t *session_id,
                       struct error *err)
{
    struct buffer payload = {0};
    buffer_u32(&payload, request->buffer_megabytes);
    buffer_u32(&payload, FORMAT_NETTRACE);
    buffer_u8(&payload, true); /* rundown */
    buffer_u32(&payload, request->providers.count);
    vec_each (provider, &request->providers) {
        buffer_u64(&payload, provider->keywords);
        buffer_u32(&payload, provider->level);
        put_string(&payload, provider->name);
        put_string(&payload, provider->arguments);
    }
    bool ok = send_command(fd, COLLECT_TRACING_2, buffer_bytes(&payload), err) &&
              receive_reply(fd, session_id, err);
    buffer_deinit(&payload);
    return ok;
}

bool ipc_stop_tracing(int fd, uint64_t session_id, struct error *err)
{
    return send_command(fd, STOP_TRACING, (struct bytes){(uint8_t *)&session_id, sizeof session_id},
                        err);
}

bool ipc_resume(int fd, struct error *err)
{
    uint64_t result;
    return send_command(fd, RESUME_RUNTIME, (struct bytes){0}, err) &&
           receive_reply(fd, &result, err);
}

bool ipc_read_greeting(int fd, struct error *err)
{
    uint8_t greeting[GREETING_SIZE];
    if (!receive(fd, greeting, sizeof greeting, err))
        return false;
    return memcmp(greeting, GREETING_MAGIC, sizeof GREETING_MAGIC) == 0 ||
           fail(err, ERR_MALFORMED, "its greeting is not in the diagnostics protocol");
}
