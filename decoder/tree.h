// OpenCSD's decode trees: one for each use and each set of settings, made once and reused.
//
// Every tree has a single source. OpenCSD's deformatter crashes on some input, and a tree with
// several sources shares one cache of code among them, which decodes one process with another's.
#pragma once

#include "base/error.h"
#include "base/trace_unit.h"
#include "base/vec.h"

#include <opencsd/c_api/opencsd_c_api.h>

struct tree {
    struct trace_settings settings;
    dcd_tree_handle_t handle;
};

/** Trees that all call back to one place. Set `context`, and one of the two kinds of callback. */
struct tree_pool {
    void *context;
    FnDefPktDataMon on_packet;
    FnTraceElemIn on_element;
    Fn_MemAcc_CB read_code;
    VEC(struct tree) trees;
};

/** A tree for @settings that has just been reset. */
MUST_CHECK struct error *tree_pool_get(struct tree_pool *pool,
                                       const struct trace_settings *settings,
                                       dcd_tree_handle_t *handle);

void tree_pool_free(struct tree_pool *pool);

/** Packets get offsets that count from @offset. False if OpenCSD gave up, and needs a reset. */
bool tree_feed(dcd_tree_handle_t handle, size_t offset, const uint8_t *bytes, size_t size);

/** OCSD_OP_RESET or OCSD_OP_EOT. */
void tree_signal(dcd_tree_handle_t handle, ocsd_datapath_op_t operation);

/** Empties a full decoder's cache of code, which knows nothing of threads or time. */
MUST_CHECK bool tree_forget_code(const struct tree_pool *pool, dcd_tree_handle_t handle);
