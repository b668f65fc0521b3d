#include "test-data/generator/workload.h"

#include "test-data/generator/elf_writer.h"

#include <endian.h>
#include <stdio.h>

enum {
    FUNCTIONS_IN_LEVEL = 64, // a function calls only those of the next level
    FUNCTIONS = WORKLOAD_LEVELS * FUNCTIONS_IN_LEVEL,
    BLOCKS_IN_FUNCTION = 16,
    NAME_SIZE = 8,
};

#define A64_ADD UINT32_C(0x91000400)
#define A64_B UINT32_C(0x14000000)
#define A64_BL UINT32_C(0x94000000)
#define A64_CBZ UINT32_C(0xb4000000)
#define A64_RET UINT32_C(0xd65f03c0)

static uint32_t pick(struct workload *workload, uint32_t count)
{
    workload->random = workload->random * UINT64_C(6364136223846793005) + 1442695040888963407U;
    return (uint32_t)(workload->random >> 33) % count;
}

static struct workload_block make_block(struct workload *workload, uint32_t index)
{
    uint32_t function = index / BLOCKS_IN_FUNCTION;
    uint32_t place = index % BLOCKS_IN_FUNCTION;
    uint32_t level = function / FUNCTIONS_IN_LEVEL;
    struct workload_block block = {
        .first = workload->instruction_count, .size = 1 + pick(workload, 9), .chance = 256};
    uint32_t kind = pick(workload, 10);
    if (place == BLOCKS_IN_FUNCTION - 1) {
        // The first level is one endless loop.
        block.word = level ? A64_RET : A64_B;
        block.target = (function + 1) % FUNCTIONS_IN_LEVEL * BLOCKS_IN_FUNCTION;
    } else if (kind == 0 && level + 1 < WORKLOAD_LEVELS) {
        block.word = A64_BL;
        block.target = ((level + 1) * FUNCTIONS_IN_LEVEL + pick(workload, FUNCTIONS_IN_LEVEL)) *
                       BLOCKS_IN_FUNCTION;
    } else {
        static const uint32_t chances[] = {0, 0, 8, 32, 128, 240, 256, 256};
        bool is_loop = kind == 1;
        block.word = A64_CBZ;
        block.target = is_loop ? index - pick(workload, place % 3 + 1)
                               : (uint32_t)min_u64(index + 2 + pick(workload, 2),
                                                   index - place + BLOCKS_IN_FUNCTION - 1);
        block.chance = is_loop ? 192 : chances[pick(workload, ARRAY_SIZE(chances))];
    }
    return block;
}

struct error *workload_make(struct workload *workload, uint64_t seed)
{
    workload->random = seed;
    for (uint32_t index = 0; index < FUNCTIONS * BLOCKS_IN_FUNCTION; index++) {
        TRY_ALLOC(VEC_PUSH(&workload->blocks, make_block(workload, index)));
        workload->instruction_count += VEC_LAST(&workload->blocks)->size;
    }
    workload->build_id.size = BUILD_ID_MAX_BYTES;
    for (size_t i = 0; i < BUILD_ID_MAX_BYTES; i++)
        workload->build_id.bytes[i] = (uint8_t)pick(workload, 256);
    return NULL;
}

void workload_free(struct workload *workload)
{
    VEC_FREE(&workload->blocks);
}

static uint32_t last_word(const struct workload *workload, const struct workload_block *block)
{
    uint32_t offset =
        workload->blocks.items[block->target].first - (block->first + block->size - 1);
    if (block->word == A64_RET)
        return A64_RET;
    return block->word |
           (block->word == A64_CBZ ? bit_field(offset, 18, 0) << 5 : bit_field(offset, 25, 0));
}

struct error *workload_write_elf(const struct workload *workload, const char *path)
{
    uint32_t *code = calloc(workload->instruction_count, sizeof(*code));
    TRY_ALLOC(code);
    char names[FUNCTIONS][NAME_SIZE];
    struct elf_symbol symbols[FUNCTIONS] = {0};
    for (size_t index = 0; index < workload->blocks.count; index++) {
        const struct workload_block *block = &workload->blocks.items[index];
        for (uint32_t i = 0; i < block->size; i++)
            code[block->first + i] =
                htole32(i + 1 < block->size ? A64_ADD : last_word(workload, block));
        unsigned function = (unsigned)(index / BLOCKS_IN_FUNCTION % FUNCTIONS);
        if (index % BLOCKS_IN_FUNCTION == 0) {
            snprintf(names[function], NAME_SIZE, "f%u", function);
            symbols[function] =
                (struct elf_symbol){names[function], block->first * sizeof(*code), 0};
        }
        symbols[function].size += block->size * sizeof(*code);
    }
    struct error *error =
        elf_write(path, &(struct elf_contents){
                            .address = WORKLOAD_ADDRESS,
                            .code = (const uint8_t *)code,
                            .code_size = workload->instruction_count * sizeof(*code),
                            .symbols = symbols,
                            .symbol_count = FUNCTIONS,
                            .build_id = workload->build_id,
                        });
    free(code);
    return error;
}

uint64_t workload_address_of(const struct workload *workload, const struct workload_thread *thread)
{
    return WORKLOAD_ADDRESS + 4 * (uint64_t)workload->blocks.items[thread->block].first;
}

uint64_t workload_run(struct workload *workload, struct workload_thread *thread, unsigned count,
                      struct encoder *encoder)
{
    uint64_t before = thread->instructions;
    uint64_t atoms = 0;
    unsigned pending = 0;
    while (count-- > 0) {
        const struct workload_block *block = &workload->blocks.items[thread->block];
        bool is_taken = pick(workload, 256) < block->chance;
        thread->instructions += block->size;
        thread->branches += is_taken;
        atoms |= (uint64_t)is_taken << pending++;
        if (block->word == A64_BL)
            thread->returns[thread->depth++] = thread->block + 1;
        thread->block = is_taken ? block->target : thread->block + 1;
        if (block->word == A64_RET) {
            thread->block = thread->returns[--thread->depth];
            encoder_atoms(encoder, atoms, pending);
            encoder_address(
                encoder, (struct encoder_address){.value = workload_address_of(workload, thread)});
            atoms = pending = 0;
        }
    }
    if (pending)
        encoder_atoms(encoder, atoms, pending);
    return thread->instructions - before;
}
