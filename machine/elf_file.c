#include "machine/elf_file.h"

#include "machine/packed.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct error *read_identity(struct elf_file *file)
{
    GElf_Ehdr header;
    if (!file->elf || !gelf_getehdr(file->elf, &header))
        return error_new(ERROR_FORMAT, "%s is not an ELF file", file->path);
    file->bytes = (const uint8_t *)elf_rawfile(file->elf, &file->size);
    if (!file->bytes)
        return error_new(ERROR_SYSTEM, "cannot read %s: %s", file->path, elf_errmsg(-1));
    file->type = header.e_type;
    file->machine = header.e_machine;

    const void *id;
    ssize_t id_size = dwelf_elf_gnu_build_id(file->elf, &id);
    if (id_size > 0)
        file->build_id = build_id_from_bytes(id, (size_t)id_size);
    return NULL;
}

/** libdw can unpack too, but to any size. */
static struct error *unpack_if_packed(struct elf_file *file)
{
    size_t size = 0;
    const char *packed = elf_rawfile(file->elf, &size);
    unpacker_fn *unpack = packed ? unpacker_for(packed, size) : NULL;
    if (!unpack)
        return NULL;
    TRY(unpack(file->path, packed, size, &file->own_bytes));
    elf_end(file->elf);
    file->elf = elf_memory((char *)file->own_bytes.items, file->own_bytes.count);
    return NULL;
}

static struct error *read_descriptor(struct elf_file *file, int fd, bool may_be_compressed)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return error_new(ERROR_FORMAT, "%s is not a plain file", file->path);
    file->elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (may_be_compressed)
        TRY(unpack_if_packed(file));
    TRY(read_identity(file));
    // With the whole file in memory the descriptor can go; a capture may need thousands of files.
    elf_cntl(file->elf, ELF_C_FDDONE);
    return NULL;
}

static struct elf_file *elf_file_new(const char *path)
{
    elf_version(EV_CURRENT);
    struct elf_file *file = calloc(1, sizeof(*file));
    char *copy = file ? strdup(path) : NULL;
    if (!copy) {
        free(file);
        return NULL;
    }
    file->path = copy;
    return file;
}

static struct error *keep_unless(struct error *error, struct elf_file *file, struct elf_file **out)
{
    if (error)
        elf_file_free(file);
    else
        *out = file;
    return error;
}

static struct error *open_path(const char *path, bool may_be_compressed, struct elf_file **out)
{
    *out = NULL;
    // Paths come from captures, and opening a FIFO would otherwise wait for ever.
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? NULL
                                                   : error_from_errno("cannot open %s", path);
    struct elf_file *file = elf_file_new(path);
    struct error *error = file ? read_descriptor(file, fd, may_be_compressed) : error_no_memory();
    close(fd);
    return keep_unless(error, file, out);
}

struct error *elf_file_open(const char *path, struct elf_file **out)
{
    return open_path(path, false, out);
}

struct error *elf_file_open_compressed(const char *path, struct elf_file **out)
{
    return open_path(path, true, out);
}

struct error *elf_file_from_bytes(const char *name, byte_vec *bytes, struct elf_file **out)
{
    struct elf_file *file = elf_file_new(name);
    TRY_ALLOC(file);
    file->own_bytes = *bytes;
    *bytes = (byte_vec){0};
    file->elf = elf_memory((char *)file->own_bytes.items, file->own_bytes.count);
    return keep_unless(read_identity(file), file, out);
}

void elf_file_free(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    VEC_FREE(&file->own_bytes);
    free(file->path);
    free(file);
}

const char *elf_file_section_name(const struct elf_file *file, const GElf_Shdr *header)
{
    size_t names_section = 0;
    const char *name = elf_getshdrstrndx(file->elf, &names_section) == 0
                           ? elf_strptr(file->elf, names_section, header->sh_name)
                           : NULL;
    return name ? name : "";
}

Elf_Scn *elf_file_section(const struct elf_file *file, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        if (gelf_getshdr(section, header) && strcmp(elf_file_section_name(file, header), name) == 0)
            return section;
    }
    return NULL;
}

const uint8_t *elf_file_section_bytes(const struct elf_file *file, const GElf_Shdr *header)
{
    bool is_held = header->sh_type != SHT_NOBITS &&
                   add_saturating(header->sh_offset, header->sh_size) <= file->size;
    return is_held ? file->bytes + header->sh_offset : NULL;
}

/** The @index-th program header, if there is one. */
static bool program_header(const struct elf_file *file, int index, GElf_Phdr *header)
{
    return gelf_getphdr(file->elf, index, header) != NULL;
}

bool elf_file_has_code(const struct elf_file *file)
{
    // A debug file keeps the program headers, but its code sections hold no bytes. Nor does a
    // module's PLT, which the kernel fills in.
    bool has_empty_section = false;
    bool has_full_section = false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR && header.sh_size) {
            has_empty_section |= header.sh_type == SHT_NOBITS;
            has_full_section |= elf_file_section_bytes(file, &header) != NULL;
        }
    }
    if (file->type == ET_REL ? !has_full_section : has_empty_section)
        return false;
    GElf_Phdr header;
    for (int i = 0; program_header(file, i, &header); i++) {
        if (header.p_type == PT_LOAD && header.p_flags & PF_X &&
            add_saturating(header.p_offset, header.p_filesz) > file->size)
            return false;
    }
    return true;
}

static bool add_code_sections(const struct elf_file *file, segment_list *segments)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR))
            continue;
        struct segment segment = {header.sh_offset, header.sh_size,
                                  elf_file_section_bytes(file, &header), header.sh_addr};
        if (segment.bytes && !VEC_PUSH(segments, segment))
            return false;
    }
    return true;
}

bool elf_file_add_segments(const struct elf_file *file, segment_list *segments)
{
    GElf_Phdr header;
    // What older versions of `perf inject --jit` write has sections only.
    if (file->type == ET_DYN && !program_header(file, 0, &header))
        return add_code_sections(file, segments);
    for (int i = 0; program_header(file, i, &header); i++) {
        if (header.p_type != PT_LOAD || header.p_filesz == 0 || header.p_offset >= file->size)
            continue;
        struct segment segment = {
            .offset = header.p_offset,
            .size = min_u64(header.p_filesz, file->size - header.p_offset),
            .bytes = file->bytes + header.p_offset,
            .link_address = header.p_vaddr,
        };
        if (!VEC_PUSH(segments, segment))
            return false;
    }
    return true;
}

bool segments_offset_of(const segment_list *segments, uint64_t link_address, uint64_t *offset)
{
    VEC_FOR (segment, segments) {
        if (link_address - segment->link_address < segment->size) {
            *offset = segment->offset + (link_address - segment->link_address);
            return true;
        }
    }
    return false;
}
