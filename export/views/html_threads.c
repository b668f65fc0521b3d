// The page's threads, and the largest frames of their call trees.
#include "export/views/html_page.h"

/**
 * A thread has a tree for each of its names, and the idle thread and those that are not known for
 * each CPU. Here they are one, named after the largest.
 */
struct page_thread {
    struct task task;
    uint64_t instructions;
};

typedef VEC(struct page_thread) page_thread_list;

/** Frames are numbered from 1, callers first, and 0 is the root. */
struct flame_frame {
    const struct function *function;
    size_t number;
    size_t caller;
    uint64_t total;
    uint64_t self;
    uint64_t calls;
};

/** The sum of some call trees. A zeroed one is empty. */
struct flame {
    uint64_t instructions;
    VEC(struct flame_frame) frames;
    struct table numbers; // by caller and function
    VEC(size_t) path;     // the numbers of the stack in hand, from the root
    struct table numbers_in_page;
};

static uint64_t key_of(const struct task *task)
{
    return table_key_pair(task->pid, task->tid);
}

static struct error *add_node(struct flame *flame, const struct call_node *node, size_t depth)
{
    flame->path.count = depth;
    size_t caller = *VEC_LAST(&flame->path);
    size_t number = table_get_number(&flame->numbers, caller, (uintptr_t)node->function);
    TRY_ALLOC(VEC_RESERVE(&flame->frames, 1));
    if (!number) {
        number = ++flame->frames.count;
        *VEC_LAST(&flame->frames) =
            (struct flame_frame){.function = node->function, .number = number, .caller = caller};
        TRY_ALLOC(table_put_number(&flame->numbers, caller, (uintptr_t)node->function, number));
    }
    struct flame_frame *frame = &flame->frames.items[number - 1];
    frame->total += node->total;
    frame->self += node->self;
    frame->calls += node->calls;
    TRY_ALLOC(VEC_PUSH(&flame->path, number));
    return NULL;
}

/** With a NULL @task, those of all threads. */
static struct error *add_trees(struct flame *flame, const struct html_report *report,
                               const struct task *task)
{
    TRY_ALLOC(VEC_PUSH(&flame->path, 0));
    VEC_FOR (tree, &report->trees.threads) {
        if (task && key_of(task) != key_of(&tree->task))
            continue;
        flame->instructions += tree->root->total;
        size_t depth = 0;
        for (const struct call_node *node = tree->root;
             (node = call_node_next(node, depth == report->max_frames, &depth));)
            TRY(add_node(flame, node, depth));
    }
    return NULL;
}

/** The largest first, which keeps each caller before its callees. */
static int compare_frames(const void *a, const void *b)
{
    const struct flame_frame *first = a;
    const struct flame_frame *second = b;
    int order = compare_u64(second->total, first->total);
    return order ? order : compare_u64(first->number, second->number);
}

static struct error *add_largest_frames(struct html_page *page, struct flame *flame, size_t limit,
                                        struct json_object *array)
{
    struct table *kept = &flame->numbers_in_page;
    VEC_SORT(&flame->frames, compare_frames);
    for (size_t i = 0; i < flame->frames.count && kept->count < limit; i++) {
        const struct flame_frame *frame = &flame->frames.items[i];
        size_t caller = table_get_number(kept, frame->caller, 0);
        size_t name = 0;
        if (caller || frame->caller == 0)
            TRY(page_number_name(page, frame->function->name, frame->function->image, &name));
        if (!name)
            continue;
        TRY_ALLOC(table_put_number(kept, frame->number, 0, kept->count + 1));
        const uint64_t cells[] = {caller, name - 1, frame->total, frame->self, frame->calls};
        struct json_object *entry = json_add_array(array, NULL);
        for (size_t cell = 0; cell < ARRAY_SIZE(cells); cell++)
            json_add_count(entry, NULL, cells[cell]);
    }
    return NULL;
}

static struct error *add_stacks(struct html_page *page, const struct task *task, size_t limit,
                                struct json_object *object)
{
    struct flame flame = {0};
    struct error *error = add_trees(&flame, page->report, task);
    json_add_count(object, "instructions", flame.instructions);
    if (!error)
        error = add_largest_frames(page, &flame, limit, json_add_array(object, "frames"));
    VEC_FREE(&flame.frames);
    VEC_FREE(&flame.path);
    table_free(&flame.numbers);
    table_free(&flame.numbers_in_page);
    return error;
}

static int compare_ids(const void *a, const void *b)
{
    return compare_u64(key_of(&((const struct page_thread *)a)->task),
                       key_of(&((const struct page_thread *)b)->task));
}

static int compare_sizes(const void *a, const void *b)
{
    int order = compare_u64(((const struct page_thread *)b)->instructions,
                            ((const struct page_thread *)a)->instructions);
    return order ? order : compare_ids(a, b);
}

static int compare_ids_then_sizes(const void *a, const void *b)
{
    int order = compare_ids(a, b);
    return order ? order : compare_sizes(a, b);
}

static struct error *list_threads(const struct call_trees *trees, page_thread_list *threads)
{
    VEC_FOR (tree, &trees->threads)
        TRY_ALLOC(VEC_PUSH(threads, (struct page_thread){tree->task, tree->root->total}));
    VEC_SORT(threads, compare_ids_then_sizes);
    size_t kept = 0;
    VEC_FOR (thread, threads) {
        if (kept && compare_ids(&threads->items[kept - 1], thread) == 0)
            threads->items[kept - 1].instructions += thread->instructions;
        else
            threads->items[kept++] = *thread;
    }
    threads->count = kept;
    VEC_SORT(threads, compare_sizes);
    return NULL;
}

static struct error *add_thread(struct html_page *page, const struct page_thread *thread,
                                struct json_object *object)
{
    const struct task *task = &thread->task;
    TRY_ALLOC(
        table_put_number(&page->thread_numbers, key_of(task), 0, page->thread_numbers.count + 1));
    page_add_text(object, "comm", task->comm ? task->comm : UNKNOWN_NAME, PAGE_SHORT_TEXT);
    json_add_id(object, "tid", task->tid);
    double share = (double)thread->instructions / (double)page->report->trees.instructions;
    return add_stacks(page, task, PAGE_FRAMES_OF_EACH + (size_t)(share * PAGE_FRAMES_TO_SHARE),
                      object);
}

struct error *page_add_threads(struct html_page *page)
{
    TRY(add_stacks(page, NULL, PAGE_FRAMES_OF_ALL, json_add_object(page->data, "all")));
    page_thread_list threads = {0};
    struct error *error = list_threads(&page->report->trees, &threads);
    json_add_count(page->data, "threadCount", threads.count);
    struct json_object *array = json_add_array(page->data, "threads");
    for (size_t i = 0; i < threads.count && i < PAGE_THREADS && !error; i++)
        error = add_thread(page, &threads.items[i], json_add_object(array, NULL));
    VEC_FREE(&threads);
    return error;
}
