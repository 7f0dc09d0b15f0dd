/* tree.h: an index of every native entry, and which of them stay. */
#pragma once

#include "base/map.h"
#include "dwarfgen/span.h"
#include "image/dwarf_input.h"

enum { NESTING_LIMIT = 1000 };

/* A node's index is also its label in the output; node 0 stands for none. */
struct node {
    uint64_t key;        /* see tree_key */
    uint32_t parent;     /* 0 for a unit's root */
    uint32_t end;        /* the first node after its descendants */
    uint32_t first_edge; /* its references, up to the next node's first */
    uint16_t tag;
    bool is_dead; /* describes code or data that is gone, or lies within such an entry */
    bool is_kept; /* live, or needed by something that is */
};

struct native_unit {
    Dwarf_Die root;
    Dwarf_Half version;
    uint8_t type;      /* DW_UT_ */
    uint64_t id;       /* of a type or skeleton unit */
    uint64_t key;      /* of its header */
    uint64_t type_key; /* of a type unit's type */
    uint64_t owner;    /* its name in claims; units that share a line table share it */
    uint64_t base;     /* DW_AT_low_pc, or zero */
    struct bytes addresses;
    uint32_t node;
};

struct tree {
    struct input input;
    VEC(struct native_unit) units;
    VEC(struct node) nodes;       /* by key */
    VEC(uint64_t) edges;          /* keys */
    struct intmap first_in_block; /* for each small block of keys, where its nodes start */
    struct intmap claims;         /* the owner of each address at which code starts */
};

bool tree_read(struct tree *tree, const struct image *image, struct error *err);
void tree_deinit(struct tree *tree);

/* An entry's offset, made distinct from those in the other section that can hold entries. */
uint64_t tree_key(const struct native_unit *unit, uint64_t section_off);
/* The node at `key`, or 0. */
uint32_t tree_find(const struct tree *tree, uint64_t key);
/* Whether the attribute refers to an entry by offset, and if so that entry's key. */
bool tree_target(const struct native_unit *unit, Dwarf_Attribute *attribute, uint64_t *out);

/* Whether code exists at `span` and no other owner described it first. */
bool tree_claim(struct tree *tree, uint64_t owner, struct span span);
/* The spans of an entry that hold code. With an owner, only those that it can claim. */
void tree_live_spans(struct tree *tree, Dwarf_Die *die, uint64_t owner, struct spans *out);
