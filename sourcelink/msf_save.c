/* msf_save.c: a copy of an MSF file with some streams changed.
 *
 * The copy takes the old file's place in one step, so the new streams and directory may have any
 * page that no kept stream has. */
#include <assert.h>

#include "base/buffer.h"
#include "base/staged.h"
#include "base/vec.h"
#include "sourcelink/msf.h"

struct page {
    uint8_t *contents; /* NULL while they are those of the old file */
    bool is_taken;     /* cannot be handed out */
    bool is_busy;      /* as the free map will have it */
};

struct writer {
    const struct msf *msf;
    VEC(struct page) pages;
    size_t next; /* no page before it is left */
    struct arena arena;
};

static uint8_t *blank_page(struct writer *w, int fill)
{
    return memset(arena_alloc(&w->arena, w->msf->page_size, 1), fill, w->msf->page_size);
}

static void add_page(struct writer *w)
{
    bool is_reserved = msf_is_reserved(w->msf, (uint32_t)w->pages.count);
    bool is_new = w->pages.count >= w->msf->page_count;
    vec_push(&w->pages, (struct page){is_new && is_reserved ? blank_page(w, 0xff) : NULL,
                                      is_reserved, is_reserved});
}

/* Puts `contents` in pages of their own, and appends the numbers of those. */
static void place(struct writer *w, struct bytes contents, struct buffer *numbers)
{
    for (size_t done = 0; done < contents.size; done += w->msf->page_size) {
        for (;; w->next++) {
            if (w->next == w->pages.count)
                add_page(w);
            if (!w->pages.items[w->next].is_taken)
                break;
        }
        size_t left = contents.size - done,
               size = left < w->msf->page_size ? left : w->msf->page_size;
        w->pages.items[w->next] =
            (struct page){memcpy(blank_page(w, 0), contents.data + done, size), true, true};
        buffer_u32(numbers, w->next);
    }
}

static const struct msf_change *change_for(const struct msf_change *changes, size_t count,
                                           uint32_t stream)
{
    for (size_t i = 0; i < count; i++)
        if (changes[i].stream == stream)
            return &changes[i];
    return NULL;
}

/* A replaced stream's pages are wiped, since what it held may have been a secret. */
static void keep_streams(struct writer *w, const struct msf_change *changes, size_t change_count)
{
    while (w->pages.count < w->msf->page_count)
        add_page(w);
    assert(w->pages.items);
    for (uint32_t i = 0; i < w->msf->stream_count; i++) {
        bool is_kept = !change_for(changes, change_count, i);
        for (struct cursor c = cursor_at(w->msf->streams[i].pages, 0); cursor_left(&c);) {
            struct page *page = &w->pages.items[cursor_u32(&c)];
            page->contents = is_kept ? NULL : blank_page(w, 0);
            page->is_taken |= is_kept;
            page->is_busy |= is_kept && i != 0;
        }
    }
}

static void write_directory(struct writer *w, const struct msf_change *changes, size_t change_count,
                            struct buffer *out)
{
    const struct msf *msf = w->msf;
    uint32_t count = msf->stream_count;
    while (change_for(changes, change_count, count))
        count++;
    buffer_u32(out, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct msf_change *change = change_for(changes, change_count, i);
        buffer_u32(out, change ? change->contents.size : msf->streams[i].size);
    }
    for (uint32_t i = 0; i < count; i++) {
        const struct msf_change *change = change_for(changes, change_count, i);
        if (change)
            place(w, change->contents, out);
        else
            buffer_add(out, msf->streams[i].pages.data, msf->streams[i].pages.size);
    }
}

/* One bit for each page, set if it is free. The bits go on from one interval's map to the next. */
static void write_free_map(struct writer *w)
{
    size_t page_size = w->msf->page_size, bits = 8 * page_size;
    uint8_t *map = NULL;
    for (size_t i = 0; i < w->pages.count; i++) {
        if (i % bits == 0)
            map = w->pages.items[i / bits * page_size + w->msf->free_map].contents =
                blank_page(w, 0xff);
        if (w->pages.items[i].is_busy)
            map[i % bits / 8] &= (uint8_t) ~(1U << i % 8);
    }
}

/* False if the directory has grown beyond what the header can list. */
static bool lay_out(struct writer *w, const struct msf_change *changes, size_t change_count)
{
    struct buffer directory = {0}, list = {0}, header = {0};
    keep_streams(w, changes, change_count);
    write_directory(w, changes, change_count, &directory);
    place(w, buffer_bytes(&directory), &list);

    buffer_add(&header, w->msf->file.data, MSF_HEADER_SIZE);
    place(w, buffer_bytes(&list), &header);
    buffer_patch_u32(&header, MSF_MAGIC_SIZE + 8, w->pages.count);
    buffer_patch_u32(&header, MSF_MAGIC_SIZE + 12, directory.size);
    bool fits = header.size <= w->msf->page_size;
    if (fits)
        w->pages.items[0].contents = memcpy(blank_page(w, 0), header.data, header.size);
    write_free_map(w);

    buffer_deinit(&directory);
    buffer_deinit(&list);
    buffer_deinit(&header);
    return fits;
}

static bool emit(const struct writer *w, struct staged_file *file, struct error *err)
{
    size_t page_size = w->msf->page_size;
    for (size_t first = 0, end; first < w->pages.count; first = end) {
        const uint8_t *contents = w->pages.items[first].contents;
        for (end = first + 1; !contents && end < w->pages.count && !w->pages.items[end].contents;)
            end++;
        struct bytes run = {contents ? contents : w->msf->file.data + first * page_size,
                            (end - first) * page_size};
        if (!staged_write(file, run, err))
            return false;
    }
    return true;
}

bool msf_save(const struct msf *msf, const struct msf_change *changes, size_t change_count,
              const char *path, mode_t mode, struct error *err)
{
    struct writer w = {msf};
    struct staged_file file = {0};
    bool ok =
        (lay_out(&w, changes, change_count) ||
         fail(err, ERR_UNSUPPORTED, "%s: is full; link it with a larger /PDBPAGESIZE", path)) &&
        staged_open(&file, path, mode, err) && emit(&w, &file, err) && staged_commit(&file, err);
    staged_close(&file);
    vec_deinit(&w.pages);
    arena_deinit(&w.arena);
    return ok;
}
