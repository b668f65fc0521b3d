#include "analysis/code/profile.h"

#include "analysis/code/disassembly.h"
#include "base/cursor.h"

#include <inttypes.h>

struct profile_builder {
    struct profile *profile;
    const struct counts *counts;
    const struct binary *binary;
    struct address_base base;
};

struct counts_options profile_needs(const struct filter *filter)
{
    return (struct counts_options){.filter = filter,
                                   .merges_threads = true,
                                   .by_run = true,
                                   .by_edge = true,
                                   .needs_code = true};
}

/** Where a segment of the kernel lies in its file. Its own `offset` is a run-time address. */
static uint64_t kernel_file_offset(struct image *image, const struct segment *segment)
{
    const struct elf_file *file = image_code(image)->finding.file;
    GElf_Phdr header;
    for (int i = 0; file && gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type == PT_LOAD && segment->link_address - header.p_vaddr < header.p_filesz)
            return header.p_offset + (segment->link_address - header.p_vaddr);
    }
    return segment->link_address;
}

/** What @base takes off the link addresses of @segment. */
static uint64_t amount_of(struct address_base base, struct image *image,
                          const struct segment *segment)
{
    if (base.kind == BASE_VADDR)
        return base.amount;
    if (base.kind == BASE_FIRST_LOAD)
        return image_code(image)->segments.items[0].link_address;
    return segment->link_address -
           (image_is_in_kernel(image) ? kernel_file_offset(image, segment) : segment->offset);
}

bool address_bases_agree(struct image *image, struct address_base a, struct address_base b)
{
    const struct image_code *code = image_code(image);
    const struct elf_file *file = code->finding.file;
    GElf_Phdr header;
    for (int i = 0; file && gelf_getphdr(file->elf, i, &header); i++) {
        uint64_t offset = 0;
        if (header.p_type != PT_LOAD || !(header.p_flags & PF_X) ||
            !segments_offset_of(&code->segments, header.p_vaddr, &offset))
            continue;
        const struct segment *segment = image_segment_at(image, offset);
        if (amount_of(a, image, segment) != amount_of(b, image, segment))
            return false;
    }
    return true;
}

/** The profile's address for @offset in @image, which may be NULL or another binary's. */
static struct error *find_address(const struct profile_builder *builder, struct image *image,
                                  uint64_t offset, uint64_t *address)
{
    *address = PROFILE_OUTSIDE;
    const struct segment *segment =
        image && binary_has_image(builder->binary, image) ? image_segment_at(image, offset) : NULL;
    if (!segment)
        return NULL;
    uint64_t link_address = image_link_address(image, offset);
    if (builder->base.kind == BASE_VADDR && link_address < builder->base.amount)
        return error_new(ERROR_USAGE,
                         "--address-base 0x%" PRIx64 " lies above code of %s that ran, at link "
                         "address 0x%" PRIx64,
                         builder->base.amount, image->identity.name, link_address);
    *address = link_address - amount_of(builder->base, image, segment);
    return NULL;
}

static struct image *image_of(const struct profile_builder *builder, const struct run_count *run)
{
    return builder->counts->sites.items[run->site].image;
}

static struct error *add_run(struct profile_builder *builder, const struct run_count *run)
{
    struct profile_entry entry = {.count = run->executions};
    TRY(find_address(builder, image_of(builder, run), run->start, &entry.from));
    if (entry.from == PROFILE_OUTSIDE || run->instructions == 0)
        return NULL;
    entry.to = entry.from + (run_last_offset(run) - run->start);
    TRY_ALLOC(VEC_PUSH(&builder->profile->runs, entry));
    return NULL;
}

/** Reads where the direct branch that ends @run leads. False if that is not in @image. */
static bool read_direct_target(struct image *image, const struct run_count *run, uint64_t *target)
{
    struct image_instruction last = {
        .image = image, .offset = run_last_offset(run), .isa = run->isa};
    last.address = image_link_address(image, last.offset);
    return image_instruction_read(&last) &&
           segments_offset_of(&image_code(image)->segments,
                              image_instruction_classify(&last).target, target);
}

static struct error *add_branch(struct profile_builder *builder, struct edge_count edge)
{
    const struct run_count *run = &builder->counts->runs.items[edge.run];
    struct image *image = image_of(builder, run);
    // Trace that stops right after a taken branch gives no target.
    if (!edge.target_image && !exit_is_indirect(run->exit) &&
        binary_has_image(builder->binary, image) && read_direct_target(image, run, &edge.target))
        edge.target_image = image;
    // An interrupt at a function's first instruction returns there, which is no second call.
    if (run->exit == EXIT_EXCEPTION_RETURN)
        edge.target_image = NULL;

    struct profile_entry entry = {.count = edge.count};
    TRY(find_address(builder, image, run_last_offset(run), &entry.from));
    TRY(find_address(builder, edge.target_image, edge.target, &entry.to));
    if (entry.from != PROFILE_OUTSIDE || entry.to != PROFILE_OUTSIDE)
        TRY_ALLOC(VEC_PUSH(&builder->profile->branches, entry));
    return NULL;
}

static int compare_entries(const void *a, const void *b)
{
    const struct profile_entry *first = a;
    const struct profile_entry *second = b;
    int order = compare_u64(first->from, second->from);
    return order ? order : compare_u64(first->to, second->to);
}

static void merge_entries(profile_entry_list *entries)
{
    VEC_SORT(entries, compare_entries);
    size_t kept = 0;
    VEC_FOR (entry, entries) {
        if (kept && compare_entries(&entries->items[kept - 1], entry) == 0)
            entries->items[kept - 1].count += entry->count;
        else
            entries->items[kept++] = *entry;
    }
    entries->count = kept;
}

struct error *profile_build(struct profile *profile, const struct counts *counts,
                            const struct binary *binary, struct address_base base)
{
    struct profile_builder builder = {profile, counts, binary, base};
    VEC_FOR (run, &counts->runs)
        TRY(add_run(&builder, run));
    VEC_FOR (edge, &counts->edges)
        TRY(add_branch(&builder, *edge));
    merge_entries(&profile->runs);
    merge_entries(&profile->branches);
    return NULL;
}

void profile_free(struct profile *profile)
{
    VEC_FREE(&profile->runs);
    VEC_FREE(&profile->branches);
}
