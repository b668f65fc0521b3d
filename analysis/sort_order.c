#include "analysis/sort_order.h"

#include "base/choice.h"

#include <stdlib.h>
#include <string.h>

const struct sort_key_spec sort_key_specs[SORT_KEY_COUNT] = {
    [KEY_COMM] = {"comm", NULL, "Command", false},
    [KEY_PID] = {"pid", "tgid", "PID", true},
    [KEY_TID] = {"tid", NULL, "TID", true},
    [KEY_CPU] = {"cpu", NULL, "CPU", true},
    [KEY_DSO] = {"dso", NULL, "Object", false},
    [KEY_SYM] = {"sym", "symbol", "Symbol", false},
    [KEY_SRCLINE] = {"srcline", NULL, "Source line", false},
    [KEY_CGROUP] = {"cgroup", NULL, "Cgroup", false},
};

bool sort_order_has(const struct sort_order *order, enum sort_key key)
{
    for (size_t i = 0; i < order->count; i++) {
        if (order->keys[i] == key)
            return true;
    }
    return false;
}

static struct error *add_key(struct sort_order *order, const char *name)
{
    const char *names[SORT_KEY_COUNT + 1] = {NULL};
    for (enum sort_key key = 0; key < SORT_KEY_COUNT; key++) {
        const struct sort_key_spec *spec = &sort_key_specs[key];
        names[key] = spec->name;
        if (spec->alias && strcmp(name, spec->alias) == 0)
            name = spec->name;
    }
    unsigned key = 0;
    TRY(option_choose("--sort", name, names, &key));
    if (!sort_order_has(order, key))
        order->keys[order->count++] = key;
    return NULL;
}

struct error *sort_order_parse(struct sort_order *order, const char *list)
{
    char *copy = strdup(list);
    TRY_ALLOC(copy);
    struct error *error = NULL;
    char *rest = NULL;
    for (char *name = strtok_r(copy, ", ", &rest); name && !error;
         name = strtok_r(NULL, ", ", &rest))
        error = add_key(order, name);
    free(copy);
    if (!error && order->count == 0)
        return error_new(ERROR_USAGE, "--sort needs at least one key, such as tid,sym");
    return error;
}
