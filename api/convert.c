#include "api/convert.h"

#include <string.h>

enum {
    MAX_STRUCT_BYTES = 4096 // a larger `size` was surely never set
};

SAME_VALUE(ENGINE_AUTO);
SAME_VALUE(ENGINE_FAST);
SAME_VALUE(ENGINE_OPENCSD);
SAME_VALUE(ISA_A64);
SAME_VALUE(ISA_A32);
SAME_VALUE(ISA_T32);
SAME_VALUE(EXIT_PLAIN);
SAME_VALUE(EXIT_WAYPOINT);
SAME_VALUE(EXIT_JUMP);
SAME_VALUE(EXIT_CALL);
SAME_VALUE(EXIT_INDIRECT_JUMP);
SAME_VALUE(EXIT_INDIRECT_CALL);
SAME_VALUE(EXIT_RETURN);
SAME_VALUE(EXIT_EXCEPTION_RETURN);
SAME_VALUE(EXCEPTION_OTHER);
SAME_VALUE(EXCEPTION_SYSTEM_CALL);
SAME_VALUE(EXCEPTION_INTERRUPT);
SAME_VALUE(EXCEPTION_FAULT);
_Static_assert(sizeof(struct etmscope_range) == 24, "programs step through arrays of these");

static size_t size_of_given(const void *given)
{
    return *(const size_t *)given;
}

static bool is_credible(size_t size)
{
    return size >= sizeof(size_t) && size <= MAX_STRUCT_BYTES;
}

struct error *sized_struct_read(const char *name, const void *given, void *known, size_t known_size)
{
    memset(known, 0, known_size);
    if (!given)
        return NULL;
    size_t size = size_of_given(given);
    if (!is_credible(size))
        return error_new(ERROR_USAGE, "%s has the size %zu; set `size` to its sizeof", name, size);
    for (size_t at = known_size; at < size; at++) {
        if (((const uint8_t *)given)[at])
            return error_new(ERROR_UNSUPPORTED,
                             "%s sets a member that libetmscope %s does not know; leave it zero, "
                             "or use a newer library",
                             name, etmscope_version());
    }
    memcpy(known, given, (size_t)min_u64(size, known_size));
    return NULL;
}

bool sized_struct_write(void *given, const void *known, size_t known_size)
{
    size_t size = size_of_given(given);
    if (!is_credible(size))
        return false;
    memset(given, 0, size);
    memcpy(given, known, (size_t)min_u64(size, known_size));
    *(size_t *)given = size;
    return true;
}

struct error *engine_from_public(uint32_t engine, enum engine_kind *out)
{
    if (engine > ETMSCOPE_ENGINE_OPENCSD)
        return error_new(ERROR_UNSUPPORTED, "libetmscope %s has no engine %u; 0 is the default",
                         etmscope_version(), engine);
    *out = (enum engine_kind)engine;
    return NULL;
}

struct error *public_ranges_set(public_range_list *list, const struct range *ranges, size_t count)
{
    list->count = 0;
    TRY_ALLOC(VEC_RESERVE(list, count));
    for (size_t i = 0; i < count; i++) {
        const struct range *range = &ranges[i];
        list->items[i] = (struct etmscope_range){
            .start = range->start,
            .size = range->size,
            .instructions = range->instructions,
            .isa = (uint8_t)range_isa(range),
            .exit = range->exit,
            .last_size = (uint8_t)(range_end(range) - range_last_address(range)),
            .is_taken = range_is_taken(range),
            .is_conditional = range->flags & RANGE_CONDITIONAL,
        };
    }
    list->count = count;
    return NULL;
}
