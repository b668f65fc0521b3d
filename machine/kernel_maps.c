// The part of machine.h that says what lay where in the kernel, and in a guest's.
#include "machine/machine.h"

#include <string.h>

#define KERNEL_NAME "[kernel.kallsyms]"
#define GUEST_KERNEL_NAME "[guest.kernel.kallsyms]"
#define GUEST_KERNEL_PREFIX "[guest.kernel.kallsyms" // perf may add the guest's PID
#define LOWEST_KERNEL_ADDRESS (UINT64_C(1) << 63)

enum {
    MODULE_NAME_SIZE = 128,
    WORDS_BEFORE_MODULE_ADDRESS = 3, // in /proc/modules, after the name and size
};

static struct error *set_anchor(struct machine *machine, struct kernel *kernel,
                                const struct mapping *mapping)
{
    const char *bracket = strchr(mapping->name, ']');
    if (bracket && bracket[1])
        TRY_ALLOC(kernel->anchor_name = names_intern(&machine->names, bracket + 1));
    // simpleperf leaves the offset 0. If the start is 0 too, kptr_restrict hid the address.
    kernel->anchor_address = mapping->offset ? mapping->offset : mapping->start;
    return NULL;
}

static struct error *map_kernel_itself(struct machine *machine, const struct mapping *mapping)
{
    struct kernel *kernel = &machine->images.host;
    struct image_identity identity = {
        .kind = IMAGE_KERNEL, .name = KERNEL_NAME, .build_id = mapping->build_id};
    TRY_ALLOC(kernel->image = machine_image(machine, identity));
    TRY(set_anchor(machine, kernel, mapping));
    struct map map = {
        .start = mapping->start,
        .end = mapping->size ? add_saturating(mapping->start, mapping->size) : UINT64_MAX,
        .offset = mapping->start,
        .image = kernel->image,
    };
    return maps_add(&machine->kernel_maps, &machine->storage, map);
}

/** A map of a whole image that holds for one address only. Its image is NULL if no memory. */
static struct map map_of_part(struct machine *machine, enum image_kind kind, uint64_t time,
                              const struct mapping *mapping)
{
    struct image *image = machine_image(
        machine, (struct image_identity){kind, mapping->name, mapping->build_id, mapping->start});
    if (image)
        image->size = mapping->size;
    return (struct map){.start = mapping->start,
                        .end = add_saturating(mapping->start, mapping->size),
                        .from = time,
                        .image = image};
}

/** From Linux 6.4 a module's size includes its data, which lies elsewhere. */
static void stop_at_next_module(const struct maps *maps, struct map *map)
{
    VEC_FOR (entry, &maps->entries) {
        const struct map *other = entry->map;
        if (other->start > map->start && other->offset == 0 && other->until == TIME_NEVER)
            map->end = min_u64(map->end, other->start);
    }
}

struct error *machine_map_kernel(struct machine *machine, const struct mapping *mapping)
{
    if (strncmp(mapping->name, KERNEL_NAME, strlen(KERNEL_NAME)) == 0)
        return map_kernel_itself(machine, mapping);
    struct map map = map_of_part(machine, IMAGE_MODULE, 0, mapping);
    TRY_ALLOC(map.image);
    stop_at_next_module(&machine->kernel_maps, &map);
    return maps_add(&machine->kernel_maps, &machine->storage, map);
}

struct error *machine_map_kernel_code(struct machine *machine, uint64_t time,
                                      const struct mapping *mapping)
{
    struct map map = map_of_part(machine, IMAGE_KERNEL_CODE, time, mapping);
    TRY_ALLOC(map.image);
    if (!mapping->is_code)
        map.image = NULL;
    return maps_add(&machine->kernel_maps, &machine->storage, map);
}

struct error *machine_map_guest_kernel(struct machine *machine, const struct mapping *mapping)
{
    if (strncmp(mapping->name, GUEST_KERNEL_PREFIX, strlen(GUEST_KERNEL_PREFIX)) != 0)
        return NULL;
    return set_anchor(machine, &machine->images.guest, mapping);
}

/** A line of /proc/modules: NAME SIZE USERS DEPENDENTS STATE ADDRESS. */
static struct error *add_listed_module(struct machine *machine, char *line)
{
    char name[MODULE_NAME_SIZE];
    snprintf(name, sizeof(name), "[%s]", line_take_word(&line));
    struct mapping mapping = {.name = name, .size = strtoull(line_take_word(&line), NULL, 10)};
    for (int i = 0; i < WORDS_BEFORE_MODULE_ADDRESS; i++)
        line_take_word(&line);
    if (!line_take_hex(&line, &mapping.start) || mapping.start == 0)
        return NULL;
    return machine_map_kernel(machine, &mapping);
}

struct error *machine_map_listed_modules(struct machine *machine)
{
    const char *folder = machine->images.finder.paths.kcore_dir;
    char *path = NULL;
    if (!folder)
        return NULL;
    TRY_ALLOC(asprintf(&path, "%s/modules", folder) >= 0);
    struct text_file list = {0};
    error_free(text_file_read(&list, path)); // a kernel need not have modules
    free(path);
    struct error *error = NULL;
    for (char *line; !error && (line = text_file_next_line(&list));)
        error = add_listed_module(machine, line);
    text_file_free(&list);
    return error;
}

static struct error *map_upper_half(struct machine *machine, struct maps *maps,
                                    struct kernel *kernel, struct image_identity identity)
{
    if (!kernel->image)
        TRY_ALLOC(kernel->image = machine_image(machine, identity));
    struct map map = {.start = LOWEST_KERNEL_ADDRESS,
                      .end = UINT64_MAX,
                      .offset = LOWEST_KERNEL_ADDRESS,
                      .image = kernel->image};
    return maps_add_beneath(maps, &machine->storage, map);
}

struct error *machine_complete_kernel_maps(struct machine *machine)
{
    struct image_set *images = &machine->images;
    // With no record of where the kernel lay, all that can be tried is where it was linked.
    // kcore also holds code that no record tells of, and some kernels have code before _stext.
    const char *anchor = images->host.anchor_name;
    if (!images->host.image || images->finder.paths.kcore_dir ||
        (anchor && strcmp(anchor, "_stext") == 0))
        TRY(map_upper_half(machine, &machine->kernel_maps, &images->host,
                           (struct image_identity){.kind = IMAGE_KERNEL, .name = KERNEL_NAME}));
    if (!images->finder.paths.guest_vmlinux)
        return NULL;
    return map_upper_half(
        machine, &machine->guest_maps, &images->guest,
        (struct image_identity){.kind = IMAGE_GUEST_KERNEL, .name = GUEST_KERNEL_NAME});
}
