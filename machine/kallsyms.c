#include "machine/kallsyms.h"

#include <ctype.h>
#include <string.h>

enum {
    LAST_SYMBOL_BYTES = 4096 // nothing says where that one ends
};

static bool parse_line(char *line, struct kallsym *entry)
{
    if (!line_take_hex(&line, &entry->address) || entry->address == 0)
        return false;
    const char *type = line_take_word(&line);
    entry->type = type[0];
    entry->name = line_take_word(&line);
    entry->module = line[0] == '[' ? line_take_word(&line) : NULL;
    return strlen(type) == 1 && *entry->name && !name_is_marker(entry->name);
}

static int compare_addresses(const void *a, const void *b)
{
    return compare_u64(((const struct kallsym *)a)->address, ((const struct kallsym *)b)->address);
}

bool kallsyms_parse(struct kallsyms *kallsyms)
{
    for (char *line; (line = text_file_next_line(&kallsyms->text));) {
        struct kallsym entry;
        if (parse_line(line, &entry) && !VEC_PUSH(&kallsyms->entries, entry)) {
            VEC_FREE(&kallsyms->entries);
            return false;
        }
    }
    VEC_SORT(&kallsyms->entries, compare_addresses);
    return true;
}

uint64_t kallsyms_address_of(const struct kallsyms *kallsyms, const char *name)
{
    VEC_FOR (entry, &kallsyms->entries) {
        if (!entry->module && strcmp(entry->name, name) == 0)
            return entry->address;
    }
    return 0;
}

void kallsyms_move(struct kallsyms *kallsyms, uint64_t shift)
{
    size_t kept = 0;
    VEC_FOR (entry, &kallsyms->entries) {
        entry->address += shift;
        if (!entry->module)
            kallsyms->entries.items[kept++] = *entry;
    }
    kallsyms->entries.count = kept;
    VEC_SORT(&kallsyms->entries, compare_addresses); // some may have wrapped
}

size_t kallsyms_first_from(const struct kallsyms *kallsyms, uint64_t address)
{
    return address ? VEC_COUNT_UP_TO(&kallsyms->entries, address, address - 1) : 0;
}

bool kallsym_is_code(const struct kallsym *entry)
{
    return strchr("tTwW", entry->type) != NULL;
}

struct symbol kallsyms_symbol_at(const struct kallsyms *kallsyms, size_t index, uint64_t base)
{
    const struct kallsym *entry = &kallsyms->entries.items[index];
    size_t next = VEC_COUNT_UP_TO(&kallsyms->entries, address, entry->address);
    uint64_t end = next < kallsyms->entries.count
                       ? kallsyms->entries.items[next].address
                       : add_saturating(entry->address, LAST_SYMBOL_BYTES);
    enum symbol_binding binding = entry->type == 'T' ? BINDING_GLOBAL : BINDING_LOCAL;
    return (struct symbol){
        .start = entry->address - base,
        .end = end - base,
        .linkage_name = entry->name,
        .binding = (uint8_t)(toupper(entry->type) == 'W' ? BINDING_WEAK : binding),
    };
}

void kallsyms_free(struct kallsyms *kallsyms)
{
    text_file_free(&kallsyms->text);
    VEC_FREE(&kallsyms->entries);
}

const struct kallsym *kallsyms_function_at(const struct kallsyms *kallsyms, uint64_t address)
{
    const struct kallsym *entries = kallsyms->entries.items;
    size_t next = VEC_COUNT_UP_TO(&kallsyms->entries, address, address);
    if (next == kallsyms->entries.count)
        return NULL;
    for (size_t i = next; i > 0 && entries[i - 1].address == entries[next - 1].address; i--) {
        if (kallsym_is_code(&entries[i - 1]))
            return &entries[i - 1];
    }
    return NULL;
}
