#include "machine/flat_memory.h"

#include "machine/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *map_descriptor(int fd, const char *path, struct dump_file *file)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return error_new(ERROR_USAGE, "%s is not a plain file, so it cannot hold code", path);
    file->size = (size_t)status.st_size;
    TRY_ALLOC((uint64_t)status.st_size == file->size);
    if (file->size == 0)
        return NULL;
    void *bytes = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_from_errno("cannot map the %zu bytes of %s (`ulimit -v` limits that)",
                                file->size, path);
    file->bytes = bytes;
    return NULL;
}

/** The machine owns what @file then points at. */
static struct error *map_file(struct machine *machine, const char *path, struct dump_file *file)
{
    TRY_ALLOC(VEC_PUSH(&machine->dump_files, (struct dump_file){0}));
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return error_from_errno("cannot open %s", path);
    struct error *error = map_descriptor(fd, path, VEC_LAST(&machine->dump_files));
    close(fd);
    *file = *VEC_LAST(&machine->dump_files);
    return error;
}

void dump_files_free(dump_file_list *files)
{
    VEC_FOR (file, files) {
        if (file->bytes)
            munmap(file->bytes, file->size);
    }
    VEC_FREE(files);
}

static struct image *image_at(struct machine *machine, const char *path)
{
    return image_set_get(&machine->images,
                         &(struct image_identity){.kind = IMAGE_FILE, .name = path});
}

/** Fills in the code at once, so that the finder never looks for it. */
static struct error *read_raw(struct image *image, struct dump_file file)
{
    image->has_read_code = true;
    image->code.finding.fault = GAP_MISSING_CODE;
    struct segment whole = {.size = file.size, .bytes = file.bytes};
    TRY_ALLOC(VEC_PUSH(&image->code.segments, whole));
    return NULL;
}

static struct error *read_elf(struct image *image)
{
    const char *path = image->identity.name;
    struct image_code *code = &image->code;
    image->has_read_code = true;
    code->finding.fault = GAP_MISSING_CODE;
    TRY(elf_file_open(path, &code->finding.file));
    const struct elf_file *file = code->finding.file;
    if (!file || (file->machine != EM_AARCH64 && file->machine != EM_ARM))
        return error_new(ERROR_USAGE, "--image %s is not for Arm; give the file that ran", path);
    TRY_ALLOC(elf_file_add_segments(file, &code->segments));
    if (code->segments.count == 0 || !elf_file_has_code(file))
        return error_new(ERROR_USAGE,
                         "--image %s has no code to load; give the linked program, not an object "
                         "or debug file",
                         path);
    return NULL;
}

static struct error *add_map(struct machine *machine, struct image *image, uint64_t address,
                             uint64_t offset, uint64_t size)
{
    struct map map = {
        .start = address, .end = add_saturating(address, size), .offset = offset, .image = image};
    return maps_add(&machine->kernel_maps, &machine->storage, map);
}

struct error *flat_memory_add_dump(struct machine *machine, const char *path, uint64_t address,
                                   uint64_t offset, uint64_t length, struct dump_part *part)
{
    struct image *image = image_at(machine, path);
    TRY_ALLOC(image);
    if (!image->has_read_code) {
        struct dump_file file = {0};
        TRY(map_file(machine, path, &file));
        TRY(read_raw(image, file));
    }
    const struct segment *segment = image_segment_at(image, offset);
    *part = (struct dump_part){.address = address};
    if (segment) {
        part->bytes = segment->bytes + (offset - segment->offset);
        part->size = min_u64(length, segment->size - (offset - segment->offset));
    }
    return add_map(machine, image, address, offset, part->size);
}

/** With no @address, the segments go where they were linked. */
static struct error *add_segments(struct machine *machine, struct image *image,
                                  const uint64_t *address)
{
    uint64_t lowest = UINT64_MAX;
    VEC_FOR (segment, &image->code.segments)
        lowest = min_u64(lowest, segment->link_address);
    uint64_t shift = address ? *address - lowest : 0;
    VEC_FOR (segment, &image->code.segments)
        TRY(add_map(machine, image, segment->link_address + shift, segment->offset, segment->size));
    return NULL;
}

static struct error *add_image(struct machine *machine, const char *path, const uint64_t *address)
{
    struct image *image = image_at(machine, path);
    TRY_ALLOC(image);
    if (!image->has_read_code) {
        struct dump_file file = {0};
        TRY(map_file(machine, path, &file));
        bool is_elf =
            file.bytes && file.size >= SELFMAG && memcmp(file.bytes, ELFMAG, SELFMAG) == 0;
        TRY(is_elf ? read_elf(image) : read_raw(image, file));
    }
    if (!address && !image->code.finding.file)
        return error_new(ERROR_USAGE,
                         "--image %s is no ELF file, so say where its bytes lay, as in %s@0x8000",
                         path, path);
    return add_segments(machine, image, address);
}

struct error *flat_memory_add_image(struct machine *machine, const char *placement)
{
    const char *at = strrchr(placement, '@');
    if (!at || access(placement, F_OK) == 0)
        return add_image(machine, placement, NULL);

    // Without 0x, an address copied from a memory map would pass for a decimal one.
    char *end = NULL;
    errno = 0;
    uint64_t address = strtoull(at + 1, &end, 16);
    bool is_hex = strncasecmp(at + 1, "0x", 2) == 0 || strcmp(at + 1, "0") == 0;
    if (!is_hex || *end || errno)
        return error_new(ERROR_USAGE, "--image %s: write the address in hex, as in @0x8000",
                         placement);
    char *path = arena_copy(&machine->storage, placement, (size_t)(at - placement));
    TRY_ALLOC(path);
    return add_image(machine, path, &address);
}
