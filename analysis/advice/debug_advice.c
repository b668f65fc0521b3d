#include "analysis/advice/debug_advice.h"

#include "machine/elf_symbols.h"

/** The vdso has no debug file that a user could find, and a module's DWARF is not read. */
static bool could_have_debug_file(struct image *image)
{
    enum image_kind kind = image->identity.kind;
    return (kind == IMAGE_FILE || kind == IMAGE_KERNEL) && image_code(image)->finding.file;
}

bool image_is_stripped(struct image *image)
{
    if (image->identity.kind != IMAGE_FILE || !could_have_debug_file(image))
        return false;
    image_symbols(image); // which seeks the two files below
    return !elf_file_has_symtab(image_code(image)->finding.file) && !image->mini_debug_file &&
           !(image->debug_file && elf_file_has_symtab(image->debug_file));
}

static void advise(struct image *image, const char *lack, const char *other_remedy,
                   note_list *notes)
{
    const struct build_id *id = &image_code(image)->finding.file->build_id;
    const char *symfs = image->set->finder.paths.symfs;
    char text[BUILD_ID_TEXT_SIZE];
    build_id_format(id, text);
    if (id->size > 1)
        notes_add(notes,
                  "%s %s; %sput its debug file in a --symdir folder, or at %s" SYSTEM_DEBUG_FOLDER
                  "/.build-id/%.2s/%s.debug",
                  image->identity.name, lack, other_remedy, symfs ? symfs : "", text, text + 2);
    else
        notes_add(notes, "%s %s; %sput the debug file that its .gnu_debuglink names beside it",
                  image->identity.name, lack, other_remedy);
}

void advise_on_symbols(struct image *image, note_list *notes)
{
    if (image_is_stripped(image))
        advise(image, "is stripped, so addresses stand for its functions", "", notes);
}

void advise_on_lines(struct image *image, note_list *notes)
{
    if (could_have_debug_file(image) && !image_debug_file(image))
        advise(image, "has no DWARF, so its source lines are not known", "build it with -g, or ",
               notes);
}
