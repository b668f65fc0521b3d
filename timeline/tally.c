#include "timeline/tally.h"

enum {
    UNVERIFIED_KEY = GAP_REASON_COUNT, // keeps an image's count apart from its losses
    // Other code is contradicted within a few branches; a patch or a damaged byte far more seldom.
    INSTRUCTIONS_PER_CONTRADICTION = 1000,
};

static struct cpu_tally *cpu_tally_of(struct tally *tally, int32_t cpu)
{
    if (tally->cpus.count && tally->cpus.items[tally->recent_cpu].cpu == cpu)
        return &tally->cpus.items[tally->recent_cpu];
    size_t number = table_get_number(&tally->indexes, (uint32_t)cpu, GAP_NONE);
    if (!number) {
        number = tally->cpus.count + 1;
        if (!VEC_PUSH(&tally->cpus, (struct cpu_tally){.cpu = cpu}) ||
            !table_put_number(&tally->indexes, (uint32_t)cpu, GAP_NONE, number))
            return NULL;
    }
    tally->recent_cpu = number - 1;
    return &tally->cpus.items[tally->recent_cpu];
}

static struct error *add_unverified(struct tally *tally, const struct event *event)
{
    const struct image *image = event->map->image;
    if (!tally->unverified.count ||
        tally->unverified.items[tally->recent_unverified].image != image) {
        size_t number = table_get_number(&tally->indexes, (uintptr_t)image, UNVERIFIED_KEY);
        if (!number) {
            number = tally->unverified.count + 1;
            TRY_ALLOC(VEC_PUSH(&tally->unverified, (struct unverified_count){.image = image}) &&
                      table_put_number(&tally->indexes, (uintptr_t)image, UNVERIFIED_KEY, number));
        }
        tally->recent_unverified = number - 1;
    }
    tally->unverified.items[tally->recent_unverified].instructions += event->instructions;
    return NULL;
}

static void loss_count_add(struct loss_count *count, const struct event *gap)
{
    count->gaps += gap->is_start;
    count->merged += gap->is_merged;
    count->bytes = add_saturating(count->bytes, gap->lost_bytes);
    count->branches += gap->branches;
}

static struct error *add_code_loss(struct tally *tally, const struct event *gap)
{
    struct image *image = gap->map ? gap->map->image : NULL;
    uint64_t key = table_key_pair(image ? 0 : gap->privilege, gap->detail);
    size_t number = table_get_number(&tally->indexes, (uintptr_t)image, key);
    if (!number) {
        struct code_loss loss = {
            .image = image,
            .reason = gap->detail,
            .privilege = gap->privilege,
            .count.gaps = !gap->is_start, // it began as another loss
            .first_address = gap->address,
            .first_map = gap->map,
            .first_task = gap->task,
        };
        number = tally->code_losses.count + 1;
        TRY_ALLOC(VEC_PUSH(&tally->code_losses, loss) &&
                  table_put_number(&tally->indexes, (uintptr_t)image, key, number));
    }
    loss_count_add(&tally->code_losses.items[number - 1].count, gap);
    return NULL;
}

struct error *tally_add(struct tally *tally, const struct event *event)
{
    if (event_is_from_record(event)) {
        tally->recorded_samples += event->kind == EVENT_RECORDED;
        return NULL;
    }
    struct cpu_tally *cpu = cpu_tally_of(tally, event->cpu);
    TRY_ALLOC(cpu);
    tally->cycles += event->cycles;
    tally->exceptions += event->kind == EVENT_EXCEPTION;
    if (event->kind == EVENT_RANGES) {
        cpu->instructions += event->instructions;
        tally->instructions += event->instructions;
        tally->branches += event->branches;
        if (event->task.tid == NO_THREAD)
            tally->unknown_thread_instructions += event->instructions;
        if (!image_is_verified(event->map->image))
            return add_unverified(tally, event);
    }
    if (event->kind != EVENT_GAP)
        return NULL;

    cpu->gaps += event->is_start;
    tally->gaps += event->is_start;
    loss_count_add(&tally->by_reason[event->detail], event);
    return gap_is_about_code(event->detail) ? add_code_loss(tally, event) : NULL;
}

void tally_free(struct tally *tally)
{
    VEC_FREE(&tally->code_losses);
    VEC_FREE(&tally->cpus);
    VEC_FREE(&tally->unverified);
    table_free(&tally->indexes);
}

uint64_t tally_doubtful_instructions(const struct tally *tally, const struct code_loss *loss)
{
    size_t number = table_get_number(&tally->indexes, (uintptr_t)loss->image, UNVERIFIED_KEY);
    bool is_contradicted = loss->image && loss->reason == GAP_WRONG_CODE && number;
    return is_contradicted ? tally->unverified.items[number - 1].instructions : 0;
}

uint64_t tally_false_instructions(const struct tally *tally, const struct code_loss *loss)
{
    uint64_t instructions = tally_doubtful_instructions(tally, loss);
    // A kernel's own file is contradicted wherever it was patched, and is right elsewhere.
    if (!instructions || (image_is_in_kernel(loss->image) && loss->image->identity.build_id.size))
        return 0;
    uint64_t contradictions = loss->count.gaps + loss->count.merged;
    return instructions / INSTRUCTIONS_PER_CONTRADICTION < contradictions ? instructions : 0;
}

uint64_t tally_all_false_instructions(const struct tally *tally)
{
    uint64_t instructions = 0;
    VEC_FOR (loss, &tally->code_losses)
        instructions += tally_false_instructions(tally, loss);
    return instructions;
}
