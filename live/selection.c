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
    struct format_text text = {
        .system = arena_copy(&selection->storage, name, system_length(name)),
        .text =
            cursor_over(arena_copy(&selection->storage, format, strlen(format)), strlen(format)),
    };
    TRY_ALLOC(attr.name = arena_copy(&selection->storage, name, strlen(name)));
    TRY_ALLOC(text.system && text.text.at && VEC_PUSH(&selection->formats, text));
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

/** "switch" of sched:sched_switch: many events begin with their system, which people leave out. */
static const char *short_name(const char *name)
{
    const char *event = without_system(name);
    size_t length = system_length(name);
    return strncmp(event, name, length) == 0 && event[length] == '_' ? event + length + 1 : event;
}

/** Takes the name whose event part is nearest to @typed's out of @names. NULL if none is near. */
static const char *take_nearest(name_list *names, const char *typed)
{
    struct nearest_word nearest = {.typed = without_system(typed)};
    VEC_FOR (name, names) {
        nearest_word_consider(&nearest, without_system(*name));
        if (strncmp(*name, typed, system_length(*name) + 1) == 0)
            nearest_word_consider(&nearest, short_name(*name));
    }
    VEC_FOR (name, names) {
        const char *found = *name;
        if (nearest.word
                ? nearest.word == without_system(found) || nearest.word == short_name(found)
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

static struct cursor text_cursor(const char *text)
{
    return cursor_over(text, text ? strlen(text) : 0);
}

void selection_pack_tracing_data(const struct selection *selection, struct cursor kallsyms,
                                 struct packer *bytes)
{
    char *header_page = instance_read_shared("events/header_page");
    char *header_event = instance_read_shared("events/header_event");
    char *printk_formats = instance_read_shared("printk_formats");
    struct tracing_data data = {
        .long_size = sizeof(long),
        .page_size = getpagesize(),
        .header_page = text_cursor(header_page),
        .header_event = text_cursor(header_event),
        .formats = selection->formats,
        .kallsyms = kallsyms,
        .printk_formats = text_cursor(printk_formats),
    };
    tracing_data_pack(&data, bytes);
    free(header_page);
    free(header_event);
    free(printk_formats);
}

struct error *selection_parse_formats(const struct selection *selection,
                                      struct tracepoint_formats **out)
{
    struct packer data = {0};
    selection_pack_tracing_data(selection, cursor_over(NULL, 0), &data);
    bool is_whole;
    struct error *error =
        data.failed ? error_no_memory()
                    : tracepoint_formats_parse(cursor_over(data.bytes.items, data.bytes.count), out,
                                               &is_whole);
    packer_free(&data);
    return error;
}

void selection_free(struct selection *selection)
{
    VEC_FREE(&selection->attrs);
    VEC_FREE(&selection->formats);
    table_free(&selection->places_by_id);
    arena_free(&selection->storage);
}
