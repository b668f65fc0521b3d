// Each thread's instructions by call stack.
//
// Where trace begins deep in a stack, the callers that it later returns to are put under what ran
// before, so a stack is as complete as the trace can make it.
#pragma once

#include "analysis/stacks/stacks.h"
#include "timeline/filter.h"

/** One stack: that of its parent, and one more function. */
struct call_node {
    const struct function *function; // NULL for a thread's root
    struct call_node *parent;
    struct call_node *first_child; // the largest
    struct call_node *next_sibling;
    uint64_t self;  // instructions with exactly this stack
    uint64_t total; // and with all that begin with it
    uint64_t calls; // times that it was entered by a call, exception or signal
};

/** A thread has one for each name under which it ran. */
struct thread_tree {
    struct task task;
    struct call_node *root;
};

/** A zeroed one is empty. */
struct call_trees {
    VEC(struct thread_tree) threads; // the largest first; only those with instructions
    uint64_t instructions;
    struct stacks stacks; // owns the functions
    struct arena storage;
};

/** Builds trees from events that the caller takes from an ordered timeline itself. */
struct call_tree_builder;

/** Only instructions that pass @filter are counted; its symbols and files test the innermost frame.
 */
MUST_CHECK struct error *call_tree_builder_new(struct call_trees *trees,
                                               const struct filter *filter,
                                               struct call_tree_builder **out);
MUST_CHECK struct error *call_tree_builder_take(struct call_tree_builder *builder,
                                                const struct event *event);
MUST_CHECK struct error *call_tree_builder_finish(struct call_tree_builder *builder);
void call_tree_builder_free(struct call_tree_builder *builder);
DEFINE_AUTO(call_tree_builder_free, call_tree_builder)

/** All three steps, over the rest of @timeline. */
MUST_CHECK struct error *call_trees_gather(struct call_trees *trees, struct timeline *timeline,
                                           const struct filter *filter);

void call_trees_free(struct call_trees *trees);

/**
 * The node after @node in a walk of its tree, parents first, or NULL. Stacks can be far too deep
 * for recursion. With @skips_children, not a descendant. @depth goes up and down with the walk.
 */
static inline struct call_node *call_node_next(const struct call_node *node, bool skips_children,
                                               size_t *depth)
{
    if (node->first_child && !skips_children) {
        ++*depth;
        return node->first_child;
    }
    for (; node->parent && !node->next_sibling; node = node->parent)
        --*depth;
    return node->next_sibling;
}
