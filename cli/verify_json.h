/* verify_json.h: what the JSON and SARIF reports share. */
#pragma once

#include <jansson.h>

#include "cli/verify_report.h"

/* Each returns a new reference. */
json_t *verify_json_coverage(const struct findings *findings);
json_t *verify_json_address(uint64_t value); /* "0x1f", or null for 0 */

/* Prints the document and releases it. NULL means that jansson ran out of memory. */
void verify_json_print(json_t *document);
