#include "export/script/sample_queue.h"

#include "export/script/body_cache.h"

#include <errno.h>

enum {
    LINES_IN_PAGE = 768, // mostly they fit in one output buffer
    LINES_AHEAD = 8,
    PAGES_FOR_EACH_THREAD = 4,
    MOST_PAGES = 64,
    RECENT_ORIGINS = 256,
    SHORT_HEAD_BYTES = 32,
};

/** The start of a line, which the merging thread has put in its page's `heads`. */
struct head {
    uint32_t start;
    uint32_t size;
};

struct line {
    struct head head; // the thread and CPU; or, with no body, the whole line
    uint64_t time;
    struct body_key body;
};

struct page {
    struct errand errand;
    struct sample_queue *queue;
    bool is_sent;
    size_t line_count;
    struct line lines[LINES_IN_PAGE];
    byte_vec heads;
    byte_vec overflow;
    struct output text;
};

/** The head of a lane's last line, which the next can share if it is on the same page. */
struct origin {
    uint64_t page_number;
    uint64_t event_number;
    struct task task;
    int32_t cpu;
    uint8_t privilege;
    struct head head;
};

struct sample_queue {
    struct sample_printer printer; // prints into the current page's heads
    struct output head_output;
    struct output *output;
    struct workers *workers;
    struct body_cache *caches; // by worker
    const struct sample_printer *model;
    bool shows_time;

    struct page *pages;
    size_t page_count;
    struct page *page;
    uint64_t page_number;
    struct origin origins[RECENT_ORIGINS];
};

bool sample_queue_can_serve(const struct sample_printer *printer)
{
    static const enum field needing_more[] = {FIELD_SRCLINE, FIELD_DISASM, FIELD_IPC, FIELD_BRSTACK,
                                              FIELD_BRSTACKSYM};
    struct field_set fields = printer->fields.by_type[EVENT_TYPE_HARDWARE];
    for (size_t i = 0; i < ARRAY_SIZE(needing_more); i++) {
        if (field_set_has(fields, needing_more[i]))
            return false;
    }
    return fields.bits && !sample_code_needs_samples(&printer->code);
}

static void write_head(struct output *text, const uint8_t *heads, struct head head)
{
    if (unlikely(head.size > SHORT_HEAD_BYTES)) {
        output_bytes(text, heads + head.start, head.size);
        return;
    }
    // A copy of a fixed size is two moves, and both sides have the room.
    memcpy(output_room(text), heads + head.start, SHORT_HEAD_BYTES);
    text->used += head.size;
}

static void write_line(struct page *page, struct sample_printer *printer, const struct line *line,
                       struct body_cache *cache, struct cached_body *slot)
{
    write_head(&page->text, page->heads.items, line->head);
    if (unlikely(!body_key_is_set(&line->body)))
        return;
    if (page->queue->shows_time)
        sample_printer_write_time(printer, line->time);
    body_cache_write(cache, slot, printer, &line->body);
}

static void format_page(struct errand *errand, unsigned worker)
{
    struct page *page = (struct page *)errand;
    const struct sample_queue *queue = page->queue;
    struct sample_printer printer = *queue->model;
    printer.output = &page->text;
    struct body_cache *cache = &queue->caches[worker];
    struct cached_body *slots[LINES_AHEAD];
    for (size_t i = 0; i < page->line_count + LINES_AHEAD; i++) {
        struct cached_body **slot = &slots[i % LINES_AHEAD];
        if (i >= LINES_AHEAD)
            write_line(page, &printer, &page->lines[i - LINES_AHEAD], cache, *slot);
        if (i < page->line_count)
            *slot = body_cache_find(cache, &page->lines[i].body);
    }
}

static void finish_page(struct sample_queue *queue, struct page *page)
{
    if (page->is_sent) {
        workers_finish(queue->workers, &page->errand);
        output_move(queue->output, &page->text);
    }
    page->is_sent = false;
    page->line_count = page->heads.count = 0;
}

/** Sends the current page, and makes the oldest the current one. */
NOT_INLINED static void turn_page(struct sample_queue *queue)
{
    struct page *page = queue->page;
    if (!queue->head_output.failure && VEC_RESERVE(&page->heads, SHORT_HEAD_BYTES)) {
        page->is_sent = true;
        workers_send(queue->workers, &page->errand);
    } else {
        queue->output->failure = ENOMEM;
    }
    queue->page = &queue->pages[++queue->page_number % queue->page_count];
    finish_page(queue, queue->page);
    queue->head_output.memory = &queue->page->heads;
}

struct error *sample_queue_new(const struct sample_printer *printer, struct workers *workers,
                               struct sample_queue **out)
{
    unsigned threads = workers_count(workers);
    size_t page_count =
        threads == 1 ? 1 : (size_t)min_u64((uint64_t)threads * PAGES_FOR_EACH_THREAD, MOST_PAGES);
    struct sample_queue *queue = calloc(1, sizeof(*queue));
    struct page *pages = calloc(page_count, sizeof(*pages));
    struct body_cache *caches = body_caches_new(threads);
    if (!queue || !pages || !caches) {
        free(queue);
        free(pages);
        body_caches_free(caches, threads);
        return error_no_memory();
    }
    for (struct page *page = pages; page < pages + page_count; page++) {
        page->errand.run = format_page;
        page->queue = queue;
        page->text.memory = &page->overflow;
    }
    queue->model = printer;
    queue->printer = *printer;
    queue->printer.output = &queue->head_output;
    queue->output = printer->output;
    queue->workers = workers;
    queue->caches = caches;
    queue->shows_time = printer->trace_has_time &&
                        field_set_has(printer->fields.by_type[EVENT_TYPE_HARDWARE], FIELD_TIME);
    queue->pages = pages;
    queue->page_count = page_count;
    queue->page_number = page_count; // so that no zeroed origin is on it
    queue->page = pages;
    queue->head_output.memory = &pages->heads;
    *out = queue;
    return NULL;
}

NOT_INLINED static struct head make_head(struct sample_queue *queue, const struct sample *sample,
                                         bool is_whole_line)
{
    size_t start = queue->page->heads.count;
    if (is_whole_line)
        sample_printer_write(&queue->printer, sample, NULL);
    else
        sample_printer_write_task(&queue->printer, sample);
    output_make_room(&queue->head_output);
    return (struct head){(uint32_t)start, (uint32_t)(queue->page->heads.count - start)};
}

NOT_INLINED static void update_origin(struct sample_queue *queue, struct origin *origin,
                                      const struct event *event)
{
    if (origin->page_number != queue->page_number || origin->cpu != event->cpu ||
        origin->privilege != event->privilege ||
        memcmp(&origin->task, &event->task, sizeof(event->task)) != 0) {
        const struct sample sample = {.kind = SAMPLE_OF_BRANCH, .event = event};
        *origin = (struct origin){queue->page_number, 0,
                                  event->task,        event->cpu,
                                  event->privilege,   make_head(queue, &sample, false)};
    }
    origin->event_number = event->number;
}

static inline struct head find_head(struct sample_queue *queue, const struct event *event)
{
    struct origin *origin = &queue->origins[event->lane % RECENT_ORIGINS];
    if (unlikely(origin->event_number != event->number ||
                 origin->page_number != queue->page_number))
        update_origin(queue, origin, event);
    return origin->head;
}

static void turn_page_if_full(struct sample_queue *queue)
{
    const struct page *page = queue->page;
    if (unlikely(page->line_count == LINES_IN_PAGE || page->heads.count > OUTPUT_BUFFER_BYTES))
        turn_page(queue);
}

void sample_queue_add(struct sample_queue *queue, const struct sample *sample)
{
    struct page *page = queue->page;
    struct line *line = &page->lines[page->line_count++];
    if (likely(sample->kind == SAMPLE_OF_BRANCH || sample->kind == SAMPLE_OF_INSTRUCTION)) {
        line->head = find_head(queue, sample->event);
        line->body = body_key_of(sample);
        if (queue->shows_time)
            line->time = sample_printer_take_time(&queue->printer, sample->time);
    } else {
        *line = (struct line){.head = make_head(queue, sample, true)};
    }
    turn_page_if_full(queue);
}

void sample_queue_add_branches(struct sample_queue *queue, struct sampler *sampler)
{
    struct inner_branch branches[LINES_IN_PAGE];
    struct page *page = queue->page;
    size_t count = sampler_next_branches(sampler, branches, LINES_IN_PAGE - page->line_count);
    struct line *line = &page->lines[page->line_count];
    for (const struct inner_branch *branch = branches; branch < branches + count;
         branch++, line++) {
        line->head = find_head(queue, branch->event);
        line->body = body_key_of_branch(branch);
        if (queue->shows_time)
            line->time = sample_printer_take_time(&queue->printer, branch->time);
    }
    page->line_count += count;
    turn_page_if_full(queue);
}

void sample_queue_free(struct sample_queue *queue)
{
    if (!queue)
        return;
    turn_page(queue);
    for (size_t i = 0; i < queue->page_count; i++) {
        struct page *page = &queue->pages[(queue->page_number + i) % queue->page_count];
        finish_page(queue, page);
        VEC_FREE(&page->heads);
        VEC_FREE(&page->overflow);
    }
    free(queue->pages);
    body_caches_free(queue->caches, workers_count(queue->workers));
    free(queue);
}
