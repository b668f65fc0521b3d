#include "test-data/generator/case_story.h"

enum {
    DEFAULT_STEP_NS = 10
};

uint64_t story_number(struct story *story, const char *key, uint64_t fallback)
{
    return words_number(story->text, story->words, key, fallback);
}

int32_t story_id(struct story *story, const char *key, int32_t fallback)
{
    return (int32_t)story_number(story, key, (uint64_t)fallback);
}

int32_t story_pid_of(const struct story *story, int32_t tid)
{
    size_t pid = table_get_number(&story->pids, (uint64_t)tid, 0);
    return pid ? (int32_t)pid : tid;
}

struct builder_origin story_untimed_origin(struct story *story)
{
    int32_t tid = story_id(story, "tid", story->default_tid);
    return (struct builder_origin){.pid = story_pid_of(story, tid),
                                   .tid = tid,
                                   .cpu = story_id(story, "cpu", story->setup->units.items[0].cpu)};
}

uint64_t story_take_time(struct story *story)
{
    uint64_t time_ns = story_number(story, "at", story->now_ns + DEFAULT_STEP_NS);
    story->now_ns = max_u64(story->now_ns, time_ns);
    return time_ns;
}

struct builder_origin story_origin(struct story *story)
{
    struct builder_origin at = story_untimed_origin(story);
    at.time_ns = story_take_time(story);
    return at;
}
