// The controller against the real kernel.
#include "live/controller.h"
#include "tests/live/tracing.h"
#include "tests/support/testing.h"

#include <sys/syscall.h>
#include <unistd.h>

#define GETPPID "syscalls:sys_enter_getppid"
#define GETSID "syscalls:sys_enter_getsid"

struct fixture {
    struct caller caller;
    struct controller *controller;
};

struct listener {
    const char *event;
    struct consumer *consumer;
    pid_t pid;
    uint64_t events;
    uint64_t lost;
    uint64_t events_before_loss;
    uint64_t first_after_loss; // its argument
    uint64_t last_time;
    uint64_t last_argument;
    uint64_t jumps; // in the numbers of the calls
};

static struct error *listen_to(void *context, const struct event *event)
{
    struct listener *listener = context;
    assert_true(event->time >= listener->last_time);
    listener->last_time = event->time;
    if (event->kind == EVENT_GAP) {
        listener->lost += event->lost_events;
        listener->events_before_loss = listener->events;
        return NULL;
    }
    assert_string_equal(event->recorded->attr->name, listener->event);
    assert_int_equal(event->task.pid, listener->pid);
    assert_string_equal(event->task.comm, "caller");
    struct cursor payload = event->recorded->fields.raw;
    assert_int_equal(cursor_u16(&payload), event->recorded->attr->config);
    cursor_skip(&payload, 14);
    uint64_t argument = cursor_u32(&payload);
    listener->jumps += argument != 0 && argument != listener->last_argument + 1;
    listener->last_argument = argument;
    if (listener->lost && listener->events == listener->events_before_loss)
        listener->first_after_loss = argument;
    listener->events++;
    return NULL;
}

static int set_up(void **state)
{
    struct fixture *fixture = *state = calloc(1, sizeof(*fixture));
    if (fixture)
        fixture->caller = caller_start();
    return !fixture;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;
    controller_free(fixture->controller);
    caller_stop(&fixture->caller);
    free(fixture);
    return count_instances_of(getpid()) != 0;
}

static struct fixture *start(void **state, struct controller_options options)
{
    require_tracing();
    struct fixture *fixture = *state;
    assert_no_error(controller_new(&options, &fixture->controller));
    assert_no_error(controller_follow(fixture->controller, fixture->caller.pid));
    return fixture;
}

static void subscribe(struct fixture *fixture, struct listener *listener, const char *event,
                      unsigned period_ms)
{
    *listener = (struct listener){.event = event, .pid = fixture->caller.pid};
    struct consumer_options options = {.events = &event,
                                       .event_count = 1,
                                       .drain_period_ms = period_ms,
                                       .on_event = listen_to,
                                       .context = listener};
    assert_no_error(controller_subscribe(fixture->controller, &options, &listener->consumer));
}

static void two_consumers_start_and_stop_on_their_own(void **state)
{
    struct fixture *fixture = start(state, (struct controller_options){0});
    struct listener first;
    struct listener second;
    struct listener third;
    subscribe(fixture, &first, GETPPID, 500);
    caller_call(&fixture->caller, SYS_getppid, 1, 0);
    caller_call(&fixture->caller, SYS_getsid, 2, 0);

    subscribe(fixture, &second, GETSID, 20);
    subscribe(fixture, &third, GETPPID, 900);
    assert_int_equal(controller_drain_period_ms(fixture->controller), 20);
    caller_call(&fixture->caller, SYS_getppid, 10, 1);
    caller_call(&fixture->caller, SYS_getsid, 20, 0);

    assert_no_error(controller_unsubscribe(fixture->controller, second.consumer));
    assert_int_equal(controller_drain_period_ms(fixture->controller), 500);
    assert_no_error(controller_unsubscribe(fixture->controller, first.consumer));
    caller_call(&fixture->caller, SYS_getppid, 100, 0);
    caller_call(&fixture->caller, SYS_getsid, 200, 1);
    assert_no_error(controller_stop(fixture->controller));
    assert_int_equal(first.events, 11);
    assert_int_equal(second.events, 20);
    assert_int_equal(third.events, 110);
}

static void a_quota_delays_events_but_keeps_their_order(void **state)
{
    struct fixture *fixture = start(state, (struct controller_options){.page_quota = 2});
    struct listener listener;
    subscribe(fixture, &listener, GETSID, 1);
    for (int cpu = 0; cpu < 4; cpu++)
        caller_call(&fixture->caller, SYS_getsid, 5000, cpu);
    assert_no_error(controller_step(fixture->controller, -1, -1));
    // A payload has at least 20 bytes.
    assert_in_range(listener.events, 0, 2 * 2 * getpagesize() / 20);
    for (int step = 0; step < 5000 && listener.events < 20000; step++)
        assert_no_error(controller_step(fixture->controller, -1, -1));
    assert_int_equal(listener.events, 20000);
    assert_int_equal(listener.jumps, 0);
}

static void recorded_and_lost_add_up_and_the_gap_is_in_its_place(void **state)
{
    struct fixture *fixture = start(state, (struct controller_options){.buffer_bytes = 16 * KIB});
    struct listener listener;
    subscribe(fixture, &listener, GETSID, 0);
    caller_call(&fixture->caller, SYS_getsid, 7, 0);
    assert_no_error(controller_flush(fixture->controller));
    assert_int_equal(listener.events, 7);
    caller_call(&fixture->caller, SYS_getsid, 50000, 0);
    assert_no_error(controller_stop(fixture->controller));

    assert_true(listener.lost > 0);
    assert_int_equal(listener.events + listener.lost, 50007);
    assert_int_equal(listener.last_argument, 49999);
    assert_int_equal(listener.jumps, 1);
    assert_int_equal(listener.events_before_loss + (50000 - listener.first_after_loss),
                     listener.events);
}

static void a_filling_buffer_is_drained_before_the_period_ends(void **state)
{
    struct fixture *fixture = start(state, (struct controller_options){.buffer_bytes = 256 * KIB});
    struct listener listener;
    subscribe(fixture, &listener, GETSID, DRAIN_PERIOD_MOST_MS);
    caller_call(&fixture->caller, SYS_getsid, 8000, 0); // of at least 24 bytes each
    usleep(20 * 1000); // a drain holds back the last few milliseconds
    assert_no_error(controller_step(fixture->controller, -1, DRAIN_PERIOD_MOST_MS / 4));
    assert_int_equal(listener.events, 8000);
}

static void mistakes_are_explained(void **state)
{
    require_tracing();
    struct fixture *fixture = *state;
    struct controller_options options = {.buffer_bytes = 8 * KIB};
    assert_no_error(controller_new(&options, &fixture->controller));
    const char *event = "sched:sched_swich";
    struct consumer_options typo = {.events = &event, .event_count = 1};
    struct consumer *consumer = NULL;
    assert_error(controller_subscribe(fixture->controller, &typo, &consumer), ERROR_USAGE,
                 "nothing to trace");
    assert_error(controller_follow(fixture->controller, INT32_MAX), ERROR_USAGE, "no process");
    assert_no_error(controller_follow(fixture->controller, fixture->caller.pid));
    assert_error(controller_subscribe(fixture->controller, &typo, &consumer), ERROR_USAGE,
                 "the nearest: sched:sched_switch");
}

int main(void)
{
#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        TEST(two_consumers_start_and_stop_on_their_own),
        TEST(a_quota_delays_events_but_keeps_their_order),
        TEST(recorded_and_lost_add_up_and_the_gap_is_in_its_place),
        TEST(a_filling_buffer_is_drained_before_the_period_ends),
        TEST(mistakes_are_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
