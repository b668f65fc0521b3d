#include "cmd/lists.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>

#define FILE_PREFIX "file://"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct error *item_parser_fn(char *item, void *context);

static struct error *parse_items(const char *text, const char *separators, item_parser_fn *parse,
                                 void *context)
{
    char *copy = strdup(text);
    TRY_ALLOC(copy);
    struct error *error = NULL;
    char *rest = NULL;
    for (char *item = strtok_r(copy, separators, &rest); item && !error;
         item = strtok_r(NULL, separators, &rest))
        error = parse(item, context);
    free(copy);
    return error;
}

bool parse_whole_number(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
}

struct id_list {
    const char *option;
    interval_list *list;
};

static struct error *parse_id(char *item, void *context)
{
    const struct id_list *ids = context;
    struct interval interval = {UINT64_MAX, UINT64_MAX}; // -1 is the unknown thread or CPU
    if (strcmp(item, "-1") != 0) {
        char *dash = strchr(item, '-');
        if (dash)
            *dash = '\0';
        bool is_sound = parse_whole_number(item, &interval.first) &&
                        parse_whole_number(dash ? dash + 1 : item, &interval.last);
        if (dash)
            *dash = '-';
        if (!is_sound || interval.first > interval.last)
            return error_new(ERROR_USAGE, "%s: '%s' is no number or range, such as 4 or 0-3",
                             ids->option, item);
    }
    TRY_ALLOC(VEC_PUSH(ids->list, interval));
    return NULL;
}

struct error *parse_id_list(const char *option, const char *text, interval_list *list)
{
    TRY(parse_items(text, ", ", parse_id, &(struct id_list){option, list}));
    return list->count ? NULL : error_new(ERROR_USAGE, "%s needs at least one number", option);
}

/** Blanks around a name are not part of it. */
static struct error *add_name(name_list *list, const char *name)
{
    while (isspace((unsigned char)*name))
        name++;
    size_t length = strlen(name);
    while (length && isspace((unsigned char)name[length - 1]))
        length--;
    if (length == 0)
        return NULL;
    TRY_ALLOC(VEC_RESERVE(list, 1) && (list->items[list->count] = strndup(name, length)));
    list->count++;
    return NULL;
}

static struct error *add_names_from_file(name_list *list, const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_from_errno("cannot open %s", path);
    char *line = NULL;
    size_t capacity = 0;
    struct error *error = NULL;
    for (ssize_t length; !error && (length = getline(&line, &capacity, file)) >= 0;) {
        bool has_mark = strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
        if (strlen(line) < (size_t)length)
            error = error_new(ERROR_FORMAT, "%s is not plain text; save it as UTF-8", path);
        else
            error = add_name(list, line + (has_mark ? strlen(BYTE_ORDER_MARK) : 0));
    }
    free(line);
    fclose(file);
    return error;
}

static struct error *parse_name(char *item, void *context)
{
    if (strncmp(item, FILE_PREFIX, strlen(FILE_PREFIX)) == 0)
        return add_names_from_file(context, item + strlen(FILE_PREFIX));
    return add_name(context, item);
}

struct error *parse_name_list(const char *option, const char *text, name_list *list)
{
    TRY(parse_items(text, ",", parse_name, list));
    return list->count ? NULL : error_new(ERROR_USAGE, "%s needs at least one name", option);
}

/** Seconds with up to nine decimals, which a double would round. Empty leaves @time_ns alone. */
static bool parse_seconds(const char **at, uint64_t *time_ns)
{
    if (!isdigit((unsigned char)**at) && **at != '.')
        return true;
    uint64_t time = 0;
    for (; isdigit((unsigned char)**at); (*at)++) {
        time = time * 10 + (uint64_t)(**at - '0');
        if (time >= UINT64_MAX / NS_PER_SECOND)
            return false;
    }
    time *= NS_PER_SECOND;
    *at += **at == '.';
    for (uint64_t unit = NS_PER_SECOND / 10; unit && isdigit((unsigned char)**at); unit /= 10)
        time += unit * (uint64_t)(*(*at)++ - '0');
    *time_ns = time;
    return true;
}

struct time_list {
    struct interval whole;
    interval_list *list;
};

static struct error *error_bad_time(const char *item)
{
    return error_new(
        ERROR_USAGE,
        "--time: '%s' is not START,END in seconds with START first (either may be left out), "
        "nor a share such as 10%%/2 or 0%%-10%%",
        item);
}

static struct error *parse_span(char *item, void *context)
{
    const struct time_list *times = context;
    struct interval interval = {0, UINT64_MAX};
    const char *at = item;
    bool is_sound = parse_seconds(&at, &interval.first);
    if (is_sound && *at == ',') {
        at++;
        is_sound = parse_seconds(&at, &interval.last);
    }
    if (!is_sound || *at || interval.first > interval.last)
        return error_bad_time(item);
    TRY_ALLOC(VEC_PUSH(times->list, interval));
    return NULL;
}

static struct error *parse_share(char *item, void *context)
{
    const struct time_list *times = context;
    char *at;
    double from = 0;
    double to = strtod(item, &at);
    bool is_sound = at > item && *at == '%';
    at += is_sound;
    if (is_sound && *at == '-') {
        from = to;
        to = strtod(at + 1, &at);
        is_sound = strcmp(at, "%") == 0;
    } else if (is_sound && *at) {
        uint64_t ordinal = 0;
        is_sound = *at == '/' && parse_whole_number(at + 1, &ordinal) && ordinal > 0;
        from = to * (double)(ordinal - 1);
        to *= (double)ordinal;
    }
    if (!is_sound || !(from >= 0 && from < to && to <= 100))
        return error_bad_time(item);

    // Neighbouring shares have no instant in common, and together they leave none out.
    double span = (double)(times->whole.last - times->whole.first);
    struct interval interval = {
        from > 0 ? times->whole.first + (uint64_t)(span * from / 100) + 1 : 0,
        to < 100 ? times->whole.first + (uint64_t)(span * to / 100) : UINT64_MAX,
    };
    TRY_ALLOC(VEC_PUSH(times->list, interval));
    return NULL;
}

static int compare_intervals(const void *a, const void *b)
{
    return compare_u64(((const struct interval *)a)->first, ((const struct interval *)b)->first);
}

struct error *parse_time_ranges(const char *text, struct interval whole, interval_list *list)
{
    struct time_list times = {whole, list};
    if (strchr(text, '%'))
        TRY(parse_items(text, ", ", parse_share, &times));
    else
        TRY(parse_items(text, " ", parse_span, &times));
    if (list->count == 0)
        return error_bad_time(text);

    VEC_SORT(list, compare_intervals);
    size_t kept = 0;
    VEC_FOR (interval, list) {
        struct interval *previous = kept ? &list->items[kept - 1] : NULL;
        if (previous && interval->first <= previous->last)
            previous->last = max_u64(previous->last, interval->last);
        else
            list->items[kept++] = *interval;
    }
    list->count = kept;
    return NULL;
}
