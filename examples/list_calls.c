// list-calls CAPTURE [SYMFS]
// Prints a capture's calls, tracepoints and gaps in time order, and then what ran in all.
//
//     cc list_calls.c $(pkg-config --cflags --libs etmscope) -o list-calls
#include <etmscope/etmscope.h>

#include <inttypes.h>
#include <stdio.h>

static const char *symbol_at(const struct etmscope_map *map, uint64_t address)
{
    struct etmscope_location location = {.size = sizeof(location)};
    etmscope_map_resolve(map, address, &location);
    return location.symbol ? location.symbol : "[unknown]";
}

static void print_calls(const struct etmscope_event *event)
{
    for (size_t i = 0; i < event->range_count; i++) {
        const struct etmscope_range *range = &event->ranges[i];
        if (!range->is_taken ||
            (range->exit != ETMSCOPE_EXIT_CALL && range->exit != ETMSCOPE_EXIT_INDIRECT_CALL))
            continue;
        const char *callee = i + 1 < event->range_count
                                 ? symbol_at(event->map, range[1].start)
                                 : symbol_at(event->target_map, event->target);
        printf("%d calls %s\n", event->tid, callee);
    }
}

static struct etmscope_error *print_events(struct etmscope_reader *reader)
{
    const struct etmscope_event *event;
    struct etmscope_error *error;
    while (!(error = etmscope_reader_next(reader, &event)) && event) {
        if (event->kind == ETMSCOPE_EVENT_RANGES)
            print_calls(event);
        else if (event->kind == ETMSCOPE_EVENT_GAP && event->is_start)
            printf("%d gap: %s\n", event->tid, etmscope_gap_name(event->gap));
        else if (event->kind == ETMSCOPE_EVENT_RECORDED && event->payload)
            printf("%d %s %s\n", event->tid, event->name, etmscope_reader_payload_text(reader));
    }
    struct etmscope_totals totals = {.size = sizeof(totals)};
    if (etmscope_reader_totals(reader, &totals))
        printf("%" PRIu64 " instructions%s\n", totals.instructions,
               totals.is_whole ? "" : ", but some of the capture is lost");
    for (size_t i = 0; etmscope_reader_warning(reader, i); i++)
        fprintf(stderr, "warning: %s\n", etmscope_reader_warning(reader, i));
    return error;
}

int main(int argc, char **argv)
{
    if (argc < 2 || argc > 3) {
        fputs("Usage: list-calls CAPTURE [SYMFS]\n", stderr);
        return 2;
    }
    struct etmscope_capture_options options = {.size = sizeof(options), .symfs = argv[2]};
    struct etmscope_capture *capture = NULL;
    struct etmscope_reader *reader = NULL;
    struct etmscope_error *error = etmscope_capture_open(argv[1], &options, &capture);
    if (!error)
        error = etmscope_reader_open(capture, NULL, &reader);
    if (!error)
        error = print_events(reader);
    etmscope_reader_free(reader);
    etmscope_capture_free(capture);
    if (!error)
        return 0;
    fprintf(stderr, "error: %s\n", etmscope_error_message(error));
    etmscope_error_free(error);
    return 2;
}
