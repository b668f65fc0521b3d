#include "export/code_text.h"

#include "timeline/filter.h"

enum {
    FLAGS_WIDTH = 21
};

static const char *branch_kind_name(uint32_t flags)
{
    switch (flags & ~(uint32_t)(BRANCH_ANY | BRANCH_TRACE_BEGIN | BRANCH_TRACE_END)) {
    case BRANCH_CONDITIONAL:
        return "jcc";
    case BRANCH_CALL:
    case BRANCH_CALL | BRANCH_CONDITIONAL:
        return "call";
    case BRANCH_RETURN:
    case BRANCH_RETURN | BRANCH_CONDITIONAL:
        return "return";
    case BRANCH_CALL | BRANCH_SYSCALL:
        return "syscall";
    case BRANCH_RETURN | BRANCH_SYSCALL:
        return "sysret";
    case BRANCH_CALL | BRANCH_INTERRUPT:
        return "int";
    case BRANCH_CALL | BRANCH_INTERRUPT | BRANCH_ASYNC:
        return "hw int";
    case BRANCH_RETURN | BRANCH_INTERRUPT:
        return "iret";
    default:
        return flags == BRANCH_ANY ? "jmp" : "";
    }
}

void code_write_flags(struct output *output, uint32_t flags)
{
    const char *edge = flags & BRANCH_TRACE_BEGIN ? "tr strt "
                       : flags & BRANCH_TRACE_END ? "tr end  "
                                                  : "";
    const char *kind = branch_kind_name(flags);
    char *room = output_room(output);
    memset(room, ' ', FLAGS_WIDTH + 3);
    mempcpy(mempcpy(room + 2, edge, strlen(edge)), kind, strlen(kind));
    output->used += FLAGS_WIDTH + 3;
}

static void write_name(struct output *output, const struct symbol *symbol, const struct map *map,
                       uint64_t address, bool with_offset)
{
    output_text(output, symbol ? symbol->name : UNKNOWN_NAME);
    if (map && symbol && with_offset) {
        output_string(output, "+0x");
        output_hex(output, map_offset_of(map, address) - symbol->start, 0, ' ');
    }
}

void code_write_symbol(struct output *output, const struct map *map, uint64_t address,
                       bool with_offset)
{
    write_name(output, map_symbol_at(map, address), map, address, with_offset);
}

void code_write_frame(struct output *output, const struct map *map, uint64_t address,
                      bool follows_call, struct place_parts parts)
{
    output_address(output, address);
    if (!address)
        map = NULL;
    if (parts.symbol) {
        output_char(output, ' ');
        write_name(output, map_symbol_at(map, address - follows_call), map, address, parts.offset);
    }
    if (parts.file) {
        output_string(output, " (");
        output_text(output, map ? map->image->identity.name : UNKNOWN_NAME);
        output_char(output, ')');
    }
}
