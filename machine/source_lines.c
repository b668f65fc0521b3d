#include "machine/source_lines.h"

#include "machine/source_text.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <limits.h>
#include <string.h>

enum {
    DEEPEST_ENTRY = 256 // in a unit's tree; anything deeper is left out
};

struct line_row {
    uint64_t address;
    const char *file; // NULL where a sequence of rows has ended
    uint32_t line;
};

/** Addresses of one function. Those of an inlined copy lie within its caller's. */
struct scope {
    uint64_t start;
    uint64_t end;
    size_t depth;
    const struct source_function *function;
    const struct scope *outer;
};

struct unit {
    Dwarf_Die root;
    bool is_read;
    VEC(struct line_row) rows;
    VEC(struct scope) scopes;
};

struct unit_range {
    uint64_t start;
    uint64_t end;
    size_t unit;
};

struct debug_info {
    Dwarf *dwarf;         // NULL if the image has none
    uint64_t lowest_code; // a linker moves the DWARF of code that it discards to address 0
    VEC(struct unit) units;
    VEC(struct unit_range) ranges;
};

struct unit_reader {
    struct source_lines *lines;
    const struct debug_info *info;
    struct unit *unit;
    const char *folder;      // the compiler's, or NULL
    struct table full_paths; // by libdw's name
};

static uint64_t lowest_code_address(const struct elf_file *file)
{
    uint64_t lowest = UINT64_MAX;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr header;
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_EXECINSTR)
            lowest = min_u64(lowest, header.sh_addr);
    }
    return lowest;
}

static int compare_unit_ranges(const void *a, const void *b)
{
    const struct unit_range *first = a;
    const struct unit_range *second = b;
    int order = compare_u64(first->start, second->start);
    // Of several units that claim one C++ function, the linker kept the first one's code.
    return order ? order : compare_u64(second->unit, first->unit);
}

/** Asks the units themselves, since clang writes no .debug_aranges, which libdw relies on. */
static struct error *index_units(struct debug_info *info)
{
    Dwarf_CU *at = NULL;
    for (Dwarf_Die root; dwarf_get_units(info->dwarf, at, &at, NULL, NULL, &root, NULL) == 0;) {
        if (!root.addr) // of a version that libdw does not know
            continue;
        struct unit_range range = {.unit = info->units.count};
        Dwarf_Addr base;
        for (ptrdiff_t next = 0;
             (next = dwarf_ranges(&root, next, &base, &range.start, &range.end)) > 0;) {
            if (range.start >= info->lowest_code && range.start < range.end)
                TRY_ALLOC(VEC_PUSH(&info->ranges, range));
        }
        TRY_ALLOC(VEC_PUSH(&info->units, (struct unit){.root = root}));
    }
    VEC_SORT(&info->ranges, compare_unit_ranges);
    return NULL;
}

static struct error *find_info(struct source_lines *lines, struct image *image,
                               struct debug_info **out)
{
    if ((*out = table_get(&lines->infos_by_image, (uintptr_t)image, 0)))
        return NULL;
    struct debug_info *info = arena_alloc(&lines->storage, sizeof(*info));
    TRY_ALLOC(info && VEC_PUSH(&lines->infos, info) &&
              table_put(&lines->infos_by_image, (uintptr_t)image, 0, info));
    *out = info;
    const struct elf_file *file = image_debug_file(image);
    if (!file)
        return NULL;
    // libdw unpacks compressed sections in place, while a worker may be reading the same file.
    pthread_mutex_lock(&image->set->lock);
    info->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    info->lowest_code = lowest_code_address(file);
    pthread_mutex_unlock(&image->set->lock);
    return info->dwarf ? index_units(info) : NULL;
}

static bool is_in_folder(const char *name, const char *folder)
{
    size_t length = strlen(folder);
    return strncmp(name, folder, length) == 0 && name[length] == '/';
}

/** @name, which may be NULL, is libdw's. */
static struct error *full_path(struct unit_reader *reader, const char *name, const char **out)
{
    *out = table_get(&reader->full_paths, (uintptr_t)name, 0);
    if (*out || !name)
        return NULL;
    // libdw has already put a relative folder before the names of the files that lie right in it.
    bool is_whole = name[0] == '/' || !reader->folder || is_in_folder(name, reader->folder);
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s%s%s", is_whole ? "" : reader->folder, is_whole ? "" : "/",
             name);
    path_simplify(path);
    TRY_ALLOC((*out = names_intern(&reader->lines->names, path)) &&
              table_put(&reader->full_paths, (uintptr_t)name, 0, (void *)*out));
    return NULL;
}

static struct error *read_rows(struct unit_reader *reader)
{
    Dwarf_Lines *rows = NULL;
    size_t count = 0;
    if (dwarf_getsrclines(&reader->unit->root, &rows, &count) != 0)
        return NULL;
    for (size_t i = 0; i < count; i++) { // libdw has sorted them
        Dwarf_Line *source = dwarf_onesrcline(rows, i);
        struct line_row row = {0};
        int line = 0;
        bool is_end = false;
        if (dwarf_lineaddr(source, &row.address) || dwarf_lineno(source, &line) ||
            dwarf_lineendsequence(source, &is_end))
            continue;
        row.line = (uint32_t)line;
        if (!is_end && line > 0)
            TRY(full_path(reader, dwarf_linesrc(source, NULL, NULL), &row.file));
        TRY_ALLOC(VEC_PUSH(&reader->unit->rows, row));
    }
    return NULL;
}

static struct error *intern_place(struct source_lines *lines, struct source_place wanted,
                                  const struct source_place **out)
{
    *out = NULL;
    if (!wanted.file || !wanted.line)
        return NULL;
    // A key has two words, so the first look-up makes one word of the file and the function.
    struct source_place *in_file =
        table_get(&lines->places, (uintptr_t)wanted.file, (uintptr_t)wanted.function);
    if (!in_file)
        TRY_ALLOC(
            (in_file = arena_copy(&lines->storage, &wanted, sizeof(wanted))) &&
            table_put(&lines->places, (uintptr_t)wanted.file, (uintptr_t)wanted.function, in_file));
    struct source_place *place = in_file->line == wanted.line
                                     ? in_file
                                     : table_get(&lines->places, (uintptr_t)in_file, wanted.line);
    if (!place)
        TRY_ALLOC((place = arena_copy(&lines->storage, &wanted, sizeof(wanted))) &&
                  table_put(&lines->places, (uintptr_t)in_file, wanted.line, place));
    *out = place;
    return NULL;
}

/** These three also look in the entry that @entry is an instance or the definition of. */
static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static uint32_t number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &number);
    return (uint32_t)number;
}

/** dwarf_decl_file() will not do: it takes DWARF 5's file 0 for none. */
static const char *file_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index = 0;
    Dwarf_Die root;
    Dwarf_Half version = 0;
    Dwarf_Files *files = NULL;
    if (dwarf_formudata(dwarf_attr_integrate(entry, name, &attribute), &index) ||
        !dwarf_cu_die(attribute.cu, &root, &version, NULL, NULL, NULL, NULL, NULL) ||
        (index == 0 && version < 5) || dwarf_getsrcfiles(&root, &files, NULL))
        return NULL;
    return dwarf_filesrc(files, (size_t)index, NULL, NULL);
}

static struct error *read_function(struct unit_reader *reader, Dwarf_Die *entry,
                                   const struct source_function *caller,
                                   const struct source_function **out)
{
    struct source_function *function = arena_alloc(&reader->lines->storage, sizeof(*function));
    TRY_ALLOC(*out = function);
    const char *linkage_name = text_of(entry, DW_AT_linkage_name);
    function->name = text_of(entry, DW_AT_name);
    function->linkage_name = linkage_name ? linkage_name : function->name;
    function->line = number_of(entry, DW_AT_decl_line);
    TRY(full_path(reader, file_of(entry, DW_AT_decl_file), &function->file));
    if (dwarf_tag(entry) != DW_TAG_inlined_subroutine)
        return NULL;
    struct source_place call = {.line = number_of(entry, DW_AT_call_line), .function = caller};
    TRY(full_path(reader, file_of(entry, DW_AT_call_file), &call.file));
    return intern_place(reader->lines, call, &function->inlined_at);
}

/** If @entry is a function with code, @function goes from its caller to it. */
static struct error *read_entry(struct unit_reader *reader, Dwarf_Die *entry, size_t depth,
                                const struct source_function **function)
{
    int tag = dwarf_tag(entry);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine)
        return NULL;
    struct scope scope = {.depth = depth};
    Dwarf_Addr base;
    bool is_in_discarded = tag == DW_TAG_inlined_subroutine && !*function;
    for (ptrdiff_t next = 0;
         !is_in_discarded &&
         (next = dwarf_ranges(entry, next, &base, &scope.start, &scope.end)) > 0;) {
        if (scope.start < reader->info->lowest_code || scope.start >= scope.end)
            continue;
        if (!scope.function)
            TRY(read_function(reader, entry, *function, &scope.function));
        TRY_ALLOC(VEC_PUSH(&reader->unit->scopes, scope));
    }
    if (scope.function)
        *function = scope.function;
    return NULL;
}

static struct error *read_scopes(struct unit_reader *reader)
{
    Dwarf_Die path[DEEPEST_ENTRY] = {reader->unit->root};
    const struct source_function *functions[DEEPEST_ENTRY] = {NULL};
    for (size_t depth = 0;;) {
        if (depth + 1 < DEEPEST_ENTRY && dwarf_child(&path[depth], &path[depth + 1]) == 0) {
            depth++;
        } else {
            while (depth > 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
                depth--;
        }
        if (depth == 0)
            return NULL;
        functions[depth] = functions[depth - 1];
        TRY(read_entry(reader, &path[depth], depth, &functions[depth]));
    }
}

static int compare_scopes(const void *a, const void *b)
{
    const struct scope *first = a;
    const struct scope *second = b;
    int order = compare_u64(first->start, second->start);
    return order ? order : compare_u64(first->depth, second->depth);
}

static const struct scope *scope_covering(const struct scope *scope, uint64_t address)
{
    while (scope && scope->end <= address)
        scope = scope->outer;
    return scope;
}

static struct error *read_unit(struct source_lines *lines, const struct debug_info *info,
                               struct unit *unit)
{
    unit->is_read = true;
    struct unit_reader reader = {lines, info, unit, text_of(&unit->root, DW_AT_comp_dir), {0}};
    struct error *error = read_rows(&reader);
    if (!error)
        error = read_scopes(&reader);
    table_free(&reader.full_paths);
    VEC_SORT(&unit->scopes, compare_scopes);
    const struct scope *previous = NULL;
    VEC_FOR (scope, &unit->scopes) {
        scope->outer = scope_covering(previous, scope->start);
        previous = scope;
    }
    return error;
}

static struct source_place place_in_unit(const struct unit *unit, uint64_t address)
{
    size_t rows = VEC_COUNT_UP_TO(&unit->rows, address, address);
    if (rows == 0)
        return (struct source_place){0};
    size_t scopes = VEC_COUNT_UP_TO(&unit->scopes, start, address);
    const struct scope *scope =
        scopes ? scope_covering(&unit->scopes.items[scopes - 1], address) : NULL;
    const struct line_row *row = &unit->rows.items[rows - 1];
    return (struct source_place){row->file, row->line, scope ? scope->function : NULL};
}

struct error *source_lines_find(struct source_lines *lines, struct image *image, uint64_t offset,
                                const struct source_place **out)
{
    *out = NULL;
    struct debug_info *info = NULL;
    TRY(find_info(lines, image, &info));
    if (!info->dwarf || !image_segment_at(image, offset))
        return NULL;
    uint64_t address = image_link_address(image, offset);
    size_t before = VEC_COUNT_UP_TO(&info->ranges, start, address);
    if (before == 0 || address >= info->ranges.items[before - 1].end)
        return NULL;
    struct unit *unit = &info->units.items[info->ranges.items[before - 1].unit];
    if (!unit->is_read)
        TRY(read_unit(lines, info, unit));
    return intern_place(lines, place_in_unit(unit, address), out);
}

void source_lines_free(struct source_lines *lines)
{
    VEC_FOR (info, &lines->infos) {
        VEC_FOR (unit, &(*info)->units) {
            VEC_FREE(&unit->rows);
            VEC_FREE(&unit->scopes);
        }
        VEC_FREE(&(*info)->units);
        VEC_FREE(&(*info)->ranges);
        dwarf_end((*info)->dwarf);
    }
    VEC_FREE(&lines->infos);
    table_free(&lines->infos_by_image);
    table_free(&lines->places);
    names_free(&lines->names);
    arena_free(&lines->storage);
}
