// What the tracker needs of a capture beside its samples: the records of forks and exits,
// and the kind of program that each process runs.
#pragma once

#include "timeline/capture.h"
#include "timeline/event.h"

struct task_mark {
    uint64_t time;
    size_t order;  // in the file
    uint32_t type; // RECORD_FORK or RECORD_EXIT
    struct task_id task;
    int32_t parent_pid;
};

/** A zeroed list is empty. */
struct task_marks {
    VEC(struct task_mark) marks;
    size_t next;
};

/** A record_observer_fn, whose context is the list. */
MUST_CHECK struct error *task_marks_observe(void *context, const struct perf_record *record,
                                            const struct record_origin *origin);

/** Call it once the capture is open. */
void task_marks_sort(struct task_marks *marks);

/** Consumes the next mark if it is not after @time. Or NULL. */
static inline const struct task_mark *task_marks_next(struct task_marks *marks, uint64_t time)
{
    bool is_due = marks->next < marks->marks.count && marks->marks.items[marks->next].time <= time;
    return is_due ? &marks->marks.items[marks->next++] : NULL;
}

/** For a program_source whose context is a capture: by its maps, or else by its executable. */
uint16_t mapped_elf_machine(void *context, const struct task *task, uint64_t time,
                            const char *path);
