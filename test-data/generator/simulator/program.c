#include "test-data/generator/simulator/program.h"

#include "base/cursor.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool find_code(struct program *program)
{
    size_t file_size;
    const char *file = elf_rawfile(program->elf, &file_size);
    GElf_Phdr segment;
    for (int i = 0; file && gelf_getphdr(program->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        struct cursor cursor = cursor_over(file, file_size);
        cursor_skip(&cursor, segment.p_offset);
        program->code = cursor_bytes(&cursor, segment.p_filesz);
        program->code_start = segment.p_vaddr;
        program->code_size = segment.p_filesz;
        program->code_offset = segment.p_offset;
        break;
    }
    return program->code != NULL;
}

static struct error *load(struct program *program, const char *path)
{
    program->file = open(path, O_RDONLY | O_CLOEXEC);
    if (program->file < 0)
        return error_from_errno("cannot open %s", path);

    elf_version(EV_CURRENT);
    program->elf = elf_begin(program->file, ELF_C_READ_MMAP, NULL);
    GElf_Ehdr header;
    if (!gelf_getehdr(program->elf, &header) || header.e_machine != EM_AARCH64 ||
        header.e_type != ET_EXEC || !find_code(program))
        return error_new(ERROR_FORMAT, "%s is not an AArch64 program linked with -static", path);

    const void *id;
    ssize_t id_size = dwelf_elf_gnu_build_id(program->elf, &id);
    program->dwarf = dwarf_begin_elf(program->elf, DWARF_C_READ, NULL);
    if (id_size <= 0 || !program->dwarf)
        return error_new(ERROR_FORMAT, "%s must be built with -g and -Wl,--build-id", path);
    program->build_id = build_id_from_bytes(id, (size_t)id_size);
    return NULL;
}

struct error *program_open(const char *symfs, const char *path, struct program **out)
{
    char full_path[PATH_MAX];
    snprintf(full_path, sizeof(full_path), "%s%s", symfs, path);
    struct program *program = calloc(1, sizeof(*program));
    TRY_ALLOC(program);
    program->path = path;
    struct error *error = load(program, full_path);
    if (error)
        program_free(program);
    else
        *out = program;
    return error;
}

void program_free(struct program *program)
{
    if (!program)
        return;
    dwarf_end(program->dwarf);
    elf_end(program->elf);
    if (program->file >= 0)
        close(program->file);
    free(program);
}

static struct cursor cursor_at(const struct program *program, uint64_t address)
{
    struct cursor cursor = cursor_over(program->code, (size_t)program->code_size);
    cursor_skip(&cursor, address - program->code_start);
    return cursor;
}

bool program_instruction(const struct program *program, uint64_t address, uint32_t *instruction)
{
    struct cursor cursor = cursor_at(program, address);
    *instruction = cursor_u32(&cursor);
    return !cursor.overrun;
}

const char *program_string(const struct program *program, uint64_t address)
{
    // On AArch64 the linker puts read-only data in the executable segment.
    struct cursor cursor = cursor_at(program, address);
    return cursor_string(&cursor);
}

bool program_has_source_for(const struct program *program, uint64_t address)
{
    Dwarf_Die unit;
    return dwarf_addrdie(program->dwarf, address, &unit) != NULL;
}
