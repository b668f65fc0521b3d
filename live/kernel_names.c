#include "live/kernel_names.h"

#include <inttypes.h>

static const struct kallsym *function_at(struct kernel_names *names, uint64_t address)
{
    if (!names->has_read) {
        names->has_read = true;
        // Without the list, addresses stay numbers.
        AUTO(error_free)
        struct error *error = text_file_read(&names->kallsyms.text, "/proc/kallsyms");
        if (error || !kallsyms_parse(&names->kallsyms))
            kallsyms_free(&names->kallsyms);
    }
    return kallsyms_function_at(&names->kallsyms, address);
}

const char *kernel_names_find(void *context, uint64_t address, uint64_t *start)
{
    const struct kallsym *function = function_at(context, address);
    if (!function)
        return NULL;
    *start = function->address;
    return function->name;
}

static void pack_line(struct packer *lines, uint64_t address, char type, const char *name)
{
    char start[32];
    snprintf(start, sizeof(start), "%016" PRIx64 " %c ", address, type);
    pack_bytes(lines, start, strlen(start));
    pack_bytes(lines, name, strlen(name));
    pack_u8(lines, '\n');
}

void kernel_names_pack(struct kernel_names *names, uint64_t address, struct packer *lines)
{
    const struct kallsym *function = function_at(names, address);
    if (!function)
        return;
    size_t next = VEC_COUNT_UP_TO(&names->kallsyms.entries, address, address);
    pack_line(lines, function->address, function->type, function->name);
    pack_line(lines, names->kallsyms.entries.items[next].address, 'd', "end");
}

void kernel_names_free(struct kernel_names *names)
{
    kallsyms_free(&names->kallsyms);
}
