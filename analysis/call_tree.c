#include "analysis/call_tree.h"

// Each unbroken stretch of a thread grows a tree of its own, because a return can still put a
// caller under all of it. When the stretch ends, its tree is added to the thread's.
struct grower {
    struct call_node *thread_root;
    struct call_node *stretch_root;
    struct call_node *top; // the node of the stack as it is
    uint64_t counted;      // instructions of the thread that have been given to nodes
};

struct call_tree_builder {
    struct call_trees *trees;
    const struct filter *filter;
    bool is_filtered;
    struct table children; // by parent and function
    struct call_node *spares;
};

static struct call_node *node_new(struct call_tree_builder *builder)
{
    struct call_node *node = builder->spares;
    if (!node)
        return arena_alloc(&builder->trees->storage, sizeof(*node));
    builder->spares = node->next_sibling;
    *node = (struct call_node){0};
    return node;
}

static bool attach(struct call_tree_builder *builder, struct call_node *parent,
                   struct call_node *child, const struct function *function)
{
    child->function = function;
    child->parent = parent;
    child->next_sibling = parent->first_child;
    parent->first_child = child;
    return table_put(&builder->children, (uintptr_t)parent, (uintptr_t)function, child);
}

/** NULL if there is no memory. */
static struct call_node *child_of(struct call_tree_builder *builder, struct call_node *parent,
                                  const struct function *function)
{
    struct call_node *child = table_get(&builder->children, (uintptr_t)parent, (uintptr_t)function);
    if (likely(child))
        return child;
    child = node_new(builder);
    return child && attach(builder, parent, child, function) ? child : NULL;
}

/** Adds the stretch's tree to the thread's, and takes it apart for its nodes. */
static struct error *end_stretch(struct call_tree_builder *builder, struct grower *grower)
{
    struct call_node *twin = grower->thread_root;
    for (struct call_node *node = grower->stretch_root; node;) {
        struct call_node *child = node->first_child;
        if (child) {
            node->first_child = child->next_sibling;
            TRY_ALLOC(twin = child_of(builder, twin, child->function));
            twin->self += child->self;
            twin->calls += child->calls;
            node = child;
            continue;
        }
        struct call_node *parent = node->parent;
        table_remove(&builder->children, (uintptr_t)parent, (uintptr_t)node->function);
        node->next_sibling = builder->spares;
        builder->spares = node;
        node = parent;
        twin = twin->parent;
    }
    grower->stretch_root = grower->top = NULL;
    return NULL;
}

/** How many of the thread's uncounted instructions, which are all of one event, pass the filter. */
static uint64_t count_passing(const struct filter *filter, const struct thread_stack *stack)
{
    const struct grower *grower = stack->mark;
    const struct event *event = stack->event;
    if (!filter_passes_task(filter, event) || !filter_passes_map(filter, event->map) ||
        !filter_passes_symbol(filter, grower->top->function->symbol))
        return 0;
    uint64_t from = grower->counted - stack->instructions_before_event;
    uint64_t to = stack->instructions - stack->instructions_before_event;
    uint64_t count = filter->times.count ? 0 : to - from;
    VEC_FOR (times, &filter->times)
        count += clamp_u64(event_count_before(event, add_saturating(times->last, 1)), from, to) -
                 clamp_u64(event_count_before(event, times->first), from, to);
    return count;
}

static void count_instructions(const struct call_tree_builder *builder,
                               const struct thread_stack *stack)
{
    struct grower *grower = stack->mark;
    if (stack->instructions == grower->counted)
        return;
    grower->top->self += builder->is_filtered ? count_passing(builder->filter, stack)
                                              : stack->instructions - grower->counted;
    grower->counted = stack->instructions;
}

static struct error *begin_stretch(struct call_tree_builder *builder, struct thread_stack *stack)
{
    struct grower *grower = stack->mark;
    if (!grower) {
        TRY_ALLOC(stack->mark = grower = arena_alloc(&builder->trees->storage, sizeof(*grower)));
        TRY_ALLOC(grower->thread_root = node_new(builder));
    }
    TRY(end_stretch(builder, grower));
    TRY_ALLOC(grower->top = grower->stretch_root = node_new(builder));
    return NULL;
}

static struct error *on_enter(void *context, struct thread_stack *stack, enum frame_cause cause)
{
    struct call_tree_builder *builder = context;
    const struct function *function = stack_top(stack)->function;
    if (cause == CAUSE_TRACE)
        TRY(begin_stretch(builder, stack));
    struct grower *grower = stack->mark;
    count_instructions(builder, stack);

    if (cause == CAUSE_RETURN) {
        // The root was a caller whose name was not known. It gets that name, and a new root.
        struct call_node *root = node_new(builder);
        TRY_ALLOC(root && attach(builder, root, grower->stretch_root, function));
        grower->top = grower->stretch_root;
        grower->stretch_root = root;
        return NULL;
    }
    TRY_ALLOC(grower->top = child_of(builder, grower->top, function));
    grower->top->calls += cause != CAUSE_TRACE;
    return NULL;
}

static struct error *on_leave(void *context, struct thread_stack *stack, enum frame_cause cause)
{
    (void)cause;
    struct grower *grower = stack->mark;
    count_instructions(context, stack);
    grower->top = grower->top->parent;
    return NULL;
}

struct error *call_tree_builder_new(struct call_trees *trees, const struct filter *filter,
                                    struct call_tree_builder **out)
{
    TRY_ALLOC(*out = calloc(1, sizeof(**out)));
    **out = (struct call_tree_builder){
        .trees = trees, .filter = filter, .is_filtered = !filter_is_empty(filter)};
    trees->stacks.listener = (struct stack_listener){*out, on_enter, on_leave};
    return NULL;
}

struct error *call_tree_builder_take(struct call_tree_builder *builder, const struct event *event)
{
    struct stacks *stacks = &builder->trees->stacks;
    if (builder->is_filtered && event->kind == EVENT_RANGES) {
        // The filter needs the event, so nothing of it may be left to count later.
        struct thread_stack *stack = NULL;
        TRY(stacks_take_part(stacks, event, event->range_count, &stack));
        count_instructions(builder, stack);
    }
    return stacks_take(stacks, event);
}

/** The largest first; and in any run the same order. */
static int compare_nodes(const void *a, const void *b)
{
    const struct call_node *first = *(const struct call_node *const *)a;
    const struct call_node *second = *(const struct call_node *const *)b;
    int order = compare_u64(second->total, first->total);
    return order ? order : compare_u64(first->function->index, second->function->index);
}

typedef VEC(struct call_node *) node_list;

/** Sums and sorts the children of @node, whose own are done, and drops the empty ones. */
static struct error *finish_node(struct call_node *node, node_list *children)
{
    children->count = 0;
    node->total = node->self;
    for (struct call_node *child = node->first_child; child; child = child->next_sibling) {
        node->total += child->total;
        if (child->total)
            TRY_ALLOC(VEC_PUSH(children, child));
    }
    VEC_SORT(children, compare_nodes);
    struct call_node **link = &node->first_child;
    VEC_FOR (child, children) {
        *link = *child;
        link = &(*child)->next_sibling;
    }
    *link = NULL;
    return NULL;
}

static struct error *finish_tree(struct call_node *root)
{
    node_list nodes = {0};
    node_list children = {0};
    struct error *error = NULL;
    size_t depth = 0;
    for (struct call_node *node = root; node && !error; node = call_node_next(node, false, &depth))
        error = VEC_PUSH(&nodes, node) ? NULL : error_no_memory();
    while (nodes.count && !error)
        error = finish_node(nodes.items[--nodes.count], &children);
    VEC_FREE(&nodes);
    VEC_FREE(&children);
    return error;
}

static int compare_threads(const void *a, const void *b)
{
    const struct thread_tree *first = a;
    const struct thread_tree *second = b;
    int order = compare_u64(second->root->total, first->root->total);
    return order ? order
                 : compare_u64(table_key_pair(first->task.pid, first->task.tid),
                               table_key_pair(second->task.pid, second->task.tid));
}

struct error *call_tree_builder_finish(struct call_tree_builder *builder)
{
    struct call_trees *trees = builder->trees;
    TRY(stacks_finish(&trees->stacks));
    VEC_FOR (stack, &trees->stacks.threads) {
        struct grower *grower = (*stack)->mark;
        if (!grower)
            continue;
        TRY(end_stretch(builder, grower));
        TRY(finish_tree(grower->thread_root));
        trees->instructions += grower->thread_root->total;
        if (grower->thread_root->total)
            TRY_ALLOC(VEC_PUSH(&trees->threads,
                               (struct thread_tree){(*stack)->task, grower->thread_root}));
    }
    VEC_SORT(&trees->threads, compare_threads);
    return NULL;
}

void call_tree_builder_free(struct call_tree_builder *builder)
{
    if (!builder)
        return;
    builder->trees->stacks.listener = (struct stack_listener){0};
    table_free(&builder->children);
    free(builder);
}

static struct error *visit_event(void *builder, const struct event *event)
{
    return call_tree_builder_take(builder, event);
}

struct error *call_trees_gather(struct call_trees *trees, struct timeline *timeline,
                                const struct filter *filter)
{
    struct call_tree_builder *builder = NULL;
    struct error *error = call_tree_builder_new(trees, filter, &builder);
    if (!error)
        error = timeline_visit(timeline, visit_event, builder);
    if (!error)
        error = call_tree_builder_finish(builder);
    call_tree_builder_free(builder);
    return error;
}

void call_trees_free(struct call_trees *trees)
{
    VEC_FREE(&trees->threads);
    stacks_free(&trees->stacks);
    arena_free(&trees->storage);
}
