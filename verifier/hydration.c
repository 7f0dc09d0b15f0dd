/* image/static_data.c replays this stream for `fix`. If the verifier used that too, a stream that
 * it misread would give wrong struct sizes, and also silence the rule that checks them. */
#include "verifier/hydration.h"

enum command { COPY, SKIP, RELATIVE_FROM_TABLE, POINTER_FROM_TABLE, RELATIVES, POINTERS };

/* A command byte has the operation in its low 3 bits. Above this value, the other 5 bits say how
 * many bytes follow that add to it. */
enum { SHORT_PAYLOAD_LIMIT = 28 };

size_t hydration_replay(struct cursor *commands, uint8_t *out, size_t size)
{
    size_t done = 0;
    while (done < size) {
        unsigned byte = cursor_u8(commands);
        size_t payload = byte >> 3;
        if (payload > SHORT_PAYLOAD_LIMIT)
            payload = SHORT_PAYLOAD_LIMIT + cursor_uint(commands, payload - SHORT_PAYLOAD_LIMIT);

        const uint8_t *source = NULL;
        size_t length = payload;
        switch (byte & 7) {
        case COPY:
            source = cursor_take(commands, payload);
            break;
        case SKIP:
            break;
        case RELATIVE_FROM_TABLE:
            length = sizeof(int32_t);
            break;
        case POINTER_FROM_TABLE:
            length = sizeof(uint64_t);
            break;
        case RELATIVES:
        case POINTERS:
            cursor_take(commands, payload * sizeof(int32_t));
            length *= (byte & 7) == POINTERS ? sizeof(uint64_t) : sizeof(int32_t);
            break;
        default:
            return done;
        }
        if (commands->failed || length > size - done)
            return done;
        if (source)
            memcpy(out + done, source, length);
        done += length;
    }
    return done;
}
