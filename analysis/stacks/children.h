// Inclusive counts: what each function cost with all that it called, and who called whom.
// An instruction counts once for a function or a call, however often that is on its stack.
#pragma once

#include "analysis/report.h"
#include "analysis/stacks/call_tree.h"

/** The calls from one function to another. */
struct call_link {
    struct function_cost *caller;
    struct function_cost *callee;
    uint64_t inclusive;
    uint64_t calls;
    size_t open; // how often it is on the stack that is being walked
};

typedef VEC(struct call_link *) link_list;

struct function_cost {
    struct task task; // with only the parts that the order has
    const struct function *function;
    uint64_t inclusive;
    uint64_t self;
    uint64_t calls;
    link_list callers; // the largest first
    link_list callees;
    size_t open;
};

/** A zeroed one is empty. It borrows from the trees. */
struct children_report {
    struct sort_order order;
    VEC(struct function_cost *) rows; // the largest first
    uint64_t instructions;

    VEC(struct function_cost *) costs;
    struct table index;
    struct arena storage;
};

/**
 * There is a row for each function, and for each comm, pid or tid if @order has that key. Rows are
 * kept if they pass @filter's files and symbols, and have at least @least_percent.
 */
MUST_CHECK struct error *children_report_build(struct children_report *report,
                                               const struct call_trees *trees,
                                               const struct sort_order *order,
                                               const struct filter *filter, double least_percent);

void children_report_free(struct children_report *report);
