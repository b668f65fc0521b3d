#include "auxtrace/perf_features.h"

enum {
    MAX_EVENT_NAMES = 1024
};

typedef struct error *section_parser_fn(struct cursor section, void *context);

static struct error *parse_section(const struct perf_file *file, unsigned bit,
                                   section_parser_fn *parse, void *context)
{
    byte_vec bytes = {0};
    struct error *error = perf_file_load_feature(file, bit, &bytes);
    if (!error && bytes.count)
        error = parse(cursor_over(bytes.items, bytes.count), context);
    VEC_FREE(&bytes);
    return error;
}

struct string_target {
    struct arena *storage;
    const char **text;
};

static struct error *parse_string(struct cursor section, void *context)
{
    const struct string_target *target = context;
    const char *text = feature_read_string(&section);
    if (*text)
        TRY_ALLOC(*target->text = arena_copy(target->storage, text, strlen(text)));
    return NULL;
}

/** Joins a list of strings with blanks. */
static struct error *parse_words(struct cursor section, void *context)
{
    const struct string_target *target = context;
    // Each word's length field leaves room for its blank.
    char *line = arena_alloc(target->storage, section.left + 1);
    TRY_ALLOC(line);
    char *end = line;
    for (uint32_t count = cursor_u32(&section); count > 0 && section.left; count--) {
        if (end > line)
            *end++ = ' ';
        end = stpcpy(end, feature_read_string(&section));
    }
    *target->text = line;
    return NULL;
}

struct error *perf_features_read_facts(struct perf_file *file, struct recording_facts *facts)
{
    const struct {
        enum feature_bit bit;
        section_parser_fn *parse;
        const char **text;
    } rows[] = {
        {FEATURE_HOSTNAME, parse_string, &facts->hostname},
        {FEATURE_OSRELEASE, parse_string, &facts->os_release},
        {FEATURE_ARCH, parse_string, &facts->arch},
        {FEATURE_VERSION, parse_string, &facts->perf_version},
        {FEATURE_CMDLINE, parse_words, &facts->command_line},
    };
    for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
        struct string_target target = {&file->attrs.storage, rows[i].text};
        TRY(parse_section(file, rows[i].bit, rows[i].parse, &target));
    }
    return NULL;
}

static struct error *parse_event_names(struct cursor section, void *context)
{
    struct attr_list *list = context;
    uint32_t count = cursor_u32(&section);
    uint32_t attr_size = cursor_u32(&section);
    for (size_t i = 0; i < count; i++) {
        cursor_skip(&section, attr_size);
        uint32_t id_count = cursor_u32(&section);
        const char *name = feature_read_string(&section);
        struct cursor ids = cursor_split(&section, (uint64_t)id_count * sizeof(uint64_t));
        if (section.overrun)
            break;

        const struct perf_id *id = id_count ? attr_list_find_id(list, cursor_u64(&ids)) : NULL;
        struct perf_attr *attr = id ? id->attr : NULL;
        if (!attr && i < list->attrs.count)
            attr = list->attrs.items[i];
        if (attr && *name)
            TRY_ALLOC(attr->name = arena_copy(&list->storage, name, strlen(name)));
    }
    return NULL;
}

/** One line of simpleperf's list: "name,type,config". */
static struct error *name_by_config(struct attr_list *list, const char *line)
{
    size_t name_length = strcspn(line, ",\n");
    if (name_length == 0 || line[name_length] != ',')
        return NULL;
    char *end;
    uint64_t type = strtoull(line + name_length + 1, &end, 10);
    if (*end != ',')
        return NULL;
    uint64_t config = strtoull(end + 1, NULL, 10);
    VEC_FOR (entry, &list->attrs) {
        struct perf_attr *attr = *entry;
        // A PMU with a type of its own, such as cs-etm, has its options in the config.
        bool is_same = attr->config == config || type >= ATTR_TYPE_FIRST_DYNAMIC;
        if (attr->type == type && is_same && (!attr->name || attr->config == config))
            TRY_ALLOC(attr->name = arena_copy(&list->storage, line, name_length));
    }
    return NULL;
}

static struct error *parse_meta_info(struct cursor section, void *context)
{
    while (section.left) {
        const char *key = cursor_string(&section);
        const char *value = cursor_string(&section);
        if (strcmp(key, "event_type_info") != 0)
            continue;
        for (size_t count = 0; *value && count < MAX_EVENT_NAMES; count++) {
            TRY(name_by_config(context, value));
            value = strchrnul(value, '\n');
            value += *value == '\n';
        }
        break;
    }
    return NULL;
}

struct error *perf_features_name_attrs(struct perf_file *file)
{
    TRY(parse_section(file, FEATURE_SIMPLEPERF_META_INFO, parse_meta_info, &file->attrs));
    return parse_section(file, FEATURE_EVENT_DESC, parse_event_names, &file->attrs);
}

struct build_id_visit {
    build_id_visitor_fn *visit;
    void *context;
};

static struct error *parse_build_ids(struct cursor section, void *context)
{
    const struct build_id_visit *visit = context;
    while (section.left) {
        cursor_u32(&section); // record type
        uint16_t misc = cursor_u16(&section);
        uint64_t size = cursor_u16(&section);
        struct build_id_record entry;
        if (build_id_record_parse(misc, cursor_split(&section, size - PERF_RECORD_HEADER_SIZE),
                                  &entry))
            TRY(visit->visit(visit->context, &entry));
    }
    return NULL;
}

struct error *perf_features_visit_build_ids(const struct perf_file *file,
                                            build_id_visitor_fn *visit, void *context)
{
    return parse_section(file, FEATURE_BUILD_ID, parse_build_ids,
                         &(struct build_id_visit){visit, context});
}
