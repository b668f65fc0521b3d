// The `fast` engine: the walker, behind a queue if the trace unit speculates.
#include "decoder/engine.h"
#include "decoder/speculation.h"
#include "decoder/walker.h"

struct fast_engine {
    struct engine engine;
    struct walker walker;
    struct speculation speculation;
};

static struct fast_engine *fast_of(struct engine *engine)
{
    return (struct fast_engine *)engine;
}

static bool take_certain(struct engine *engine, const struct element *element)
{
    walker_take(&fast_of(engine)->walker, element);
    return true;
}

static void take_committed(void *walker, const struct element *element)
{
    walker_take(walker, element);
}

static bool take_speculative(struct engine *engine, const struct element *element)
{
    return speculation_take(&fast_of(engine)->speculation, element);
}

static struct error *begin(struct engine *engine, const struct decoder_input *input,
                           struct flow *flow)
{
    struct fast_engine *fast = fast_of(engine);
    walker_begin(&fast->walker, flow);
    speculation_begin(&fast->speculation, flow, take_committed, &fast->walker);
    engine->take = input->settings->idr8 ? take_speculative : take_certain;
    engine->direct_walker = input->settings->idr8 ? NULL : &fast->walker;
    return NULL;
}

static void hand_over(struct engine *engine, size_t offset)
{
    (void)offset; // streams that are cut do not speculate, so the walker is there already
    flow_drop_output(fast_of(engine)->walker.flow);
}

static void stop(struct engine *engine)
{
    speculation_discard(&fast_of(engine)->speculation);
    walker_lose_position(&fast_of(engine)->walker);
}

static void free_engine(struct engine *engine)
{
    walker_free(&fast_of(engine)->walker);
    speculation_free(&fast_of(engine)->speculation);
    free(engine);
}

struct engine *fast_engine_new(void)
{
    struct fast_engine *fast = calloc(1, sizeof(*fast));
    if (!fast)
        return NULL;
    fast->engine =
        (struct engine){.begin = begin, .hand_over = hand_over, .stop = stop, .free = free_engine};
    return &fast->engine;
}
