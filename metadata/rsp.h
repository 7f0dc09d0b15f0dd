/* rsp.h: the response file that the SDK writes for the compiler, one argument to a line. */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

struct rsp_assembly {
    const char *path;
    bool is_input; /* compiled for its own sake, rather than referred to */
};

/* Paths can be opened from the current folder. */
struct rsp {
    VEC(struct rsp_assembly) assemblies;
    const char *object_path;
    const char *mstat_path; /* or NULL */
    bool folds_bodies;      /* the compiler may keep one of several identical methods */
};

/* `path` is where `text` was read from. Strings go to the arena. Deinit after a failure too. */
bool rsp_parse(struct rsp *rsp, struct bytes text, const char *path, struct arena *arena,
               struct error *err);
void rsp_deinit(struct rsp *rsp);
