/* harness.h: what the fuzz targets share.
 *
 * A target takes any bytes, and must neither crash, leak nor take long. It runs in the folder that
 * seeds.py filled, which also holds the files that stay fixed. */
#pragma once

#include "base/cursor.h"

/* libFuzzer's interface, which replay.c uses too. $AOTSYM_FUZZ_TARGET names the target. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

void fuzz_cfi(struct bytes input);
void fuzz_fix(struct bytes input);
void fuzz_ipc(struct bytes input);
void fuzz_ipc_server(struct bytes input); /* a half of that */
void fuzz_logs(struct bytes input);
void fuzz_metadata(struct bytes input);
void fuzz_msf(struct bytes input);
void fuzz_mstat(struct bytes input);
void fuzz_name_table(struct bytes input);
void fuzz_nettrace(struct bytes input);
void fuzz_pdb(struct bytes input);
void fuzz_record(struct bytes input);

/* Takes what stands before the next "--part--", or all that is left. See surroundings_copy. */
struct bytes fuzz_part(struct bytes *input);

/* Reads all of a result, as its user would. Both take NULL. */
void fuzz_use(struct bytes bytes);
void fuzz_use_text(const char *text);
