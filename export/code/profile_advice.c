#include "export/code/profile_advice.h"

#include "base/shell_word.h"
#include "base/text.h"
#include "machine/elf_symbols.h"

#include <elfutils/libdw.h>

enum {
    NEWEST_DWARF_OF_AUTOFDO = 4
};

/** The paths in a command, each quoted. */
struct command_words {
    char *profile;
    char *binary;
    char *debug_file; // the binary again, unless its DWARF is in another file
};

static void add_autofdo_commands(const struct command_words *words, note_list *notes)
{
    notes_add(notes,
              "next, for clang: create_llvm_prof --profiler=text --profile=%s --binary=%s "
              "--format=text --out=%s.prof",
              words->profile, words->debug_file, words->profile);
    notes_add(notes,
              "next, for gcc: create_gcov --profiler=text --profile=%s --binary=%s "
              "-gcov_version=1 --gcov=%s.gcov",
              words->profile, words->debug_file, words->profile);
}

static void add_bolt_command(const struct command_words *words, note_list *notes)
{
    // Under the name perf2bolt-19, the same program acts as llvm-bolt.
    notes_add(notes, "next: /usr/lib/llvm-19/bin/perf2bolt --pa -p %s -o %s.fdata %s",
              words->profile, words->profile, words->binary);
}

static void add_llvm_command(const struct command_words *words, note_list *notes)
{
    bool is_separate = strcmp(words->binary, words->debug_file) != 0;
    notes_add(notes,
              "next: llvm-profgen-19 --unsymbolized-profile=%s --use-offset=false --binary=%s%s%s "
              "--format=text --output=%s.prof",
              words->profile, words->binary, is_separate ? " --debug-binary=" : "",
              is_separate ? words->debug_file : "", words->profile);
}

/** NULL for a kernel module, a memory dump and code from kcore. */
static const struct elf_file *linked_file_of(struct image *image)
{
    const struct elf_file *file = image_code(image)->finding.file;
    return file && (file->type == ET_EXEC || file->type == ET_DYN) ? file : NULL;
}

struct error *profile_add_commands(const struct written_profile *profile, note_list *notes)
{
    struct image *image = profile->binary->image;
    const struct elf_file *file = linked_file_of(image);
    if (!file)
        return NULL;
    const struct elf_file *debug_file =
        profile->format == FORMAT_BOLT ? NULL : image_debug_file(image);
    struct command_words words = {shell_word_for_path(profile->path),
                                  shell_word_for_path(file->path),
                                  shell_word_for_path((debug_file ? debug_file : file)->path)};
    bool has_words = words.profile && words.binary && words.debug_file;
    if (has_words && profile->format == FORMAT_AUTOFDO)
        add_autofdo_commands(&words, notes);
    else if (has_words && profile->format == FORMAT_BOLT)
        add_bolt_command(&words, notes);
    else if (has_words)
        add_llvm_command(&words, notes);
    free(words.profile);
    free(words.binary);
    free(words.debug_file);
    TRY_ALLOC(has_words);
    return NULL;
}

static bool has_dwarf_newer_than(const struct elf_file *file, unsigned newest)
{
    Dwarf *dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    Dwarf_CU *unit = NULL;
    Dwarf_Half version = 0;
    bool has_more = dwarf != NULL;
    while (has_more && version <= newest)
        has_more = dwarf_get_units(dwarf, unit, &unit, &version, NULL, NULL, NULL) == 0;
    dwarf_end(dwarf);
    return version > newest;
}

static void warn_of_dwarf(const struct written_profile *profile, note_list *notes)
{
    struct image *image = profile->binary->image;
    const struct elf_file *debug_file = image_debug_file(image);
    bool is_autofdo = profile->format == FORMAT_AUTOFDO;
    if (!debug_file)
        notes_add(notes,
                  "%s has no DWARF, which %s needs to find source lines; build it with %s, or "
                  "supply its debug file with --symdir",
                  image->identity.name, is_autofdo ? "AutoFDO" : "llvm-profgen",
                  is_autofdo ? "-gdwarf-4" : "-g");
    else if (is_autofdo && has_dwarf_newer_than(debug_file, NEWEST_DWARF_OF_AUTOFDO))
        notes_add(notes,
                  "%s has DWARF 5, of which autofdo 0.19 silently makes an empty profile; build it "
                  "with -gdwarf-4, or use --format llvm",
                  image->identity.name);
}

static void warn_of_file(const struct written_profile *profile, const struct elf_file *file,
                         note_list *notes)
{
    const char *name = profile->binary->image->identity.name;
    if (profile->format == FORMAT_BOLT && file->machine != EM_AARCH64)
        notes_add(notes, "%s is 32-bit code, which BOLT does not read", name);
    else if (profile->format != FORMAT_AUTOFDO && !elf_file_has_symtab(file))
        notes_add(notes,
                  "%s is stripped, and %s needs the symbols in the binary itself; give it the "
                  "unstripped build",
                  name, profile->format == FORMAT_BOLT ? "BOLT" : "llvm-profgen");
}

static void warn_of_base(const struct written_profile *profile, note_list *notes)
{
    struct image *image = profile->binary->image;
    if (!address_bases_agree(image, profile->base, profile_format_base(profile->format)))
        notes_add(notes,
                  "with this --address-base, the addresses of %s are not those that %s expects",
                  image->identity.name,
                  profile->format == FORMAT_AUTOFDO ? "autofdo 0.19" : "the command below");
    else if (profile->format == FORMAT_AUTOFDO &&
             !address_bases_agree(image, profile->base, (struct address_base){.kind = BASE_OFFSET}))
        notes_add(notes,
                  "the addresses of %s suit autofdo 0.19; a version that reads file offsets needs "
                  "--address-base offset",
                  image->identity.name);
}

static void warn_of_lost_code(const struct binary *binary, const struct tally *tally,
                              note_list *notes)
{
    uint64_t gaps = 0;
    bool is_false = false;
    VEC_FOR (loss, &tally->code_losses) {
        if (binary_has_image(binary, loss->image)) {
            gaps += loss->count.gaps;
            is_false |= tally_false_instructions(tally, loss) > 0;
        }
    }
    if (is_false)
        notes_add(notes, "the counts of %s are probably false: the trace contradicts its code",
                  binary->image->identity.name);
    else if (gaps)
        notes_add(notes, "the counts of %s are too low: its code could not be followed %s time%s",
                  binary->image->identity.name, GROUPED(gaps), plural_s(gaps));
}

void profile_add_warnings(const struct written_profile *profile, const struct tally *tally,
                          note_list *notes)
{
    struct image *image = profile->binary->image;
    const struct elf_file *file = linked_file_of(image);
    warn_of_lost_code(profile->binary, tally, notes);
    if (!file) {
        notes_add(notes, "%s is not a linked ELF file, which the tools that read profiles need",
                  image->identity.name);
        return;
    }
    warn_of_file(profile, file, notes);
    if (profile->format != FORMAT_BOLT)
        warn_of_dwarf(profile, notes);
    warn_of_base(profile, notes);
}

void profile_warn_of_lost_trace(const struct tally *tally, note_list *notes)
{
    uint64_t gaps = tally->gaps - tally->by_reason[GAP_MISSING_CODE].gaps -
                    tally->by_reason[GAP_WRONG_CODE].gaps -
                    tally->by_reason[GAP_AMBIGUOUS_CODE].gaps;
    if (gaps)
        notes_add(notes,
                  "counts may be too low: what ran in %s gap%s is in no profile, and a compiler "
                  "takes it for cold",
                  GROUPED(gaps), plural_s(gaps));
}
