#include "export/script/endings_text.h"

#include "base/text.h"
#include "export/code_text.h"

#include <inttypes.h>

static const struct place_parts all_parts = {.symbol = true, .offset = true, .file = true};

static void write_entry(const struct trail_entry *entry, struct output *output)
{
    static const struct place_parts names = {.symbol = true, .offset = true};
    if (entry->gap != GAP_NONE) {
        output_printf(output, "  gap: %s\n", gap_reason_name(entry->gap));
        return;
    }
    code_write_flags(output, entry->flags);
    code_write_place(output, entry->branch.from_map, entry->branch.from, names);
    output_string(output, " => ");
    code_write_place(output, entry->branch.to_map, entry->branch.to, names);
    output_char(output, '\n');
}

/** A loop's mark comes after its body, so this looks ahead for those that begin at @at, outermost
 * first. */
static size_t open_loops(const struct trail *trail, size_t at, size_t depth, struct output *output)
{
    for (size_t mark = (size_t)min_u64(at + TRAIL_LONGEST_BODY + 1, trail->entries.count);
         mark-- > at + 1;) {
        const struct trail_entry *loop = &trail->entries.items[mark];
        if (loop->body_length == mark - at) {
            output_repeat(output, "  ", 2 + depth++);
            output_printf(output, "%s times:\n", GROUPED(loop->repeats));
        }
    }
    return depth;
}

static void write_trail(const struct endings *endings, const struct trail *trail,
                        struct output *output)
{
    output_string(output, "  Last branches, oldest first:\n");
    size_t depth = 0;
    int32_t tid = NO_THREAD;
    for (size_t at = trail_start_of_last(trail, endings->options.branch_count);
         at < trail->entries.count; at++) {
        const struct trail_entry *entry = &trail->entries.items[at];
        if (entry->body_length) {
            depth--;
            continue;
        }
        depth = open_loops(trail, at, depth, output);
        if (endings->options.is_per_cpu && entry->tid != tid) {
            output_repeat(output, "  ", 2 + depth);
            output_printf(output, "in thread %" PRId32 "\n", entry->tid);
        }
        tid = entry->tid;
        output_repeat(output, "  ", 1 + depth);
        write_entry(entry, output);
    }
}

static void write_stack(const struct ending *ending, struct output *output)
{
    if (ending->stack.count == 0) {
        output_string(output, "  The final stack is not known.\n");
        return;
    }
    output_printf(output, "  %s, innermost first:\n",
                  ending->ends_in_gap ? "Stack before the last gap" : "Final stack");
    VEC_FOR (place, &ending->stack) {
        output_string(output, "    ");
        code_write_frame(output, place->map, place->address, place->follows_call, all_parts);
        output_char(output, '\n');
    }
    if (ending->frames_left_out)
        output_printf(output, "    (%s more frames; --max-stack shows them)\n",
                      GROUPED(ending->frames_left_out));
}

static void write_heading(const struct ending *ending, bool is_per_cpu, bool has_times,
                          struct output *output)
{
    if (is_per_cpu)
        output_printf(output, "CPU %" PRId32 ", last in ", ending->cpu);
    output_text(output, ending->task.comm ? ending->task.comm : UNKNOWN_NAME);
    output_printf(output, " (pid %" PRId32 ", tid %" PRId32 ")", ending->task.pid,
                  ending->task.tid);
    if (!is_per_cpu && ending->cpu >= 0)
        output_printf(output, ", last on CPU %" PRId32, ending->cpu);
    if (has_times)
        output_printf(output, " at %" PRIu64 ".%09" PRIu64, ending->time / NS_PER_SECOND,
                      ending->time % NS_PER_SECOND);
}

void endings_write(const struct endings *endings, bool has_times, const struct style *style,
                   struct output *output)
{
    VEC_FOR (ending, &endings->list) {
        if (ending != endings->list.items)
            output_char(output, '\n');
        style_use(style, output, INK_BOLD);
        write_heading(ending, endings->options.is_per_cpu, has_times, output);
        style_use(style, output, INK_PLAIN);
        output_char(output, '\n');
        write_trail(endings, &ending->trail, output);
        write_stack(ending, output);
    }
}
