#include "base/text.h"
#include "export/code/annotation_output.h"

#include <inttypes.h>

enum {
    MOST_TARGETS = 8, // of one branch
    // An instruction is hot if it ran at least this share as often as the listing's hottest.
    HOT_PERCENT = 50,
};

struct listing {
    const struct annotation *annotation;
    const struct style *style;
    struct output *output;
    int count_width;
    int cycles_width; // 0: there are none
    int address_width;
};

static void write_count(const struct listing *listing, bool is_shown, uint64_t count, int width)
{
    if (width)
        output_printf(listing->output, "%*s  ", width, is_shown ? GROUPED(count) : "");
}

/** Up to the column of addresses. */
static void write_margin(const struct listing *listing, int counts_written)
{
    for (int i = counts_written; i < 3; i++)
        write_count(listing, false, 0, listing->count_width);
    write_count(listing, false, 0, listing->cycles_width);
}

static void end_line(const struct listing *listing)
{
    style_use(listing->style, listing->output, INK_PLAIN);
    output_char(listing->output, '\n');
}

static void write_heading(const struct listing *listing)
{
    const struct annotation *annotation = listing->annotation;
    const struct totals *totals = &annotation->totals;
    struct output *output = listing->output;
    style_use(listing->style, output, INK_BOLD);
    output_text(output, annotation->symbol ? annotation->symbol->name : "Code without a symbol");
    style_use(listing->style, output, INK_PLAIN);
    output_string(output, " in ");
    output_text(output, annotation->image->identity.name);
    output_printf(output, ": %s instruction%s", GROUPED(totals->instructions),
                  plural_s(totals->instructions));
    if (totals->cycles)
        output_printf(output, ", %s cycles", GROUPED(totals->cycles));
    if (annotation->symbol)
        output_printf(output, ", entered %s time%s", GROUPED(totals->entries),
                      plural_s(totals->entries));
    output_string(output, "\n\n");

    int width = listing->count_width;
    style_use(listing->style, output, INK_BOLD);
    output_printf(output, "%*s  %*s  %*s  ", width, "Executed", width, "Taken", width, "Not taken");
    if (listing->cycles_width)
        output_printf(output, "%*s  ", listing->cycles_width, "Cycles");
    output_printf(output, "%-*s  Instruction", listing->address_width, "Address");
    end_line(listing);
}

static void write_place(const struct source_place *place, struct output *output)
{
    output_text(output, path_base_name(place->file));
    output_printf(output, ":%" PRIu32, place->line);
}

/** Without its indentation, and with blanks for tabs. */
static void write_source_text(const char *text, struct output *output)
{
    char plain[256];
    snprintf(plain, sizeof(plain), "%s", text + strspn(text, " \t"));
    for (char *tab = plain; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    output_text(output, plain);
}

static void write_source(const struct listing *listing,
                         const struct annotated_instruction *instruction)
{
    struct output *output = listing->output;
    const struct source_place *place = instruction->source;
    write_margin(listing, 0);
    style_use(listing->style, output, INK_ACCENT);
    if (place)
        write_place(place, output);
    else
        output_string(output, "(no source line)");
    if (instruction->source_text) {
        output_string(output, "  ");
        write_source_text(instruction->source_text, output);
    }
    style_use(listing->style, output, INK_FAINT);
    for (; place && source_place_caller(place); place = source_place_caller(place)) {
        output_string(output, "  [");
        output_text(output, place->function->name ? place->function->name : UNKNOWN_NAME);
        output_string(output, " inlined at ");
        write_place(source_place_caller(place), output);
        output_char(output, ']');
    }
    end_line(listing);
}

static void begin_target(const struct listing *listing, uint64_t count)
{
    write_count(listing, false, 0, listing->count_width);
    write_count(listing, true, count, listing->count_width);
    write_margin(listing, 2);
    output_printf(listing->output, "%*s    -> ", listing->address_width, "");
}

static void write_targets(const struct listing *listing,
                          const struct annotated_instruction *instruction)
{
    struct output *output = listing->output;
    uint64_t rest = instruction->step.taken;
    for (size_t i = 0; i < instruction->target_count && i < MOST_TARGETS; i++) {
        const struct annotated_target *target = &instruction->targets[i];
        begin_target(listing, target->count);
        output_text(output, target->name);
        if (target->image && target->image != listing->annotation->image) {
            output_string(output, " in ");
            output_text(output, target->image->short_name);
        }
        output_char(output, '\n');
        rest -= target->count;
    }
    if (instruction->target_count > MOST_TARGETS) {
        begin_target(listing, rest);
        output_printf(output, "%zu more, which --format json lists\n",
                      instruction->target_count - MOST_TARGETS);
    }
}

static enum ink ink_of(const struct annotation *annotation, uint64_t executions)
{
    if (executions == 0)
        return INK_FAINT;
    // Where everything ran once, nothing is hot.
    bool is_hot =
        executions > 1 && percent_of(executions, annotation->most_executions) >= HOT_PERCENT;
    return is_hot ? INK_WARNING : INK_PLAIN;
}

static void write_instruction(const struct listing *listing,
                              const struct annotated_instruction *instruction)
{
    const struct code_step *step = &instruction->step;
    bool has_choice = step->is_conditional && step->executions;
    style_use(listing->style, listing->output, ink_of(listing->annotation, step->executions));
    write_count(listing, !step->is_data, step->executions, listing->count_width);
    write_count(listing, has_choice || step->taken, step->taken, listing->count_width);
    write_count(listing, has_choice, step->not_taken, listing->count_width);
    write_count(listing, step->cycles > 0, step->cycles, listing->cycles_width);
    output_printf(listing->output, "%*" PRIx64 "  ", listing->address_width, step->place.address);
    output_text(listing->output, instruction->text);
    end_line(listing);
    write_targets(listing, instruction);
}

static int column_width(const char *heading, const char *widest)
{
    return (int)max_u64(strlen(heading), strlen(widest));
}

void annotation_write_text(const struct annotation *annotation, const struct style *style,
                           struct output *output)
{
    char last_address[17] = "";
    if (annotation->instructions.count)
        snprintf(last_address, sizeof(last_address), "%" PRIx64,
                 VEC_LAST(&annotation->instructions)->step.place.address);
    uint64_t cycles = annotation->totals.cycles;
    struct listing listing = {
        .annotation = annotation,
        .style = style,
        .output = output,
        .count_width = column_width("Not taken", GROUPED(annotation->most_executions)),
        .cycles_width = cycles ? column_width("Cycles", GROUPED(cycles)) : 0,
        .address_width = column_width("Address", last_address),
    };
    write_heading(&listing);
    const struct source_place *shown = NULL;
    VEC_FOR (instruction, &annotation->instructions) {
        if (instruction->source != shown)
            write_source(&listing, instruction);
        shown = instruction->source;
        write_instruction(&listing, instruction);
    }
}
