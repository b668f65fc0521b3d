#include "auxtrace/snapshot_devices.h"

#include "auxtrace/registers.h"

#include <fnmatch.h>
#include <inttypes.h>

enum {
    MAX_DUMPS = 4096
};

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_CASEFOLD) == 0;
}

/** The keys of one [dump] section. Any may be NULL. */
struct dump_section {
    const struct ini_entry *first;
    const struct ini_entry *file;
    const struct ini_entry *address;
    const struct ini_entry *offset;
    const struct ini_entry *length;
};

static const struct ini_entry **dump_slot(struct dump_section *section, const char *key)
{
    if (matches("file", key))
        return &section->file;
    if (matches("address", key))
        return &section->address;
    if (matches("offset", key))
        return &section->offset;
    return matches("length", key) ? &section->length : NULL;
}

static struct error *add_dump(const struct snapshot_reader *reader, const struct ini_file *file,
                              const struct dump_section *section)
{
    if (!section->first)
        return NULL;
    if (!section->file || !section->address)
        return ini_error(file, section->first, "this dump needs both file= and address=");
    if (reader->snapshot->dumps.count == MAX_DUMPS)
        return error_new(ERROR_FORMAT, "%s: the snapshot has more than %d dumps; join some",
                         file->name, MAX_DUMPS);
    struct snapshot_dump dump = {.length = UINT64_MAX};
    bool is_missing = false;
    TRY(ini_number(file, section->address, &dump.address));
    TRY(ini_number(file, section->offset, &dump.offset));
    TRY(ini_number(file, section->length, &dump.length));
    TRY(snapshot_reader_find(reader, file, section->file, &dump.path, &is_missing));
    if (is_missing)
        notes_add(reader->notes,
                  "the memory dump %s is missing, so its code, from %#" PRIx64 " on, cannot be "
                  "followed. Copy it there, or name the program with --image",
                  dump.path, dump.address);
    else
        TRY_ALLOC(VEC_PUSH(&reader->snapshot->dumps, dump));
    return NULL;
}

static struct error *read_dumps(const struct snapshot_reader *reader, const struct ini_file *file)
{
    struct dump_section section = {0};
    VEC_FOR (entry, &file->entries) {
        const struct ini_entry **slot = dump_slot(&section, entry->key);
        if (!slot || !matches("dump*", entry->section))
            continue;
        // A key that repeats begins another section of the same name.
        if (*slot || !section.first || !ini_entry_is_in(entry, section.first->section)) {
            TRY(add_dump(reader, file, &section));
            section = (struct dump_section){.first = entry};
        }
        *slot = entry;
    }
    return add_dump(reader, file, &section);
}

static struct error *read_trace_unit(const struct ini_file *file, enum trace_protocol protocol,
                                     struct device *device)
{
    struct register_set set = {0};
    VEC_FOR (entry, &file->entries) {
        enum trace_register which = register_find(entry->key);
        if (which == REGISTER_COUNT || !ini_entry_is_in(entry, "regs"))
            continue;
        uint64_t value = 0;
        TRY(ini_number(file, entry, &value));
        set.values[which] = (uint32_t)value;
        set.is_given[which] = true;
    }
    device->kind = DEVICE_TRACE_UNIT;
    device->unit = register_set_unit(&set, protocol);
    device->missing_register = register_set_missing(&set, protocol);
    return NULL;
}

/** Its trace ID tells its frames from those that nothing accounts for. */
static struct error *read_other_source(const struct ini_file *file, struct device *device)
{
    device->kind = DEVICE_OTHER_SOURCE;
    VEC_FOR (entry, &file->entries) {
        if (!register_key_is(entry->key, "STMTCSR") && !register_key_is(entry->key, "ITMTCR"))
            continue;
        uint64_t control = 0;
        TRY(ini_number(file, entry, &control));
        device->unit.trace_id = (uint8_t)bit_field(control, 22, 16);
    }
    return NULL;
}

static struct error *read_source(const struct snapshot_reader *reader, const struct ini_file *file,
                                 struct device *device)
{
    static const struct {
        const char *pattern;
        enum trace_protocol protocol;
    } types[] = {
        {"ETM4*", PROTOCOL_ETMV4}, {"ETMv4*", PROTOCOL_ETMV4}, {"ETE*", PROTOCOL_ETE},
        {"ETM3*", PROTOCOL_ETMV3}, {"ETMv3*", PROTOCOL_ETMV3}, {"PTM*", PROTOCOL_PTM},
        {"PFT*", PROTOCOL_PTM},
    };
    const struct ini_entry *type = NULL;
    TRY(ini_require(file, "device", "type", &type));
    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        if (matches(types[i].pattern, type->value))
            return read_trace_unit(file, types[i].protocol, device);
    }
    if (!matches("[SI]TM*", type->value))
        notes_add(reader->notes,
                  "%s:%u: the trace of a source of type %s is skipped; etmscope decodes ETM3, PTM, "
                  "ETM4 and ETE",
                  file->name, type->line, type->value);
    return read_other_source(file, device);
}

struct error *device_read(const struct snapshot_reader *reader, const struct ini_file *file,
                          struct device *device)
{
    const struct ini_entry *name = NULL;
    TRY(ini_require(file, "device", "name", &name));
    *device = (struct device){.name = name->value, .file_name = file->name, .cpu = -1};
    const struct ini_entry *class = ini_find(file, "device", "class");
    const struct ini_entry *type = ini_find(file, "device", "type");
    if (class && matches("trace_source", class->value))
        return read_source(reader, file, device);
    if (class && matches("core", class->value)) {
        device->kind = DEVICE_CORE;
        core_profile_find(type ? type->value : "", &device->profile);
    }
    return read_dumps(reader, file);
}
