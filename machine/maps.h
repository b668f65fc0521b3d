// Maps: which image lay at which address of one process, at any time. Opens no files.
//
// Changes are made in time order, and then the history is frozen for look-ups from any thread.
// A map never changes shape: when another covers part of it, it ends, and what is left of it
// begins anew. So at any one time, maps do not overlap.
//
// A JIT's code lies within anonymous memory, which is mapped again at each change of protection.
// So that code has a history of its own, which is asked first, and which only files and exec cover.
#pragma once

#include "machine/image.h"

#define TIME_NEVER UINT64_MAX

struct map {
    uint64_t start;
    uint64_t end;
    uint64_t offset; // in the image, of `start`
    uint64_t from;   // its lifetime
    uint64_t until;
    struct image *image;
    bool is_ambiguous; // other code was here too, and no time tells when
};

struct map_entry {
    uint64_t start;
    uint64_t greatest_end; // of this map and all before it, once frozen
    struct map *map;
};

struct map_change {
    uint64_t time;
};

/** A zeroed history is empty. */
struct maps {
    VEC(struct map_entry) entries;
    VEC(struct map_change) changes;
    void *current;    // a tsearch() tree of the maps that have not ended
    struct maps *jit; // may be NULL
};

/** Adds @map at its time `from`, over whatever it covers. With no image, it only covers. */
MUST_CHECK struct error *maps_add(struct maps *maps, struct arena *storage, struct map map);

/** Adds a JIT's code. Unless it @is_dated, it is ambiguous if it covers other code of a JIT. */
MUST_CHECK struct error *maps_add_jit(struct maps *maps, struct arena *storage, struct map map,
                                      bool is_dated);

/** Adds, for all time, those parts of @map where no other has ever been. Call it last. */
MUST_CHECK struct error *maps_add_beneath(struct maps *maps, struct arena *storage, struct map map);

/** Ends every map, as exec does. */
MUST_CHECK struct error *maps_clear(struct maps *maps, uint64_t time);

/** Adds the current maps of @parent, as fork does. */
MUST_CHECK struct error *maps_inherit(struct maps *maps, struct arena *storage,
                                      const struct maps *parent, uint64_t time);

void maps_freeze(struct maps *maps);
void maps_free(struct maps *maps);

/** The maps that existed at some time from `earliest` to `latest`. */
struct map_view {
    const struct maps *maps; // NULL: none
    uint64_t earliest;
    uint64_t latest;
};

/** Views with the same maps come out equal. @maps may be NULL. */
struct map_view maps_view(const struct maps *maps, uint64_t earliest, uint64_t latest);

/** What lies at an address, and how far to each side the answer holds. */
struct map_match {
    const struct map *map; // the newest; NULL if there is none
    bool is_ambiguous;     // another in the view has other code there
    uint64_t start;
    uint64_t end;
};

struct map_match map_view_find(const struct map_view *view, uint64_t address);

/** The last map before @map to have had other code at @address, or NULL. */
const struct map *maps_find_rival(const struct maps *maps, const struct map *map, uint64_t address);

static inline uint64_t map_offset_of(const struct map *map, uint64_t address)
{
    return address - map->start + map->offset;
}

static inline uint64_t map_address_of(const struct map *map, uint64_t offset)
{
    return offset - map->offset + map->start;
}

/** Whether a module's branch goes to @address only for want of its target. @map may be NULL. */
static inline bool map_is_unknown_target(const struct map *map, uint64_t address)
{
    uint64_t offset = map && map->image->identity.kind == IMAGE_MODULE
                          ? image_code(map->image)->unknown_target
                          : 0;
    return offset && offset == map_offset_of(map, address);
}

/** The @size bytes at @address, or NULL if they are not all known. @map may be NULL. */
const uint8_t *map_code_at(const struct map *map, uint64_t address, size_t size);

/** The symbol at @address, or NULL. @map may be NULL. */
const struct symbol *map_symbol_at(const struct map *map, uint64_t address);
