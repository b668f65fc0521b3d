#include "analysis/syscalls/descriptors.h"

#include "analysis/syscalls/constants.h"

#include <limits.h>
#include <stdio.h>

static struct descriptor *find(const descriptor_set *set, uint32_t number)
{
    size_t count = VEC_COUNT_UP_TO(set, number, number);
    return count && set->items[count - 1].number == number ? &set->items[count - 1] : NULL;
}

/** Both ends count. */
static void forget(descriptor_set *set, uint32_t first, uint32_t last)
{
    size_t start = first ? VEC_COUNT_UP_TO(set, number, first - 1) : 0;
    size_t end = VEC_COUNT_UP_TO(set, number, last);
    if (!set->items || start >= end)
        return;
    for (size_t i = start; i < end; i++)
        free(set->items[i].name);
    memmove(&set->items[start], &set->items[end], (set->count - end) * sizeof(*set->items));
    set->count -= end - start;
}

struct error *descriptors_name(descriptor_set *set, uint32_t number, const char *name,
                               bool closes_on_exec)
{
    forget(set, number, number);
    if (!name)
        return NULL;
    char *copy = NULL;
    TRY_ALLOC(VEC_RESERVE(set, 1) && (copy = strdup(name)));
    size_t at = VEC_COUNT_UP_TO(set, number, number);
    memmove(&set->items[at + 1], &set->items[at], (set->count++ - at) * sizeof(*set->items));
    set->items[at] = (struct descriptor){number, copy, closes_on_exec};
    return NULL;
}

struct error *descriptors_take_entry(descriptor_set *set, struct call *call)
{
    for (size_t i = 0; set->count && call_argument_type(call, i) != ARG_NONE; i++) {
        enum argument_type type = call_argument_type(call, i);
        const struct descriptor *known =
            type == ARG_FD || type == ARG_DIRFD ? find(set, (uint32_t)call->arguments[i]) : NULL;
        if (known)
            TRY_ALLOC(call_add_detail(call, i, known->name, strlen(known->name)));
    }
    // Not at the exit: by then another thread may have been given the same number.
    if (call->syscall->role == ROLE_CLOSES)
        forget(set, (uint32_t)call->arguments[0], (uint32_t)call->arguments[0]);
    return NULL;
}

static void set_close_on_exec(descriptor_set *set, uint32_t first, uint32_t last, bool closes)
{
    size_t at = VEC_COUNT_UP_TO(set, number, last);
    for (; at > 0 && set->items[at - 1].number >= first; at--)
        set->items[at - 1].closes_on_exec = closes;
}

static void take_exec(descriptor_set *set)
{
    size_t kept = 0;
    VEC_FOR (descriptor, set) {
        if (descriptor->closes_on_exec)
            free(descriptor->name);
        else
            set->items[kept++] = *descriptor;
    }
    set->count = kept;
}

/** Where the flags are out of sight, as openat2's are, the name is not trusted after an exec. */
static bool makes_close_on_exec(const struct call *call)
{
    for (size_t i = 0; call_argument_type(call, i) != ARG_NONE; i++) {
        enum argument_type type = call_argument_type(call, i);
        if (type == ARG_OPEN_FLAGS || type == ARG_SOCKET_TYPE || type == ARG_NEW_FD_FLAGS)
            return call->arguments[i] & TRACED_O_CLOEXEC;
    }
    return call->syscall->role != ROLE_DUPLICATES;
}

/** O_TMPFILE is given a folder's name, and opens a file that has none. */
static bool opens_nameless_file(const struct call *call, size_t flags_index)
{
    return call_argument_type(call, flags_index) == ARG_OPEN_FLAGS &&
           (call->arguments[flags_index] & TRACED_O_TMPFILE_BIT);
}

static struct error *take_open(descriptor_set *set, const struct call *call)
{
    size_t path_index = call_argument_type(call, 0) == ARG_DIRFD ? 1 : 0;
    const char *folder = path_index ? call_detail(call, 0) : NULL;
    const char *path =
        opens_nameless_file(call, path_index + 1) ? NULL : call_detail(call, path_index);
    char joined[PATH_MAX];
    if (path && path[0] != '/' && folder) {
        const char *slash = strcmp(folder, "/") == 0 ? "" : "/";
        int length = snprintf(joined, sizeof(joined), "%s%s%s", folder, slash, path);
        path = length < (int)sizeof(joined) ? joined : path;
    }
    return descriptors_name(set, (uint32_t)call->result, path, makes_close_on_exec(call));
}

static struct error *take_fcntl(descriptor_set *set, const struct call *call)
{
    uint32_t number = (uint32_t)call->arguments[0];
    uint32_t command = (uint32_t)call->arguments[1];
    if (command == TRACED_F_SETFD)
        set_close_on_exec(set, number, number, call->arguments[2] & TRACED_FD_CLOEXEC);
    if (command != TRACED_F_DUPFD && command != TRACED_F_DUPFD_CLOEXEC)
        return NULL;
    return descriptors_name(set, (uint32_t)call->result, call_detail(call, 0),
                            command == TRACED_F_DUPFD_CLOEXEC);
}

struct error *descriptors_take_exit(descriptor_set *set, const struct call *call)
{
    if (call->result < 0)
        return NULL;
    enum call_role role = call->syscall->role;
    if (role == ROLE_EXECS)
        take_exec(set);
    if (!call->has_entry)
        return NULL;
    uint32_t result = (uint32_t)call->result;
    uint32_t first = (uint32_t)call->arguments[0];
    uint32_t second = (uint32_t)call->arguments[1];
    switch (role) {
    case ROLE_OPENS:
        return take_open(set, call);
    case ROLE_MAKES_SOCKET:
        return descriptors_name(set, result, "socket", makes_close_on_exec(call));
    case ROLE_MAKES_OTHER_FD:
        return descriptors_name(set, result, call->syscall->name, makes_close_on_exec(call));
    case ROLE_DUPLICATES:
        return result == first
                   ? NULL
                   : descriptors_name(set, result, call_detail(call, 0), makes_close_on_exec(call));
    case ROLE_FCNTL:
        return take_fcntl(set, call);
    case ROLE_IOCTL:
        if (second == TRACED_FIOCLEX || second == TRACED_FIONCLEX)
            set_close_on_exec(set, first, first, second == TRACED_FIOCLEX);
        return NULL;
    case ROLE_CLOSES_RANGE:
        if (call->arguments[2] & TRACED_CLOSE_RANGE_CLOEXEC)
            set_close_on_exec(set, first, second, true);
        else
            forget(set, first, second);
        return NULL;
    default:
        return NULL;
    }
}

struct error *descriptors_inherit(descriptor_set *set, const descriptor_set *parent)
{
    descriptors_free(set);
    VEC_FOR (descriptor, parent)
        TRY(descriptors_name(set, (uint32_t)descriptor->number, descriptor->name,
                             descriptor->closes_on_exec));
    return NULL;
}

void descriptors_free(descriptor_set *set)
{
    VEC_FOR (descriptor, set)
        free(descriptor->name);
    VEC_FREE(set);
}
