#include "test-data/generator/jitdump_writer.h"

#include <elf.h>

enum {
    MAGIC = 0x4a695444,
    VERSION = 1,
    FILE_HEADER_SIZE = 40,
    LOAD = 0,
    LOAD_SIZE = 56, // without the name and the code
    MOVE = 1,
    MOVE_SIZE = 64,
};

void jitdump_begin(struct packer *dump, int32_t pid, bool has_counter_times)
{
    pack_u32(dump, MAGIC);
    pack_u32(dump, VERSION);
    pack_u32(dump, FILE_HEADER_SIZE);
    pack_u32(dump, EM_AARCH64);
    pack_u32(dump, 0);
    pack_i32(dump, pid);
    pack_u64(dump, 0); // the time
    pack_u64(dump, has_counter_times);
}

static void begin_record(struct packer *dump, uint32_t type, size_t size,
                         const struct jit_code *code)
{
    pack_u32(dump, type);
    pack_u32(dump, (uint32_t)size);
    pack_u64(dump, code->time);
    pack_i32(dump, code->pid);
    pack_i32(dump, code->pid); // the TID
}

void jitdump_add_load(struct packer *dump, const struct jit_code *code)
{
    begin_record(dump, LOAD, LOAD_SIZE + strlen(code->name) + 1 + code->bytes->count, code);
    pack_u64(dump, code->address); // vma
    pack_u64(dump, code->address);
    pack_u64(dump, code->bytes->count);
    pack_u64(dump, code->index);
    pack_string(dump, code->name);
    pack_bytes(dump, code->bytes->items, code->bytes->count);
}

void jitdump_add_move(struct packer *dump, const struct jit_code *code, uint64_t new_address)
{
    begin_record(dump, MOVE, MOVE_SIZE, code);
    pack_u64(dump, new_address); // vma
    pack_u64(dump, code->address);
    pack_u64(dump, new_address);
    pack_u64(dump, code->bytes->count);
    pack_u64(dump, code->index);
}
