#include "sourcelink/msf.h"

enum { SMALLEST_PAGE = 512, LARGEST_PAGE = 65536 };

static const char magic[MSF_MAGIC_SIZE] = "Microsoft C/C++ MSF 7.00\r\n\032DS";

static bool starts_with(struct bytes file, const char *prefix, size_t size)
{
    return file.size >= size && memcmp(file.data, prefix, size) == 0;
}

bool msf_recognise(struct bytes file)
{
    return starts_with(file, "Microsoft ", 10);
}

/* Takes the page numbers of a stream. `is_taken` keeps two streams from claiming one page, so that
 * together they are no larger than the file. */
static struct msf_stream take_stream(const struct msf *msf, struct cursor *c, uint32_t size,
                                     bool *is_taken)
{
    struct msf_stream stream = {size, cursor_bytes(c, 4 * msf_pages_for(msf, size))};
    c->failed |= msf_pages_for(msf, size) > msf->page_count;
    for (struct cursor pages = cursor_at(stream.pages, 0); cursor_left(&pages) && !c->failed;) {
        uint32_t page = cursor_u32(&pages);
        c->failed =
            page >= msf->page_count || msf_is_reserved(msf, page) || (is_taken && is_taken[page]);
        if (is_taken && !c->failed)
            is_taken[page] = true;
    }
    return c->failed ? (struct msf_stream){0} : stream;
}

static struct bytes gather(const struct msf *msf, struct msf_stream stream, struct arena *arena)
{
    size_t size = stream.pages.size ? stream.size : 0;
    uint8_t *data = arena_alloc(arena, size, 1);
    struct cursor pages = cursor_at(stream.pages, 0);
    for (size_t done = 0; done < size; done += msf->page_size)
        memcpy(data + done, msf->file.data + (size_t)cursor_u32(&pages) * msf->page_size,
               size - done < msf->page_size ? size - done : msf->page_size);
    return (struct bytes){data, size};
}

/* The header lists the pages that list the directory's pages. */
static bool read_directory(struct msf *msf, struct cursor *header, uint32_t size)
{
    bool *is_taken = arena_array(&msf->arena, bool, msf->page_count);
    uint32_t list_size = (uint32_t)(4 * msf_pages_for(msf, size));
    struct cursor list =
        cursor_at(gather(msf, take_stream(msf, header, list_size, is_taken), &msf->arena), 0);
    struct cursor c =
        cursor_at(gather(msf, take_stream(msf, &list, size, is_taken), &msf->arena), 0);

    uint32_t count = cursor_u32(&c);
    struct cursor sizes = cursor_sub(&c, 4 * (uint64_t)count);
    if (c.failed)
        return false;
    msf->stream_count = count;
    msf->streams = arena_array(&msf->arena, struct msf_stream, count);
    for (uint32_t i = 0; i < count;
         i++) /* stream 0 is an earlier directory, whose pages are free */
        msf->streams[i] = take_stream(msf, &c, cursor_u32(&sizes), i ? is_taken : NULL);
    return !c.failed;
}

bool msf_open(struct msf *msf, struct bytes file, struct error *err)
{
    *msf = (struct msf){file};
    if (starts_with(file, "Microsoft MSFZ", 14))
        return fail(err, ERR_UNSUPPORTED, "is a compressed PDB (MSFZ); give the linker's own");
    if (!starts_with(file, magic, sizeof magic))
        return fail(err, ERR_UNSUPPORTED, "is not a PDB in the format MSF 7.00");

    struct cursor c = cursor_at(file, sizeof magic);
    uint32_t size = msf->page_size = cursor_u32(&c);
    msf->free_map = cursor_u32(&c);
    msf->page_count = cursor_u32(&c);
    uint32_t directory_size = cursor_u32(&c);
    cursor_u32(&c);
    if (size < SMALLEST_PAGE || size > LARGEST_PAGE || (size & (size - 1)) ||
        (msf->free_map != 1 && msf->free_map != 2))
        return fail(err, ERR_MALFORMED, "its header is damaged; copy or link it again");
    if (msf->page_count > file.size / size)
        return fail(err, ERR_MALFORMED, "is cut short; copy or link it again");
    struct cursor rest = cursor_sub(&c, size - MSF_HEADER_SIZE);
    return read_directory(msf, &rest, directory_size) ||
           fail(err, ERR_MALFORMED, "its list of streams is damaged; copy or link it again");
}

void msf_close(struct msf *msf)
{
    arena_deinit(&msf->arena);
    *msf = (struct msf){0};
}

struct bytes msf_read(const struct msf *msf, uint32_t stream, struct arena *arena)
{
    return gather(msf, stream < msf->stream_count ? msf->streams[stream] : (struct msf_stream){0},
                  arena);
}
