#include "jit-recorder/library/tables.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "jit-recorder/record.h"

#define STAGED_SUFFIX RECORD_SUFFIX ".new"

static struct table {
    uint32_t count;
    struct buffer bytes;
    struct strmap indexes; /* plus one */
} tables[RECORD_TABLE_COUNT];
static struct arena keys;
static struct timespec old_object_time;

static void add_entry(struct table *table, const struct buffer *entry)
{
    buffer_add(&table->bytes, entry->data, entry->size);
    table->count++;
}

uint32_t tables_intern(struct recorder_thread *thread, enum record_table table)
{
    struct table *t = &tables[table];
    struct buffer *entry = &thread->entry;
    thread_lock(thread);
    uint64_t number = strmap_get(&t->indexes, entry->data, entry->size).number;
    if (!number) {
        add_entry(t, entry);
        const void *key = arena_copy(&keys, entry->data, entry->size, 1);
        number = strmap_slot(&t->indexes, key, entry->size)->number = t->count;
    }
    thread_unlock(thread);
    entry->size = 0;
    return (uint32_t)number - 1;
}

void tables_append(struct recorder_thread *thread, enum record_table table)
{
    thread_lock(thread);
    add_entry(&tables[table], &thread->entry);
    thread_unlock(thread);
    thread->entry.size = 0;
}

static bool replace_extension(const char *path, const char *suffix, char out[PATH_MAX])
{
    const char *dot = strrchr(path, '.');
    size_t stem = dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path);
    return snprintf(out, PATH_MAX, "%.*s%s", (int)stem, path, suffix) < PATH_MAX;
}

/* Zero if there is no such file. glibc has had a function `stat` only since 2.33. */
static struct timespec time_of_change(const char *path)
{
    struct stat status;
    bool exists = syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0) == 0;
    return exists ? status.st_mtim : (struct timespec){0};
}

void tables_start_up(const char *object_path)
{
    char path[PATH_MAX];
    if (replace_extension(object_path, RECORD_SUFFIX, path))
        unlink(path);
    old_object_time = time_of_change(object_path);
}

/* Adds the object file's size and hash to the header. */
static bool describe_object(struct recorder_thread *thread, const char *path, struct buffer *header)
{
    enum { CHUNK_SIZE = 256 * 1024 };
    void *chunk = arena_alloc(&thread->arena, CHUNK_SIZE, 1);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    XXH3_state_t hash;
    XXH3_64bits_reset(&hash);
    uint64_t size = 0;
    ssize_t got;
    while ((got = TEMP_FAILURE_RETRY(read(fd, chunk, CHUNK_SIZE))) > 0) {
        XXH3_64bits_update(&hash, chunk, (size_t)got);
        size += (size_t)got;
    }
    close(fd);
    buffer_u64(header, size);
    buffer_u64(header, XXH3_64bits_digest(&hash));
    return got == 0;
}

static bool write_all(int fd, const struct buffer *bytes)
{
    for (size_t done = 0; done < bytes->size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes->data + done, bytes->size - done));
        if (written <= 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

/* A write past the limit on a file's size would end the process with SIGXFSZ. */
static bool is_within_limit(uint64_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) != 0 || size <= limit.rlim_cur;
}

static void write_file(const char *object_path, const struct buffer *header)
{
    char path[PATH_MAX], staged[PATH_MAX];
    uint64_t size = header->size;
    for (size_t i = 0; i < RECORD_TABLE_COUNT; i++)
        size += tables[i].bytes.size;
    if (!is_within_limit(size) || !replace_extension(object_path, RECORD_SUFFIX, path) ||
        !replace_extension(object_path, STAGED_SUFFIX, staged))
        return;

    int fd = open(staged, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return;
    bool ok = write_all(fd, header);
    for (size_t i = 0; ok && i < RECORD_TABLE_COUNT; i++)
        ok = write_all(fd, &tables[i].bytes);
    if (close(fd) != 0 || !ok || rename(staged, path) != 0)
        unlink(staged);
}

void tables_write(struct recorder_thread *thread, const char *object_path)
{
    /* A compiler that fails shuts its JIT down too, and may leave an older object file behind. */
    struct timespec time = time_of_change(object_path);
    if (time.tv_sec == old_object_time.tv_sec && time.tv_nsec == old_object_time.tv_nsec)
        return;

    struct buffer *header = &thread->entry;
    header->size = 0;
    buffer_text(header, RECORD_MAGIC);
    buffer_u32(header, RECORD_VERSION);
    if (!describe_object(thread, object_path, header))
        return;
    thread_lock(thread);
    for (size_t i = 0; i < RECORD_TABLE_COUNT; i++)
        buffer_uleb(header, tables[i].count);
    write_file(object_path, header);
    thread_unlock(thread);
}
