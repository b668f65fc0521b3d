#include "export/code/annotation_output.h"
#include "export/reports/saved_report.h"

static void add_frames(struct json_object *parent, const struct source_place *place)
{
    struct json_object *frames = json_add_array(parent, "frames");
    for (; place; place = source_place_caller(place)) {
        struct json_object *frame = json_add_object(frames, NULL);
        json_add_text(frame, "function", place->function ? place->function->name : NULL);
        json_add_text(frame, "file", place->file);
        json_add_count(frame, "line", place->line);
    }
}

static void add_targets(struct json_object *parent, const struct annotated_instruction *instruction)
{
    struct json_object *targets = json_add_array(parent, "targets");
    for (size_t i = 0; i < instruction->target_count; i++) {
        const struct annotated_target *target = &instruction->targets[i];
        struct json_object *object = json_add_object(targets, NULL);
        json_add_text(object, "dso", target->image ? target->image->identity.name : NULL);
        json_add_text(object, "sym", target->symbol ? target->symbol->name : NULL);
        json_add_address(object, "address", target->address);
        json_add_count(object, "count", target->count);
    }
}

static void add_instruction(struct json_object *code,
                            const struct annotated_instruction *instruction)
{
    const struct code_step *step = &instruction->step;
    struct json_object *object = json_add_object(code, NULL);
    json_add_address(object, "address", step->place.address);
    json_add_address(object, "opcode", image_instruction_word(&step->place));
    json_add_text(object, "text", instruction->text);
    json_add_count(object, "executions", step->executions);
    json_add_count(object, "cycles", step->cycles);
    if (exit_is_branch(step->exit))
        json_add_count(object, "taken", step->taken);
    if (step->is_conditional)
        json_add_count(object, "not_taken", step->not_taken);
    if (instruction->target_count)
        add_targets(object, instruction);
    if (instruction->source)
        add_frames(object, instruction->source);
    if (instruction->source_text)
        json_add_text(object, "source", instruction->source_text);
}

void annotations_write_json(const struct annotation *annotations, size_t count,
                            const struct capture *capture, const struct tally *tally,
                            struct output *output)
{
    struct json_object *document = json_document_new();
    saved_report_add_what_is_lacking(document, capture, tally);
    struct json_object *functions = json_add_array(document, "functions");
    for (size_t i = 0; i < count; i++) {
        const struct annotation *annotation = &annotations[i];
        struct json_object *function = json_add_object(functions, NULL);
        json_add_text(function, "dso", annotation->image->identity.name);
        json_add_text(function, "sym", annotation->symbol ? annotation->symbol->name : NULL);
        json_add_count(function, "instructions", annotation->totals.instructions);
        json_add_count(function, "branches", annotation->totals.branches);
        json_add_count(function, "cycles", annotation->totals.cycles);
        json_add_count(function, "entries", annotation->totals.entries);
        struct json_object *code = json_add_array(function, "code");
        VEC_FOR (instruction, &annotation->instructions)
            add_instruction(code, instruction);
    }
    json_document_write(document, output);
}
