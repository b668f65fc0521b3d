#include "analysis/stacks/children.h"

/** One frame of the stack that is being walked. */
struct step {
    struct function_cost *cost;
    struct call_link *link; // NULL for the outermost
};

struct walk {
    struct children_report *report;
    struct task task;
    size_t group; // of threads that share their rows
    struct table groups;
    struct table links;
    VEC(struct step) steps;
};

static struct error *choose_group(struct walk *walk, struct task task)
{
    const struct sort_order *order = &walk->report->order;
    walk->task = (struct task){
        .pid = sort_order_has(order, KEY_PID) ? task.pid : -1,
        .tid = sort_order_has(order, KEY_TID) ? task.tid : -1,
        .comm = sort_order_has(order, KEY_COMM) ? task.comm : NULL,
    };
    uint64_t ids = table_key_pair(walk->task.pid, walk->task.tid);
    walk->group = table_get_number(&walk->groups, ids, (uintptr_t)walk->task.comm);
    if (!walk->group) {
        walk->group = walk->groups.count + 1;
        TRY_ALLOC(table_put_number(&walk->groups, ids, (uintptr_t)walk->task.comm, walk->group));
    }
    return NULL;
}

static struct function_cost *cost_of(const struct walk *walk, const struct function *function)
{
    struct children_report *report = walk->report;
    struct function_cost *cost = table_get(&report->index, walk->group, (uintptr_t)function);
    if (cost)
        return cost;
    cost = arena_alloc(&report->storage, sizeof(*cost));
    if (!cost || !VEC_PUSH(&report->costs, cost) ||
        !table_put(&report->index, walk->group, (uintptr_t)function, cost))
        return NULL;
    *cost = (struct function_cost){.task = walk->task, .function = function};
    return cost;
}

static struct call_link *link_of(struct walk *walk, struct function_cost *caller,
                                 struct function_cost *callee)
{
    struct call_link *link = table_get(&walk->links, (uintptr_t)caller, (uintptr_t)callee);
    if (link)
        return link;
    link = arena_alloc(&walk->report->storage, sizeof(*link));
    if (!link || !VEC_PUSH(&caller->callees, link) || !VEC_PUSH(&callee->callers, link) ||
        !table_put(&walk->links, (uintptr_t)caller, (uintptr_t)callee, link))
        return NULL;
    *link = (struct call_link){.caller = caller, .callee = callee};
    return link;
}

static void leave_down_to(struct walk *walk, size_t depth)
{
    for (; walk->steps.count > depth; walk->steps.count--) {
        const struct step *step = VEC_LAST(&walk->steps);
        step->cost->open--;
        if (step->link)
            step->link->open--;
    }
}

static struct error *enter(struct walk *walk, const struct call_node *node)
{
    struct step step = {.cost = cost_of(walk, node->function)};
    TRY_ALLOC(step.cost);
    step.cost->self += node->self;
    step.cost->calls += node->calls;
    if (step.cost->open++ == 0)
        step.cost->inclusive += node->total;
    if (walk->steps.count) {
        TRY_ALLOC(step.link = link_of(walk, VEC_LAST(&walk->steps)->cost, step.cost));
        step.link->calls += node->calls;
        if (step.link->open++ == 0)
            step.link->inclusive += node->total;
    }
    TRY_ALLOC(VEC_PUSH(&walk->steps, step));
    return NULL;
}

static struct error *walk_trees(struct walk *walk, const struct call_trees *trees)
{
    VEC_FOR (thread, &trees->threads) {
        TRY(choose_group(walk, thread->task));
        size_t depth = 0;
        for (const struct call_node *node = thread->root;
             (node = call_node_next(node, false, &depth));) {
            leave_down_to(walk, depth - 1);
            TRY(enter(walk, node));
        }
        leave_down_to(walk, 0);
    }
    return NULL;
}

static int compare_costs(const void *a, const void *b)
{
    const struct function_cost *first = *(const struct function_cost *const *)a;
    const struct function_cost *second = *(const struct function_cost *const *)b;
    int order = compare_u64(second->inclusive, first->inclusive);
    if (!order)
        order = compare_u64(first->function->index, second->function->index);
    return order ? order
                 : compare_u64(table_key_pair(first->task.pid, first->task.tid),
                               table_key_pair(second->task.pid, second->task.tid));
}

static int compare_links(const void *a, const void *b)
{
    const struct call_link *first = *(const struct call_link *const *)a;
    const struct call_link *second = *(const struct call_link *const *)b;
    int order = compare_u64(second->inclusive, first->inclusive);
    if (!order)
        order = compare_costs(&first->caller, &second->caller);
    return order ? order : compare_costs(&first->callee, &second->callee);
}

struct error *children_report_build(struct children_report *report, const struct call_trees *trees,
                                    const struct sort_order *order, const struct filter *filter,
                                    double least_percent)
{
    report->order = *order;
    report->instructions = trees->instructions;
    struct walk walk = {.report = report};
    struct error *error = walk_trees(&walk, trees);
    table_free(&walk.groups);
    table_free(&walk.links);
    VEC_FREE(&walk.steps);
    TRY(error);

    VEC_FOR (entry, &report->costs) {
        struct function_cost *cost = *entry;
        VEC_SORT(&cost->callers, compare_links);
        VEC_SORT(&cost->callees, compare_links);
        if (percent_of(cost->inclusive, report->instructions) >= least_percent &&
            filter_passes_image(filter, cost->function->image) &&
            filter_passes_symbol(filter, cost->function->symbol))
            TRY_ALLOC(VEC_PUSH(&report->rows, cost));
    }
    VEC_SORT(&report->rows, compare_costs);
    return NULL;
}

void children_report_free(struct children_report *report)
{
    VEC_FOR (cost, &report->costs) {
        VEC_FREE(&(*cost)->callers);
        VEC_FREE(&(*cost)->callees);
    }
    VEC_FREE(&report->costs);
    VEC_FREE(&report->rows);
    table_free(&report->index);
    arena_free(&report->storage);
}
