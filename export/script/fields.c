#include "export/script/fields.h"

#include "base/choice.h"

#include <stdlib.h>
#include <string.h>

#define BIT(field) (UINT32_C(1) << (field))

const struct field_spec field_specs[FIELD_COUNT] = {
    [FIELD_COMM] = {"comm", "the thread's name"},
    [FIELD_PID] = {"pid", "process ID"},
    [FIELD_TID] = {"tid", "thread ID"},
    [FIELD_CGROUP] = {"cgroup", "the path of the thread's cgroup"},
    [FIELD_CPU] = {"cpu", "the CPU that ran the code"},
    [FIELD_MISC] = {"misc", "U, K or G: user, kernel or guest"},
    [FIELD_TIME] = {"time", "seconds on perf's clock"},
    [FIELD_PERIOD] = {"period", "what the sample stands for"},
    [FIELD_EVENT] = {"event", "the event's name"},
    [FIELD_FLAGS] = {"flags", "the kind of branch"},
    [FIELD_TRACE] = {"trace", "a tracepoint's payload"},
    [FIELD_ADDR] = {"addr", "a branch's target"},
    [FIELD_IP] = {"ip", "the instruction's address"},
    [FIELD_SYM] = {"sym", "its function"},
    [FIELD_SYMOFF] = {"symoff", "its offset there"},
    [FIELD_DSO] = {"dso", "its file"},
    [FIELD_SRCLINE] = {"srcline", "its source file and line, on a second line"},
    [FIELD_BRSTACK] = {"brstack", "branch history, with --itrace=l"},
    [FIELD_BRSTACKSYM] = {"brstacksym", "the same, as symbols"},
    [FIELD_INSNLEN] = {"insnlen", "the instruction's length"},
    [FIELD_INSN] = {"insn", "its bytes"},
    [FIELD_DISASM] = {"disasm", "its text"},
    [FIELD_IPC] = {"ipc", "instructions for each cycle, where cycles were counted"},
};

struct field_choice field_choice_default(void)
{
    uint32_t who =
        BIT(FIELD_COMM) | BIT(FIELD_TID) | BIT(FIELD_CPU) | BIT(FIELD_TIME) | BIT(FIELD_EVENT);
    uint32_t where = BIT(FIELD_IP) | BIT(FIELD_SYM) | BIT(FIELD_SYMOFF) | BIT(FIELD_DSO);
    struct field_choice choice;
    for (size_t type = 0; type < EVENT_TYPE_COUNT; type++)
        choice.by_type[type] = (struct field_set){who | BIT(FIELD_PERIOD) | where, true};
    choice.by_type[EVENT_TYPE_TRACEPOINT].bits = who | BIT(FIELD_TRACE);
    return choice;
}

/** Consumes a prefix such as "hw:". Sets @type to EVENT_TYPE_COUNT if there is none. */
static struct error *parse_type(char **text, enum event_type *type)
{
    static const char *const names[EVENT_TYPE_COUNT + 1] = {"hw", "sw", "trace", "raw"};
    char *colon = strchr(*text, ':');
    *type = EVENT_TYPE_COUNT;
    if (!colon)
        return NULL;
    *colon = '\0';
    TRY(option_choose("-F, before a colon", *text, names, type));
    *text = colon + 1;
    return NULL;
}

static struct error *parse_field(const char *name, uint32_t *bits)
{
    const char *names[FIELD_COUNT + 1] = {NULL};
    for (enum field field = 0; field < FIELD_COUNT; field++)
        names[field] = field_specs[field].name;
    unsigned field = 0;
    TRY(option_choose("-F", name, names, &field));
    *bits |= BIT(field);
    return NULL;
}

static struct error *apply(struct field_choice *choice, char *text)
{
    enum event_type only_type;
    TRY(parse_type(&text, &only_type));
    uint32_t named = 0;
    uint32_t added = 0;
    uint32_t removed = 0;
    char *rest = NULL;
    for (char *name = strtok_r(text, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        uint32_t *bits = name[0] == '+' ? &added : name[0] == '-' ? &removed : &named;
        TRY(parse_field(name + (bits != &named), bits));
    }
    if (named && (added || removed))
        return error_new(ERROR_USAGE,
                         "-F: either list the fields, or add and remove them with + and -");
    if (!named && !added && !removed && only_type == EVENT_TYPE_COUNT)
        return error_new(ERROR_USAGE, "-F needs at least one field, such as tid,ip");

    for (enum event_type type = 0; type < EVENT_TYPE_COUNT; type++) {
        struct field_set *set = &choice->by_type[type];
        if (only_type != EVENT_TYPE_COUNT && type != only_type)
            continue;
        set->bits = added || removed ? (set->bits | added) & ~removed : named;
        set->shows_target =
            field_set_has(*set, FIELD_ADDR) || (set->shows_target && added && !removed);
    }
    return NULL;
}

struct error *field_choice_parse(struct field_choice *choice, const char *text)
{
    char *copy = strdup(text);
    TRY_ALLOC(copy);
    struct error *error = apply(choice, copy);
    free(copy);
    return error;
}
