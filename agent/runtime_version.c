#include "agent/runtime_version.h"

#include "agent/hook_point.h"

const uint8_t *get_runtime_version(int32_t *length) FROM_RUNTIME(CLR_LINK_VERSION);

struct bytes runtime_version(void)
{
    int32_t length = 0;
    const uint8_t *text = get_runtime_version ? get_runtime_version(&length) : NULL;
    return (struct bytes){text, (size_t)length};
}

bool runtime_is_one_of(const char *releases)
{
    struct bytes version = runtime_version();
    for (const char *release = releases; version.data && (release = strchr(release, '='));) {
        release++;
        size_t length = strcspn(release, "|");
        if (version.size >= length && memcmp(version.data, release, length) == 0)
            return true;
    }
    return false;
}
