#include "export/code/lcov.h"

#include "base/text.h"
#include "machine/source_text.h"

#include <inttypes.h>

/** Items of one file and one kind. */
struct item_group {
    const struct coverage_item *items;
    size_t count;
};

struct hit_count {
    uint64_t found;
    uint64_t hit;
};

/** lcov ends a name at a comma, which one that DWARF gives unmangled may hold. */
static void write_name(const char *name, struct output *output)
{
    while (*name) {
        size_t length = *name == ',' ? 0 : text_printable_length(name);
        output_bytes(output, length ? name : "_", length ? length : 1);
        name += length ? length : 1;
    }
    output_char(output, '\n');
}

static struct hit_count write_functions(struct item_group group, struct output *output)
{
    struct hit_count count = {.found = group.count};
    for (size_t i = 0; i < group.count; i++) {
        output_printf(output, "FN:%" PRIu32 ",", group.items[i].line);
        write_name(group.items[i].name, output);
    }
    for (size_t i = 0; i < group.count; i++) {
        output_printf(output, "FNDA:%" PRIu64 ",", group.items[i].executions);
        write_name(group.items[i].name, output);
        count.hit += group.items[i].executions > 0;
    }
    return count;
}

/** Each instruction is a block, whose branch 0 falls through, as in gcov. */
static struct hit_count write_branches(struct item_group group, struct output *output)
{
    struct hit_count count = {.found = 2 * group.count};
    size_t block = 0;
    for (size_t i = 0; i < group.count; i++) {
        const struct coverage_item *item = &group.items[i];
        const uint64_t ways[] = {item->executions - item->taken, item->taken};
        block = i && item[-1].line == item->line ? block + 1 : 0;
        for (size_t way = 0; way < ARRAY_SIZE(ways); way++) {
            output_printf(output, "BRDA:%" PRIu32 ",%zu,%zu,", item->line, block, way);
            if (item->executions)
                output_printf(output, "%" PRIu64 "\n", ways[way]);
            else
                output_string(output, "-\n");
            count.hit += ways[way] > 0;
        }
    }
    return count;
}

static struct hit_count write_lines(struct item_group group, struct output *output)
{
    struct hit_count count = {.found = group.count};
    for (size_t i = 0; i < group.count; i++) {
        const struct coverage_item *item = &group.items[i];
        output_printf(output, "DA:%" PRIu32 ",%" PRIu64 "\n", item->line, item->executions);
        count.hit += item->executions > 0;
    }
    return count;
}

static const struct {
    struct hit_count (*write)(struct item_group group, struct output *output);
    const char *tag; // of the two lines of totals
} sections[COVERAGE_KIND_COUNT] = {
    [COVERAGE_FUNCTION] = {write_functions, "FN"},
    [COVERAGE_BRANCH] = {write_branches, "BR"},
    [COVERAGE_LINE] = {write_lines, "L"},
};

static void write_file_name(const char *name, const char *symfs, struct lcov_summary *summary,
                            struct output *output)
{
    char path[PATH_MAX];
    char absolute[PATH_MAX];
    if (!source_path_find(symfs, name, path) && summary->missing_files++ == 0)
        summary->first_missing_file = name;
    output_string(output, "TN:\nSF:");
    output_text(output, strcmp(path, name) != 0 && realpath(path, absolute) ? absolute : path);
    output_char(output, '\n');
}

/** @file holds all items of one file. */
static void write_sections(struct item_group file, struct lcov_summary *summary,
                           struct output *output)
{
    size_t done = 0;
    for (enum coverage_kind kind = 0; kind < COVERAGE_KIND_COUNT; kind++) {
        struct item_group group = {file.items + done, 0};
        for (; done < file.count && file.items[done].kind == kind; done++)
            group.count++;
        struct hit_count count = sections[kind].write(group, output);
        output_printf(output, "%sF:%" PRIu64 "\n%sH:%" PRIu64 "\n", sections[kind].tag, count.found,
                      sections[kind].tag, count.hit);
        summary->found[kind] += count.found;
        summary->hit[kind] += count.hit;
    }
    output_string(output, "end_of_record\n");
}

struct lcov_summary lcov_write(const struct coverage *coverage, const char *symfs,
                               struct output *output)
{
    struct lcov_summary summary = {0};
    const struct coverage_item *items = coverage->items.items;
    for (size_t done = 0; done < coverage->items.count;) {
        struct item_group file = {items + done, 0};
        for (; done < coverage->items.count && items[done].file == file.items->file; done++)
            file.count++;
        if (items[done - 1].kind != COVERAGE_LINE) // genhtml refuses a file without lines
            continue;
        write_file_name(file.items->file, symfs, &summary, output);
        write_sections(file, &summary, output);
    }
    return summary;
}
