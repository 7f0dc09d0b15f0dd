/* modules.h: finds the file behind each module of a target. For inspect/ only.
 *
 * A file is used only if it has the build id that the module has in memory. Without a file, the
 * module's code and unwind data are taken from memory, as far as they are there. */
#pragma once

#include "inspect/native_source.h"
#include "inspect/target.h"
#include "stacks/frames.h"

struct module_file {
    uint64_t header; /* the address of the ELF header in the process */
    VEC(Elf64_Phdr) segments;
    struct elf_file elf; /* zeroed if there is no file */
    bool lacks_unwind_data;
    const char *problem; /* a warning for when a stack passes through the module, or NULL */
    struct symbol_file symbols;
    struct elf_file debug;           /* a native library's symbol file, if one is installed */
    struct function_index functions; /* made when first needed */
    bool has_read_functions;
    struct native_source source; /* opened when first needed */
    struct intmap places;        /* what that has answered, by address */
};

/* A line of /proc/PID/maps, or an entry of a core's NT_FILE note. */
struct mapped_file {
    uint64_t start, end, offset;
    const char *path;
};

/* Adds the modules among these, which are in the order of their addresses. */
void modules_add_mapped(struct target *target, const struct mapped_file *files, size_t count);
/* Adds the module whose ELF header is at `header`. NULL if there is none. */
const struct target_module *modules_add(struct target *target, const char *path, uint64_t header);
/* Adds the libraries in the dynamic loader's list, which the executable leads to. */
void modules_add_linked(struct target *target, const struct target_module *executable);
/* Brings `space` up to date with `modules`. */
void modules_publish(struct target *target);
void modules_close(struct target *target);
/* Where a path of the process is on this machine. */
const char *modules_local_path(struct target *target, const char *path);

/* A target_reader for the read-only parts of the modules' files, which cores leave out. */
size_t modules_read(const struct target *target, uint64_t address, void *out, size_t size);
/* The frames at `address`, from the module's name table or else its ELF symbols. */
struct code_frames module_frames_at(struct target *target, const struct target_module *module,
                                    uint64_t address);
/* What the module's DWARF says of native code. The first question about a module takes long. */
struct native_place module_native_place(struct target *target, const struct target_module *module,
                                        uint64_t address);
