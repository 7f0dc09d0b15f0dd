/* repair.h: turns a stock symbol file into a repaired one. */
#pragma once

#include "dwarfgen/report.h"
#include "dwarfgen/stamp.h"
#include "image/image.h"
#include "metadata/catalog.h"

/* Writes the repaired file to `path`, which may be the image's own, whole or not at all. */
bool repair_image(const struct image *image, struct catalog *catalog, const struct stamp *stamp,
                  const char *path, struct report *out, struct error *err);
