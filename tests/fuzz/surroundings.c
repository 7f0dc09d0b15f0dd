/* The linker sends the calls of each function here; see CMakeLists.txt. */
#include "tests/fuzz/surroundings.h"

#include <sched.h>

#include "base/mapping.h"
#include "base/text.h"
#include "base/vec.h"
#include "image/elf_file.h"

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
#define WRAPPED(function) __typeof__(function) __wrap_##function, __real_##function
WRAPPED(elf_file_open);
WRAPPED(mapping_open);
WRAPPED(mapping_evict);
WRAPPED(mapping_close);
WRAPPED(memory_exhausted);
WRAPPED(sched_getaffinity);
int __wrap_fsync(int fd);

static VEC(struct replacement {
    const char *name;
    struct bytes contents;
}) replacements;

static VEC(void *) copies;

void surroundings_replace(const char *name, struct bytes contents)
{
    vec_push(&replacements, (struct replacement){name, contents});
}

struct bytes surroundings_copy(struct bytes bytes)
{
    if (!bytes.size)
        return (struct bytes){0};
    vec_push(&copies, memcpy(memory_resize(NULL, bytes.size, 1), bytes.data, bytes.size));
    return (struct bytes){*vec_last(&copies), bytes.size};
}

void surroundings_restore(void)
{
    vec_each (copy, &copies)
        free(*copy);
    vec_deinit(&copies);
    vec_deinit(&replacements);
}

static bool is_replaced(const struct mapping *mapping)
{
    vec_each (replacement, &replacements)
        if (replacement->contents.data == mapping->bytes.data)
            return true;
    return false;
}

bool __wrap_mapping_open(struct mapping *mapping, const char *path, struct error *err)
{
    vec_each (replacement, &replacements) {
        if (text_equal(path_file_name(path), replacement->name)) {
            *mapping = (struct mapping){replacement->contents, 0644};
            return true;
        }
    }
    return __real_mapping_open(mapping, path, err);
}

void __wrap_mapping_evict(const struct mapping *mapping, struct bytes part)
{
    if (!is_replaced(mapping))
        __real_mapping_evict(mapping, part);
}

void __wrap_mapping_close(struct mapping *mapping)
{
    if (is_replaced(mapping))
        *mapping = (struct mapping){0};
    __real_mapping_close(mapping);
}

/* Each section stands alone, as it does when it was inflated. */
bool __wrap_elf_file_open(struct elf_file *file, const char *path, struct error *err)
{
    bool ok = __real_elf_file_open(file, path, err);
    vec_each (section, &file->sections)
        if (ok && is_replaced(&file->mapping))
            section->data = surroundings_copy(section->data);
    return ok;
}

/* No input as small as a fuzzer's may use up the memory. */
void __wrap_memory_exhausted(void)
{
    abort();
}

/* With one thread, equal inputs take equal paths. */
int __wrap_sched_getaffinity(pid_t pid, size_t size, cpu_set_t *cores)
{
    (void)pid, (void)size, (void)cores;
    return -1;
}

int __wrap_fsync(int fd)
{
    (void)fd;
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
