// The page's hot functions, and the annotated code of as many as there is room for.
#include "export/views/html_page.h"

#include "analysis/code/annotation.h"
#include "base/text.h"
#include "machine/search.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SHOWN_TARGETS = 3,
    LEAST_WITHOUT_SYMBOL = 32 // instructions
};

/** The code behind one row of a report. */
typedef VEC(const struct annotated_instruction *) code_listing;

struct function_writer {
    struct html_page *page;
    struct annotator *annotator;
    VEC(struct annotation) annotations; // which the listings borrow from
    size_t rows_left;                   // of code
};

static bool holds(const struct annotation *annotation, const struct image *image, uint64_t offset)
{
    return annotation->image == image && annotation->instructions.count &&
           offset >= annotation->instructions.items[0].step.place.offset &&
           offset <= VEC_LAST(&annotation->instructions)->step.place.offset;
}

/** Static functions of one name share a row. */
static struct error *list_symbols(struct function_writer *writer, const struct report_row *row,
                                  code_listing *listing)
{
    VEC_FOR (item, &writer->page->report->trees.stacks.functions.functions) {
        const struct function *function = *item;
        if (!function->symbol || strcmp(function->name, row->cells[KEY_SYM].name) != 0 ||
            strcmp(function->image->identity.name, row->cells[KEY_DSO].name) != 0)
            continue;
        TRY_ALLOC(VEC_PUSH(&writer->annotations, (struct annotation){0}));
        struct annotation *annotation = VEC_LAST(&writer->annotations);
        TRY(annotate_symbol(writer->annotator, function->image, function->symbol, annotation));
        VEC_FOR (instruction, &annotation->instructions)
            TRY_ALLOC(VEC_PUSH(listing, instruction));
    }
    return NULL;
}

/** Many rows of a stripped binary lie in one stretch of code, which can be long. */
static struct error *find_stretch(struct function_writer *writer, const struct report_row *row,
                                  const struct annotation **stretch)
{
    VEC_FOR (annotation, &writer->annotations) {
        *stretch = annotation;
        if (holds(annotation, row->image, row->offset))
            return NULL;
    }
    TRY_ALLOC(VEC_PUSH(&writer->annotations, (struct annotation){0}));
    *stretch = VEC_LAST(&writer->annotations);
    return annotate_offset(writer->annotator, row->image, row->offset,
                           VEC_LAST(&writer->annotations));
}

/** A row without a symbol counts straight runs from one address. Lists the longest, or more. */
static struct error *list_run(struct function_writer *writer, const struct report_row *row,
                              code_listing *listing)
{
    const struct annotation *stretch = NULL;
    TRY(find_stretch(writer, row, &stretch));
    bool has_ended = false;
    VEC_FOR (instruction, &stretch->instructions) {
        if (instruction->step.place.offset < row->offset)
            continue;
        if (has_ended && listing->count >= LEAST_WITHOUT_SYMBOL)
            break;
        TRY_ALLOC(VEC_PUSH(listing, instruction));
        has_ended |= instruction->step.taken == instruction->step.executions;
    }
    return NULL;
}

static const struct code_step *step_at(const void *item)
{
    return &(*(const struct annotated_instruction *const *)item)->step;
}

static int compare_addresses(const void *a, const void *b)
{
    return compare_u64(step_at(a)->place.address, step_at(b)->place.address);
}

static int compare_executions(const void *a, const void *b)
{
    int order = compare_u64(step_at(b)->executions, step_at(a)->executions);
    return order ? order : compare_addresses(a, b);
}

static void add_source(struct json_object *row, const struct annotated_instruction *instruction)
{
    const struct source_place *place = instruction->source;
    bool is_inlined = source_place_caller(place) && place->function->name;
    char text[PAGE_NAME_TEXT];
    snprintf(text, sizeof(text), "%.200s%s%.100s:%" PRIu32, is_inlined ? place->function->name : "",
             is_inlined ? ", inlined from " : "", path_base_name(place->file), place->line);
    page_add_text(row, "place", text, PAGE_SHORT_TEXT);
    if (!instruction->source_text)
        return;
    const char *source = instruction->source_text;
    snprintf(text, sizeof(text), "%s", source + strspn(source, " \t"));
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    page_add_text(row, "source", text, PAGE_SHORT_TEXT);
}

static void add_targets(struct json_object *row, const struct annotated_instruction *instruction)
{
    char text[PAGE_NAME_TEXT] = "";
    for (size_t i = 0; i < instruction->target_count && i <= SHOWN_TARGETS; i++) {
        const struct annotated_target *target = &instruction->targets[i];
        size_t used = strlen(text);
        if (i < SHOWN_TARGETS)
            snprintf(text + used, sizeof(text) - used, "%s%s to %.80s", i ? ", " : "",
                     GROUPED(target->count), target->name);
        else
            snprintf(text + used, sizeof(text) - used, ", %zu more", instruction->target_count - i);
    }
    page_add_text(row, "targets", text, PAGE_SHORT_TEXT);
}

static void add_instruction(struct json_object *row,
                            const struct annotated_instruction *instruction)
{
    const struct code_step *step = &instruction->step;
    json_add_address(row, "address", step->place.address);
    page_add_text(row, "text", instruction->text, PAGE_SHORT_TEXT);
    json_add_count(row, "executions", step->executions);
    if (step->cycles)
        json_add_count(row, "cycles", step->cycles);
    if (step->is_conditional) {
        json_add_count(row, "taken", step->taken);
        json_add_count(row, "notTaken", step->not_taken);
    }
    if (instruction->target_count)
        add_targets(row, instruction);
}

/** Keeps the @limit instructions that ran most. */
static void add_listing(struct json_object *code, code_listing *listing, size_t limit)
{
    VEC_SORT(listing, compare_executions);
    uint64_t left_out = 0;
    uint64_t executions = 0;
    for (; listing->count > limit; listing->count--, left_out++)
        executions += (*VEC_LAST(listing))->step.executions;
    json_add_count(code, "leftOut", left_out);
    json_add_count(code, "leftOutExecutions", executions);

    VEC_SORT(listing, compare_addresses);
    struct json_object *rows = json_add_array(code, "rows");
    const struct source_place *place = NULL;
    VEC_FOR (instruction, listing) {
        struct json_object *row = json_add_object(rows, NULL);
        add_instruction(row, *instruction);
        if ((*instruction)->source && (*instruction)->source != place)
            add_source(row, *instruction);
        place = (*instruction)->source;
    }
}

static struct error *add_code(struct function_writer *writer, const struct report_row *row,
                              struct json_object *object)
{
    bool has_symbol = symbol_table_find(image_symbols(row->image), row->offset, NULL);
    code_listing listing = {0};
    struct error *error =
        has_symbol ? list_symbols(writer, row, &listing) : list_run(writer, row, &listing);
    if (!error && listing.count) {
        struct json_object *code = json_add_object(object, "code");
        json_add_bool(code, "hasSymbol", has_symbol);
        add_listing(code, &listing, (size_t)min_u64(writer->rows_left, PAGE_CODE_ROWS_OF_EACH));
        writer->rows_left -= listing.count;
    }
    VEC_FREE(&listing);
    return error;
}

static struct error *add_function(struct function_writer *writer, const struct report_row *row,
                                  struct json_object *object)
{
    size_t name = 0;
    TRY(page_number_name(writer->page, row->cells[KEY_SYM].name, row->image, &name));
    json_add_count(object, "name", name - 1);
    json_add_count(object, "instructions", row->totals.instructions);
    json_add_count(object, "entries", row->totals.entries);
    json_add_count(object, "branches", row->totals.branches);
    json_add_count(object, "cycles", row->totals.cycles);
    return row->image && writer->rows_left ? add_code(writer, row, object) : NULL;
}

static struct error *add_functions(struct function_writer *writer, const struct report *hot)
{
    struct json_object *array = json_add_array(writer->page->data, "functions");
    size_t count = (size_t)min_u64(hot->rows.count, PAGE_FUNCTIONS);
    uint64_t instructions_left = hot->totals.instructions;
    for (size_t i = 0; i < count; i++) {
        TRY(add_function(writer, &hot->rows.items[i], json_add_object(array, NULL)));
        instructions_left -= hot->rows.items[i].totals.instructions;
    }
    struct json_object *others = json_add_object(writer->page->data, "otherFunctions");
    json_add_count(others, "count", hot->rows.count - count);
    json_add_count(others, "instructions", instructions_left);
    return NULL;
}

struct error *page_add_functions(struct html_page *page)
{
    AUTO(annotator_free) struct annotator *annotator = NULL;
    TRY(annotator_new(&page->report->counts, &annotator));
    struct function_writer writer = {page, annotator, .rows_left = PAGE_CODE_ROWS};
    struct error *error = add_functions(&writer, &page->report->hot);
    VEC_FOR (annotation, &writer.annotations)
        annotation_free(annotation);
    VEC_FREE(&writer.annotations);
    return error;
}
