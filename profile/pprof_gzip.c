#include "base/memory.h"
#include "profile/formats.h"
#include "profile/gzip.h"
#include "profile/shared/pprof.h"

void pprof_write_gzipped(const struct format_request *request, struct sink *out)
{
    struct sink message = {0};
    pprof_write(request->profile, request->views, &message);
    if (message.failed)
        memory_exhausted();
    struct buffer packed = gzip(sink_bytes(&message));
    sink_add(out, packed.data, packed.size);
    buffer_deinit(&packed);
    sink_deinit(&message);
}
