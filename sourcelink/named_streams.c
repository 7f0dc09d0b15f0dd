#include "sourcelink/named_streams.h"

#include "sourcelink/msf.h"

enum { IDENTITY_SIZE = 28, NAME_LIMIT = 4096 };

bool named_streams_read(struct named_streams *table, struct bytes stream)
{
    struct cursor c = cursor_at(stream, 0);
    table->identity = cursor_bytes(&c, IDENTITY_SIZE);
    table->names = cursor_bytes(&c, cursor_u32(&c));
    uint32_t count = cursor_u32(&c);
    cursor_u32(&c);                                /* the number of buckets */
    cursor_take(&c, 4 * (uint64_t)cursor_u32(&c)); /* a bit for each that is full */
    cursor_take(&c, 4 * (uint64_t)cursor_u32(&c)); /* and for each that was emptied */

    struct intmap named = {0}; /* so that no stream is read once for each of many names */
    c.failed |= count > MSF_STREAM_LIMIT;
    for (uint32_t i = 0; i < count && !c.failed; i++) {
        struct named_stream entry = {.name_off = cursor_u32(&c)};
        entry.stream = cursor_u32(&c);
        struct cursor name = cursor_at(table->names, entry.name_off);
        entry.name = cursor_string(&name);
        c.failed |= name.failed || strlen(entry.name) > NAME_LIMIT;
        c.failed |= intmap_slot(&named, entry.stream)->number++ != 0;
        vec_push(&table->entries, entry);
        strmap_slot(&table->by_name, entry.name, strlen(entry.name))->number = entry.stream;
    }
    intmap_deinit(&named);
    table->features = cursor_bytes(&c, cursor_left(&c));
    return !c.failed;
}

void named_streams_deinit(struct named_streams *table)
{
    vec_deinit(&table->entries);
    strmap_deinit(&table->by_name);
}

uint32_t named_streams_find(const struct named_streams *table, const char *name)
{
    return (uint32_t)strmap_get(&table->by_name, name, strlen(name)).number;
}

uint32_t named_streams_hash(const char *name)
{
    uint32_t hash = 0;
    struct cursor c = cursor_at((struct bytes){(const uint8_t *)name, strlen(name)}, 0);
    for (size_t size = 4; size; size /= 2)
        while (cursor_left(&c) >= size)
            hash ^= (uint32_t)cursor_uint(&c, size);
    hash |= 0x20202020;
    hash ^= hash >> 11;
    return hash ^ hash >> 16;
}

/* Readers cut the hash to 16 bits before they divide it. */
static void insert(const struct named_stream **buckets, size_t capacity,
                   const struct named_stream *entry)
{
    size_t bucket = (uint16_t)named_streams_hash(entry->name) % capacity;
    while (buckets[bucket])
        bucket = (bucket + 1) % capacity;
    buckets[bucket] = entry;
}

static void write_buckets(const struct named_stream *const *buckets, size_t capacity,
                          struct buffer *out)
{
    size_t word_count = (capacity + 31) / 32;
    buffer_u32(out, capacity);
    buffer_u32(out, word_count);
    uint8_t *is_full = memset(buffer_extend(out, 4 * word_count), 0, 4 * word_count);
    for (size_t i = 0; i < capacity; i++)
        is_full[i / 8] |= (uint8_t)((buckets[i] != NULL) << i % 8);
    buffer_u32(out, 0); /* none was emptied */
    for (size_t i = 0; i < capacity; i++) {
        if (buckets[i]) {
            buffer_u32(out, buckets[i]->name_off);
            buffer_u32(out, buckets[i]->stream);
        }
    }
}

void named_streams_write_with(const struct named_streams *table, const char *name, uint32_t stream,
                              struct buffer *out)
{
    struct named_stream added = {name, (uint32_t)table->names.size, stream};
    size_t count = table->entries.count + 1, capacity = 1;
    while (count >= capacity * 2 / 3 + 1) /* as Microsoft's table grows */
        capacity = 2 * (capacity * 2 / 3 + 1);
    const struct named_stream **buckets = memory_zeroed(capacity, sizeof *buckets);
    vec_each (entry, &table->entries)
        insert(buckets, capacity, entry);
    insert(buckets, capacity, &added);

    buffer_add(out, table->identity.data, table->identity.size);
    buffer_u32(out, table->names.size + strlen(name) + 1);
    buffer_add(out, table->names.data, table->names.size);
    buffer_string(out, name);
    buffer_u32(out, count);
    write_buckets(buckets, capacity, out);
    buffer_add(out, table->features.data, table->features.size);
    free(buckets);
}
