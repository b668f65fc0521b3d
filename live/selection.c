#include "live/selection.h"

#include "base/text.h"
#include "live/instance.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum {
    MAX_SUGGESTIONS = 3
};

typedef VEC(const char *) name_list;

static size_t system_length(const char *name)
{
    return strcspn(name, ":");
}

static const char *without_system(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

void event_file_path(const char *name, const char *file, char *path, size_t size)
{
    snprintf(path, size, "events/%.*s/%s/%s", (int)system_length(name), name, without_system(name),
             file);
}

static struct error *add_format(struct selection *selection, const char *name, const char *format)
{
    const char *id_line = format ? strstr(format, "\nID: ") : NULL;
    if (!id_line)
        return error_new(ERROR_USAGE, "this kernel has no tracepoint '%s'", name);
    struct perf_attr attr = {
        .type = ATTR_TYPE_TRACEPOINT,
        .config = strtoull(id_line + strlen("\nID: "), NULL, 10),
        .period = 1,
        .sample_type = SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD | SAMPLE_RAW,
        .index = selection->attrs.count,
    };
    if (selection_find(selection, attr.config))
        return NULL;
    char *text = arena_copy(&selection->storage, format, strlen(format));
    TRY_ALLOC(attr.name = arena_copy(&selection->storage, name, strlen(name)));
    TRY_ALLOC(text && VEC_PUSH(&selection->format_texts, text));
    TRY_ALLOC(VEC_PUSH(&selection->attrs, attr));
    TRY_ALLOC(table_put_number(&selection->places_by_id, attr.config, 0, selection->attrs.count));
    return NULL;
}

struct error *selection_add(struct selection *selection, const char *name)
{
    char path[PATH_MAX];
    event_file_path(name, "format", path, sizeof(path));
    char *format = instance_read_shared(path);
    struct error *error = add_format(selection, name, format);
    free(format);
    return error;
}

/** Takes the name whose event part is nearest to @typed's out of @names. NULL if none is near. */
static const char *take_nearest(name_list *names, const char *typed)
{
    struct nearest_word nearest = {.typed = without_system(typed)};
    VEC_FOR (name, names)
        nearest_word_consider(&nearest, without_system(*name));
    VEC_FOR (name, names) {
        const char *found = *name;
        if (nearest.word ? without_system(found) == nearest.word
                         : *nearest.typed && strstr(found, nearest.typed)) {
            *name = names->items[--names->count];
            return found;
        }
    }
    return NULL;
}

static struct error *unknown_event(name_list *names, const char *pattern)
{
    char nearest[512] = "";
    for (int i = 0; i < MAX_SUGGESTIONS; i++) {
        const char *name = take_nearest(names, pattern);
        size_t used = strlen(nearest);
        if (name)
            snprintf(nearest + used, sizeof(nearest) - used, "%s%s",
                     used ? ", " : "; the nearest: ", name);
    }
    return error_new(ERROR_USAGE,
                     "this kernel has no tracepoint '%s'%s (tracefs lists them all "
                     "in available_events)",
                     pattern, nearest);
}

static struct error *add_pattern(struct selection *selection, name_list *names, const char *pattern)
{
    bool has_system = strchr(pattern, ':');
    bool has_match = false;
    VEC_FOR (name, names) {
        if (fnmatch(pattern, has_system ? *name : without_system(*name), 0) != 0)
            continue;
        TRY(selection_add(selection, *name));
        has_match = true;
    }
    return has_match ? NULL : unknown_event(names, pattern);
}

static struct error *add_patterns(struct selection *selection, char *available, name_list *names,
                                  char *patterns)
{
    TRY_ALLOC(VEC_PUSH(names, MARKER_EVENT));
    for (const char *name; (name = strsep(&available, "\n"));)
        TRY_ALLOC(!*name || VEC_PUSH(names, name));
    for (const char *pattern; (pattern = strsep(&patterns, ","));)
        TRY(add_pattern(selection, names, pattern));
    return NULL;
}

struct error *selection_add_matches(struct selection *selection, const char *patterns)
{
    char *copy = arena_copy(&selection->storage, patterns, strlen(patterns));
    TRY_ALLOC(copy);
    char *available = instance_read_shared("available_events");
    if (!available)
        return error_from_errno("cannot read tracefs's available_events (run as root)");
    name_list names = {0};
    struct error *error = add_patterns(selection, available, &names, copy);
    VEC_FREE(&names);
    free(available);
    return error;
}

static void pack_text(struct packer *data, const char *text)
{
    pack_u64(data, strlen(text));
    pack_bytes(data, text, strlen(text));
}

static void pack_header(struct packer *data, const char *path)
{
    char *text = instance_read_shared(path);
    pack_string(data, strrchr(path, '/') + 1);
    pack_text(data, text ? text : "");
    free(text);
}

static void pack_printk_formats(struct packer *data)
{
    char *text = instance_read_shared("printk_formats");
    uint32_t size = text ? (uint32_t)strlen(text) : 0;
    pack_u32(data, size);
    pack_bytes(data, text, size);
    free(text);
}

void selection_pack_tracing_data(const struct selection *selection, struct packer *data)
{
    pack_string(data, "\x17\x08\x44tracing0.6");
    pack_u8(data, 0); // little-endian
    pack_u8(data, sizeof(long));
    pack_i32(data, getpagesize());
    pack_header(data, "events/header_page");
    pack_header(data, "events/header_event");
    pack_u32(data, 0); // ftrace's own formats go among the others
    // Readers do not mind a system that comes more than once.
    pack_u32(data, (uint32_t)selection->attrs.count);
    VEC_FOR (attr, &selection->attrs) {
        pack_bytes(data, attr->name, system_length(attr->name));
        pack_u8(data, 0);
        pack_u32(data, 1);
        pack_text(data, selection->format_texts.items[attr->index]);
    }
    pack_u32(data, 0); // kallsyms
    pack_printk_formats(data);
    pack_text(data, ""); // saved command lines
}

void selection_free(struct selection *selection)
{
    VEC_FREE(&selection->attrs);
    VEC_FREE(&selection->format_texts);
    table_free(&selection->places_by_id);
    arena_free(&selection->storage);
}
