#include "export/reports/info.h"

void info_add_gaps(struct json_object *document, const struct tally *tally)
{
    struct json_object *gaps = json_add_object(document, "gaps");
    for (enum gap_reason reason = GAP_NONE; reason < GAP_REASON_COUNT; reason++) {
        if (tally->by_reason[reason].gaps)
            json_add_count(gaps, gap_reason_name(reason), tally->by_reason[reason].gaps);
    }
    uint64_t count = tally_all_false_instructions(tally);
    if (count)
        json_add_count(document, "false_instructions", count);
}

static void add_losses(struct json_object *document, const struct tally *tally)
{
    struct json_object *losses = json_add_object(document, "losses");
    for (enum gap_reason reason = GAP_NONE; reason < GAP_REASON_COUNT; reason++) {
        const struct loss_count *count = &tally->by_reason[reason];
        if (loss_count_is_empty(count))
            continue;
        struct json_object *object = json_add_object(losses, gap_reason_name(reason));
        json_add_count(object, "gaps", count->gaps);
        json_add_count(object, "merged", count->merged);
        json_add_count(object, "bytes", count->bytes);
        json_add_count(object, "branches", count->branches);
    }
}

static void add_recording(struct json_object *document, const struct capture *capture)
{
    json_add_text(document, "capture", capture->name);
    json_add_text(document, "command", capture->facts.command_line);
    json_add_text(document, "host", capture->facts.hostname);
    json_add_text(document, "architecture", capture->facts.arch);
    json_add_text(document, "kernel", capture->facts.os_release);
    struct json_object *events = json_add_array(document, "events");
    VEC_FOR (attr, &capture->attrs)
        json_add_text(events, NULL, (*attr)->name);
    struct json_object *records = json_add_object(document, "records");
    for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++) {
        if (capture->records_by_type[type])
            json_add_count(records, record_type_name(type), capture->records_by_type[type]);
    }
    json_add_count(document, "unknown_records", capture->unknown_records);
    json_add_count(document, "unknown_features", capture->unknown_features);
    json_add_count(document, "lost_records", capture->lost_records);
    json_add_bool(document, "cut_off", capture->file && capture->file->is_cut_off);
}

static void add_unit(struct json_object *object, const struct unit_checkup *entry)
{
    const struct trace_unit *unit = entry->unit;
    char model[16];
    json_add_id(object, "cpu", unit->cpu);
    json_add_text(object, "unit", trace_unit_model(&unit->settings, model));
    json_add_id(object, "trace_id", unit->has_trace_id ? unit->trace_id : -1);
    const char *names[MAX_TRACE_OPTIONS];
    size_t count = trace_option_names(&unit->settings, names);
    struct json_object *options = json_add_array(object, "options");
    for (size_t i = 0; i < count; i++)
        json_add_text(options, NULL, names[i]);
    json_add_text(object, "engine", engine_name(entry->engine));
    json_add_count(object, "bytes", entry->bytes);
    json_add_count(object, "instructions", entry->instructions);
    json_add_count(object, "gaps", entry->gaps);
}

static void add_code_loss(struct json_object *object, const struct tally *tally,
                          const struct code_loss *loss, bool knows_details)
{
    const struct image_identity *identity = loss->image ? &loss->image->identity : NULL;
    char id[BUILD_ID_TEXT_SIZE];
    json_add_text(object, "dso", identity ? identity->name : NULL);
    json_add_text(object, "build_id",
                  identity && identity->build_id.size ? build_id_format(&identity->build_id, id)
                                                      : NULL);
    json_add_text(object, "reason", gap_reason_name(loss->reason));
    json_add_count(object, "gaps", loss->count.gaps);
    json_add_count(object, "branches", loss->count.branches);
    if (!knows_details)
        return;
    json_add_count(object, "false_instructions", tally_false_instructions(tally, loss));
    json_add_address(object, "first_address", loss->first_address);
    json_add_id(object, "first_tid", loss->first_task.tid);
}

void info_add_missing_and_advice(struct json_object *document, const struct capture *capture,
                                 const struct tally *tally, const note_list *advice)
{
    struct json_object *missing = json_add_array(document, "missing");
    VEC_FOR (loss, &tally->code_losses)
        add_code_loss(json_add_object(missing, NULL), tally, loss, capture->summed.count == 0);
    struct json_object *notes = json_add_array(document, "advice");
    VEC_FOR (note, advice)
        json_add_text(notes, NULL, *note);
}

void info_write_json(const struct checkup *checkup, struct output *output)
{
    const struct tally *tally = checkup->tally;
    struct json_object *document = json_document_new();
    add_recording(document, checkup->capture);
    json_add_count(document, "trace_bytes", checkup->capture->trace_bytes);
    json_add_text(document, "time", time_kind_name(checkup->clock->kind));
    json_add_count(document, "instructions", tally->instructions);
    json_add_count(document, "branches", tally->branches);
    json_add_count(document, "exceptions", tally->exceptions);
    json_add_count(document, "cycles", tally->cycles);
    info_add_gaps(document, tally);
    add_losses(document, tally);

    struct json_object *cpus = json_add_array(document, "cpus");
    VEC_FOR (entry, &checkup->units)
        add_unit(json_add_object(cpus, NULL), entry);
    info_add_missing_and_advice(document, checkup->capture, tally, &checkup->advice);
    json_document_write(document, output);
}
