#include "analysis/stacks/call_tree.h"

enum {
    // The first children of a node are sought in its list. Most nodes have no more, and a table
    // slot for each would take more memory than the nodes do.
    LISTED_CHILDREN = 4
};

// What one thread ran under one name. Each unbroken stretch of trace grows a tree of its own,
// because a return can still put a caller under all of it. When the stretch ends, that tree is
// added to the whole.
struct growing_tree {
    struct thread_tree whole;
    struct call_node *stretch_root;       // NULL if the name has no part in this stretch
    struct growing_tree *next_in_stretch; // of the same thread
};

/** The mark of a thread's stack. */
struct grower {
    struct growing_tree *tree;       // of the name that it has now
    struct growing_tree *in_stretch; // the first of those with a stretch_root
    struct call_node *top;           // the node of the stack as it is
    uint64_t counted;                // instructions of the thread that have been given to nodes
};

struct call_tree_builder {
    struct call_trees *trees;
    const struct filter *filter;
    bool is_filtered;
    VEC(struct growing_tree *) growing;
    struct table growing_by_name; // and by thread
    struct table later_children;  // by parent and function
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

/** @link is the place among the children of @parent where @child goes. */
static void attach(struct call_node *parent, struct call_node **link, struct call_node *child,
                   const struct function *function)
{
    child->function = function;
    child->parent = parent;
    child->next_sibling = *link;
    *link = child;
}

/** NULL if there is no memory. */
static struct call_node *child_of(struct call_tree_builder *builder, struct call_node *parent,
                                  const struct function *function)
{
    struct call_node **link = &parent->first_child;
    size_t passed = 0;
    for (; *link && passed < LISTED_CHILDREN; link = &(*link)->next_sibling, passed++) {
        if ((*link)->function == function)
            return *link;
    }
    struct table *later = passed == LISTED_CHILDREN ? &builder->later_children : NULL;
    struct call_node *child =
        later ? table_get(later, (uintptr_t)parent, (uintptr_t)function) : NULL;
    if (child)
        return child;
    child = node_new(builder);
    if (!child || (later && !table_put(later, (uintptr_t)parent, (uintptr_t)function, child)))
        return NULL;
    attach(parent, link, child, function);
    return child;
}

/** Adds the stretch's tree to the whole, and takes it apart for its nodes. */
static struct error *absorb_stretch(struct call_tree_builder *builder, struct growing_tree *tree)
{
    struct call_node *twin = tree->whole.root;
    for (struct call_node *node = TAKE(tree->stretch_root); node;) {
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
        table_remove(&builder->later_children, (uintptr_t)parent, (uintptr_t)node->function);
        node->next_sibling = builder->spares;
        builder->spares = node;
        node = parent;
        twin = twin->parent;
    }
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

static struct error *tree_for(struct call_tree_builder *builder, const struct thread_stack *stack,
                              struct task task, struct growing_tree **tree)
{
    *tree = table_get(&builder->growing_by_name, (uintptr_t)stack, (uintptr_t)task.comm);
    if (*tree)
        return NULL;
    TRY_ALLOC(*tree = arena_alloc(&builder->trees->storage, sizeof(**tree)));
    (*tree)->whole = (struct thread_tree){task, node_new(builder)};
    TRY_ALLOC((*tree)->whole.root && VEC_PUSH(&builder->growing, *tree) &&
              table_put(&builder->growing_by_name, (uintptr_t)stack, (uintptr_t)task.comm, *tree));
    return NULL;
}

/** The thread goes on in the tree of the name in @task, with its @depth outermost frames. */
static struct error *move_to_tree(struct call_tree_builder *builder,
                                  const struct thread_stack *stack, struct task task, size_t depth)
{
    struct grower *grower = stack->mark;
    TRY(tree_for(builder, stack, task, &grower->tree));
    struct growing_tree *tree = grower->tree;
    if (!tree->stretch_root) {
        TRY_ALLOC(tree->stretch_root = node_new(builder));
        tree->next_in_stretch = grower->in_stretch;
        grower->in_stretch = tree;
    }
    grower->top = tree->stretch_root;
    for (size_t i = 0; i < depth; i++)
        TRY_ALLOC(grower->top = child_of(builder, grower->top, stack->frames.items[i].function));
    return NULL;
}

static struct error *begin_stretch(struct call_tree_builder *builder, struct thread_stack *stack)
{
    if (!stack->mark)
        TRY_ALLOC(stack->mark = arena_alloc(&builder->trees->storage, sizeof(struct grower)));
    struct grower *grower = stack->mark;
    for (; grower->in_stretch; grower->in_stretch = grower->in_stretch->next_in_stretch)
        TRY(absorb_stretch(builder, grower->in_stretch));
    return move_to_tree(builder, stack, stack->task, 0);
}

/** The stretch's root was a caller whose name was not known. It gets that name, and a new root. */
static struct error *put_caller_under(struct call_tree_builder *builder, struct grower *grower,
                                      const struct function *caller)
{
    grower->top = grower->tree->stretch_root;
    for (struct growing_tree *tree = grower->in_stretch; tree; tree = tree->next_in_stretch) {
        struct call_node *root = node_new(builder);
        TRY_ALLOC(root);
        attach(root, &root->first_child, tree->stretch_root, caller);
        tree->stretch_root = root;
    }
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
    if (cause == CAUSE_RETURN)
        return put_caller_under(builder, grower, function);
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

/** What a thread ran before an exec or a new name stays under the old one, as in reports. */
static struct error *follow_name(struct call_tree_builder *builder, const struct event *event)
{
    if (event_is_from_record(event))
        return NULL;
    const struct thread_stack *stack = stacks_find(&builder->trees->stacks, event);
    if (!stack || !stack->mark || stack->task.comm == event->task.comm)
        return NULL;
    count_instructions(builder, stack);
    return move_to_tree(builder, stack, event->task, stack->frames.count);
}

struct error *call_tree_builder_take(struct call_tree_builder *builder, const struct event *event)
{
    struct stacks *stacks = &builder->trees->stacks;
    TRY(follow_name(builder, event));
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
    if (!order)
        order = compare_u64(table_key_pair(first->task.pid, first->task.tid),
                            table_key_pair(second->task.pid, second->task.tid));
    return order ? order
                 : strcmp(first->task.comm ? first->task.comm : "",
                          second->task.comm ? second->task.comm : "");
}

struct error *call_tree_builder_finish(struct call_tree_builder *builder)
{
    struct call_trees *trees = builder->trees;
    TRY(stacks_finish(&trees->stacks));
    VEC_FOR (tree, &builder->growing) {
        struct thread_tree whole = (*tree)->whole;
        TRY(absorb_stretch(builder, *tree));
        TRY(finish_tree(whole.root));
        trees->instructions += whole.root->total;
        if (whole.root->total)
            TRY_ALLOC(VEC_PUSH(&trees->threads, whole));
    }
    VEC_SORT(&trees->threads, compare_threads);
    return NULL;
}

void call_tree_builder_free(struct call_tree_builder *builder)
{
    if (!builder)
        return;
    builder->trees->stacks.listener = (struct stack_listener){0};
    VEC_FREE(&builder->growing);
    table_free(&builder->growing_by_name);
    table_free(&builder->later_children);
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
