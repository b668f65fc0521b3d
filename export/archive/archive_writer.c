#include "export/archive/archive_writer.h"

#include "auxtrace/unpack.h"
#include "export/archive/archive_format.h"
#include "export/json.h"

#define COPY_BYTES (64 * KIB)

struct writing {
    struct tarball *tarball;
    uint64_t plain_bytes;
};

static struct json_object *add_identity(struct json_object *list,
                                        const struct image_identity *image)
{
    char id[BUILD_ID_TEXT_SIZE];
    struct json_object *object = json_add_object(list, NULL);
    json_add_text(object, "name", image->name);
    json_add_text(object, "build_id",
                  image->build_id.size ? build_id_format(&image->build_id, id) : NULL);
    return object;
}

static struct json_object *manifest_new(const struct archive_plan *plan)
{
    struct json_object *manifest = json_object_new_object();
    if (!manifest)
        return NULL;
    json_add_count(manifest, "version", ARCHIVE_FORMAT_VERSION);
    json_add_text(manifest, "capture", plan->capture->name);
    struct json_object *binaries = json_add_array(manifest, "binaries");
    VEC_FOR (item, &plan->items) {
        if (item->image)
            json_add_text(add_identity(binaries, item->image), "path", item->path);
    }
    struct json_object *missing = json_add_array(manifest, "missing");
    VEC_FOR (image, &plan->missing)
        add_identity(missing, &(*image)->identity);
    return manifest;
}

static struct error *begin_file(struct writing *writing, const char *path, uint64_t size)
{
    writing->plain_bytes += size;
    return tarball_add(writing->tarball, &(struct member){MEMBER_FILE, path, NULL, size});
}

static struct error *write_bytes(struct writing *writing, const char *path, const void *bytes,
                                 size_t size)
{
    TRY(begin_file(writing, path, size));
    return tarball_write(writing->tarball, bytes, size);
}

static struct error *write_manifest(struct writing *writing, const struct archive_plan *plan)
{
    struct json_object *manifest = manifest_new(plan);
    TRY_ALLOC(manifest);
    const char *text =
        json_object_to_json_string_ext(manifest, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED |
                                                     JSON_C_TO_STRING_NOSLASHESCAPE);
    struct error *error =
        text ? write_bytes(writing, ARCHIVE_MANIFEST, text, strlen(text)) : error_no_memory();
    json_object_put(manifest);
    return error;
}

static struct error *write_source(struct writing *writing, const char *path,
                                  const struct source *source)
{
    TRY(begin_file(writing, path, source->size));
    uint8_t bytes[COPY_BYTES];
    for (uint64_t done = 0; done < source->size; done += sizeof(bytes)) {
        size_t size = (size_t)min_u64(sizeof(bytes), source->size - done);
        TRY(source_read(source, done, bytes, size));
        TRY(tarball_write(writing->tarball, bytes, size));
    }
    return NULL;
}

static struct error *write_item(struct writing *writing, const struct archive_item *item)
{
    if (item->same_as)
        return tarball_add(writing->tarball,
                           &(struct member){MEMBER_HARD_LINK, item->path, item->same_as, 0});
    if (item->elf) // the very bytes whose build ID was checked
        return write_bytes(writing, item->path, item->elf->bytes, item->elf->size);
    if (item->source)
        return write_source(writing, item->path, item->source);
    AUTO(source_free) struct source *source = NULL;
    TRY(source_open(item->file, NULL, NULL, &source));
    return write_source(writing, item->path, source);
}

/** The files and folders that unpacking makes, or more: it counts a folder anew after a break. */
static size_t count_entries(const struct archive_plan *plan)
{
    size_t count = 1;
    const char *previous = "";
    VEC_FOR (item, &plan->items) {
        const char *rest = item->path;
        for (; *rest && *rest == *previous; previous++)
            rest++;
        for (count++; *rest; rest++)
            count += *rest == '/';
        previous = item->path;
    }
    return count;
}

struct error *archive_write(const struct archive_plan *plan, struct tarball *tarball,
                            const char *name, uint64_t *size)
{
    if (count_entries(plan) > UNPACK_MAX_ENTRIES)
        return error_new(ERROR_UNSUPPORTED,
                         "%s would hold more than %d files and folders, which is the limit; "
                         "record fewer processes",
                         name, UNPACK_MAX_ENTRIES);
    struct writing writing = {.tarball = tarball};
    TRY(write_manifest(&writing, plan));
    VEC_FOR (item, &plan->items)
        TRY(write_item(&writing, item));
    TRY(tarball_finish(tarball, size));
    if (writing.plain_bytes > expansion_limit(*size))
        return error_new(ERROR_UNSUPPORTED,
                         "%s would expand beyond what etmscope agrees to unpack; give -o a name "
                         "that ends in .tar, which is not compressed",
                         name);
    return NULL;
}
