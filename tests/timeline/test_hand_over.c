// Real hardware's trace, cut into a job at every sync point, must give what it gives in one job.
#include "tests/support/files.h"
#include "tests/support/libraries.h"
#include "tests/support/testing.h"
#include "timeline/timeline.h"

/** Of all that is given, in order. Where batches are split does not count. */
struct digest {
    uint64_t hash;
    uint64_t instructions;
    size_t slices;
};

static void mix(struct digest *digest, uint64_t value)
{
    digest->hash = (digest->hash ^ value) * UINT64_C(0x100000001b3);
}

static struct error *add_event(void *context, const struct event *event)
{
    struct digest *digest = context;
    if (event->is_start || event->kind == EVENT_EXCEPTION)
        mix(digest, event->address + event->kind);
    for (uint32_t i = 0; event->kind == EVENT_RANGES && i < event->range_count; i++) {
        const struct range *range = &event->ranges[i];
        mix(digest, range->start);
        mix(digest, table_key_pair(event->task.tid, range->instructions << 8 | range->flags));
        bool goes_on = i + 1 < event->range_count || event->sequel == SEQUEL_FLOW;
        mix(digest, goes_on ? event_target_of(event, i) : 0);
        digest->instructions += range->instructions;
    }
    return NULL;
}

static struct digest decode(const char *path, size_t slice_bytes, enum engine_kind engine)
{
    AUTO(capture_free) struct capture *capture = NULL;
    assert_no_error(capture_open(
        &(struct capture_options){.path = path, .slice_bytes = slice_bytes}, &capture));
    AUTO(timeline_free) struct timeline *timeline = NULL;
    assert_no_error(timeline_open(
        capture, &(struct timeline_options){.engine = engine, .thread_count = 3}, &timeline));
    struct digest digest = {0};
    assert_no_error(timeline_visit(timeline, add_event, &digest));
    VEC_FOR (stream, &capture->streams)
        digest.slices += stream->slices.count;
    return digest;
}

/** @instructions is from the snapshots' README. */
static void check_snapshot(const char *name, uint64_t instructions)
{
    skip_without_snapshots();
    char *path = shared_path_or_skip(name);
    struct digest whole = decode(path, 1024 * MIB, ENGINE_FAST);
    assert_int_equal(whole.instructions, instructions);
    for (enum engine_kind engine = ENGINE_FAST; engine <= ENGINE_OPENCSD; engine++) {
        struct digest cut = decode(path, 256, engine); // far less than lies between sync points
        assert_true(cut.slices > 100 * whole.slices);
        assert_int_equal(cut.instructions, instructions);
        assert_int_equal(cut.hash, whole.hash);
    }
    free(path);
}

static void atoms_between_sync_and_address(void **state)
{
    (void)state;
    check_snapshot("captures/snapshots/bugfix-exact-match", 7581461);
}

static void return_stack(void **state)
{
    (void)state;
    check_snapshot("captures/snapshots/cc1-ret-stack", 786970);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(atoms_between_sync_and_address),
        cmocka_unit_test(return_stack),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
