/* The input is a Windows PDB. Its sources are listed, and it is given a map, which must read back.
 */
#include <assert.h>

#include "base/mapping.h"
#include "sourcelink/windows_pdb.h"
#include "tests/fuzz/harness.h"

#define OUTPUT "injected.pdb"
#define MAP "{\"documents\":{\"C:\\\\*\":\"https://git.invalid/*\"}}"

static bool inject(const struct windows_pdb *pdb, bool *was_current)
{
    struct error err;
    struct bytes map = {(const uint8_t *)MAP, strlen(MAP)};
    return windows_pdb_inject(pdb, map, 0644, was_current, &err);
}

static bool output_has_map(void)
{
    struct mapping file = {0};
    struct windows_pdb pdb = {0};
    struct error err;
    bool was_current = false;
    bool ok = mapping_open(&file, OUTPUT, &err) &&
              windows_pdb_open(&pdb, file.bytes, OUTPUT, &err) && inject(&pdb, &was_current);
    windows_pdb_close(&pdb);
    mapping_close(&file);
    return ok && was_current;
}

void fuzz_msf(struct bytes input)
{
    struct windows_pdb pdb = {0};
    struct sources sources = {0};
    struct error err;
    if (msf_recognise(input) && windows_pdb_open(&pdb, input, OUTPUT, &err)) {
        if (windows_pdb_map(&pdb, &sources.map, &err))
            windows_pdb_sources(&pdb, &sources, &err);
        vec_each (source, &sources.files) {
            fuzz_use_text(source->path);
            fuzz_use_text(source->url);
        }
        bool was_current;
        if (inject(&pdb, &was_current) && !was_current)
            assert(output_has_map());
    }
    sources_deinit(&sources);
    windows_pdb_close(&pdb);
}
