/* verify.h: checks a program's symbols against every rule. */
#pragma once

#include "image/image.h"
#include "verifier/findings.h"

struct verify_options {
    bool deep;
    const char *llvm_path; /* the shared library for `deep`, or NULL to look for one */
};

/* Adds to `out`, which starts zeroed. A defect in the file is a finding; failure means that the
 * file could not be checked at all.
 *
 * libdwarf can crash or loop on a damaged file. A caller that must survive that runs this in a
 * process of its own. */
bool verify_image(const struct image *image, const struct verify_options *options,
                  struct findings *out, struct error *err);

/* Records that the two files could not be opened as a pair, which is the error in `mismatch`. */
void verify_note_mismatch(const char *path, const struct error *mismatch, struct findings *out);
