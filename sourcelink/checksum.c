#include "sourcelink/checksum.h"

#include <nettle/base16.h>
#include <nettle/md5.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha1.h>
#include <nettle/sha2.h>

#include "base/memory.h"
#include "base/text.h"

static const struct algorithm {
    const char *prefix;
    const struct nettle_hash *hash;
    uint8_t guid[16]; /* as a PDB stores it */
} algorithms[] = {
    [CHECKSUM_MD5] = {"md5:", &nettle_md5,
                      "\x60\xa6\x6e\x40\xcf\x64\x82\x4c\xb6\xf0\x42\xd4\x81\x72\xa7\x99"},
    [CHECKSUM_SHA1] = {"sha1:", &nettle_sha1,
                       "\xec\x16\x18\xff\x5e\xaa\x10\x4d\x87\xf7\x6f\x49\x63\x83\x34\x60"},
    [CHECKSUM_SHA256] = {"sha256:", &nettle_sha256,
                         "\x0f\xd0\x29\x88\xb8\x11\x13\x42\x87\x8b\x77\x0e\x85\x97\xac\x16"},
};

static size_t digest_size(enum checksum_kind kind)
{
    return kind ? algorithms[kind].hash->digest_size : 0;
}

struct checksum checksum_make(enum checksum_kind kind, struct bytes digest)
{
    struct checksum checksum = {0};
    if (kind && digest.size == digest_size(kind)) {
        checksum.kind = kind;
        memcpy(checksum.digest, digest.data, digest.size);
    }
    return checksum;
}

struct checksum checksum_by_guid(struct bytes algorithm, struct bytes digest)
{
    for (enum checksum_kind kind = CHECKSUM_MD5; kind < COUNT_OF(algorithms); kind++)
        if (algorithm.size == sizeof algorithms[kind].guid &&
            memcmp(algorithm.data, algorithms[kind].guid, algorithm.size) == 0)
            return checksum_make(kind, digest);
    return (struct checksum){0};
}

struct checksum checksum_parse(const char *text)
{
    for (enum checksum_kind kind = CHECKSUM_MD5; kind < COUNT_OF(algorithms); kind++) {
        const char *hex = text_after(text, algorithms[kind].prefix);
        uint8_t digest[CHECKSUM_SIZE_LIMIT];
        size_t size = 0;
        struct base16_decode_ctx decoder;
        base16_decode_init(&decoder);
        if (hex && strlen(hex) == 2 * digest_size(kind) &&
            base16_decode_update(&decoder, &size, digest, strlen(hex), hex))
            return checksum_make(kind, (struct bytes){digest, size});
    }
    return (struct checksum){0};
}

struct checksum checksum_of(enum checksum_kind kind, struct bytes contents)
{
    const struct nettle_hash *hash = algorithms[kind].hash;
    struct checksum checksum = {kind};
    union {
        struct md5_ctx md5;
        struct sha1_ctx sha1;
        struct sha256_ctx sha256;
    } state;
    hash->init(&state);
    if (contents.size)
        hash->update(&state, contents.size, contents.data);
    hash->digest(&state, hash->digest_size, checksum.digest);
    return checksum;
}

bool checksum_equal(const struct checksum *a, const struct checksum *b)
{
    return a->kind == b->kind && memcmp(a->digest, b->digest, digest_size(a->kind)) == 0;
}

bool checksum_matches(const struct checksum *checksum, struct bytes contents)
{
    if (!checksum->kind)
        return true;
    struct checksum found = checksum_of(checksum->kind, contents);
    return checksum_equal(checksum, &found);
}

static void end_lines_with(struct bytes text, const char *ending, struct buffer *out)
{
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] == '\n')
            buffer_text(out, ending);
        else if (text.data[i] != '\r' || i + 1 == text.size || text.data[i + 1] != '\n')
            buffer_u8(out, text.data[i]);
    }
}

bool checksum_restore(const struct checksum *checksum, struct buffer *contents)
{
    static const char *const endings[] = {"\r\n", "\n"};
    bool matches = checksum_matches(checksum, buffer_bytes(contents));
    for (size_t i = 0; !matches && i < COUNT_OF(endings); i++) {
        struct buffer changed = {0};
        end_lines_with(buffer_bytes(contents), endings[i], &changed);
        matches = checksum_matches(checksum, buffer_bytes(&changed));
        buffer_deinit(matches ? contents : &changed);
        if (matches)
            *contents = changed;
    }
    return matches;
}

const char *checksum_hex(const struct checksum *checksum, struct arena *arena)
{
    char *hex = arena_array(arena, char, 2 * CHECKSUM_SIZE_LIMIT + 1);
    base16_encode_update(hex, digest_size(checksum->kind), checksum->digest);
    return hex;
}

const char *checksum_text(const struct checksum *checksum, struct arena *arena)
{
    return arena_printf(arena, "%s%s", algorithms[checksum->kind].prefix,
                        checksum_hex(checksum, arena));
}
