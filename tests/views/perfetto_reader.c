#include "tests/views/perfetto_reader.h"

#include "base/vec.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

#include <string.h>

static const char schema[] =
    "syntax = 'proto2';\n"
    "message Trace { repeated TracePacket packet = 1; }\n"
    "message TracePacket { optional uint64 timestamp = 8; optional uint32 sequence = 10;\n"
    "  optional TrackEvent track_event = 11; optional InternedData interned_data = 12;\n"
    "  optional uint32 flags = 13; optional TrackDescriptor track_descriptor = 60; }\n"
    "message TrackDescriptor { optional uint64 uuid = 1; optional string title = 2;\n"
    "  optional Process process = 3; optional Thread thread = 4; }\n"
    "message Process { optional int32 pid = 1; optional string process_name = 6; }\n"
    "message Thread { optional int32 pid = 1; optional int32 tid = 2;\n"
    "  optional string title = 5; }\n"
    "message TrackEvent { repeated Annotation annotation = 4; optional uint32 type = 9;\n"
    "  optional uint64 name_iid = 10; optional uint64 track_uuid = 11; }\n"
    "message Annotation { optional uint64 value_u = 3; optional int64 value_i = 4;\n"
    "  optional string value_s = 6; optional uint64 value_p = 7; optional string key = 10; }\n"
    "message InternedData { repeated EventName event_names = 2; }\n"
    "message EventName { optional uint64 iid = 1; optional string name = 2; }\n";

enum {
    TEXT_SIZE = 512,
    STATE_CLEARED = 1,
    NEEDS_STATE = 2,
    TYPE_BEGIN = 1,
    TYPE_END = 2,
};

char *perfetto_decode(const char *path)
{
    char *schema_path = format_text("%s.proto", path);
    char *text_path = format_text("%s.txt", path);
    write_whole_file(schema_path, schema, strlen(schema));
    char *command = format_text("protoc --decode=Trace -I \"$(dirname '%s')\" '%s' <'%s' >'%s'",
                                path, schema_path, path, text_path);
    assert_int_equal(system(command), 0);
    char *decoded = read_whole_file(text_path, NULL);
    free(command);
    free(text_path);
    free(schema_path);
    return decoded;
}

struct packet {
    long long timestamp, sequence, flags, uuid, pid, tid, type, name_iid, track_uuid, iid;
    char title[TEXT_SIZE];
    char name[TEXT_SIZE];
    char value[TEXT_SIZE];
    char arguments[TEXT_SIZE];
};

struct reader {
    int tid;
    struct packet track; // its latest descriptor
    VEC(char *) names;
    FILE *events;
    long long depth;
    long long time;
    bool has_state;
};

static void take_field(struct packet *packet, const char *key, char *value)
{
    const struct {
        const char *key;
        long long *number;
    } numbers[] = {
        {"timestamp", &packet->timestamp},
        {"sequence", &packet->sequence},
        {"flags", &packet->flags},
        {"uuid", &packet->uuid},
        {"pid", &packet->pid},
        {"tid", &packet->tid},
        {"type", &packet->type},
        {"name_iid", &packet->name_iid},
        {"track_uuid", &packet->track_uuid},
        {"iid", &packet->iid},
    };
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++) {
        if (strcmp(key, numbers[i].key) == 0)
            *numbers[i].number = strtoll(value, NULL, 10);
    }
    if (*value == '"') {
        value[strlen(value) - 1] = '\0';
        value++;
    }
    size_t used = strlen(packet->arguments);
    if (*key >= '0' && *key <= '9')
        fail_test("field %s is not one of Perfetto's", key);
    else if (strcmp(key, "title") == 0)
        snprintf(packet->title, TEXT_SIZE, "%s", value);
    else if (strcmp(key, "name") == 0)
        snprintf(packet->name, TEXT_SIZE, "%s", value);
    else if (strncmp(key, "value_", strlen("value_")) == 0)
        snprintf(packet->value, TEXT_SIZE, "%s", value);
    else if (strcmp(key, "key") == 0)
        snprintf(packet->arguments + used, TEXT_SIZE - used, " %.64s=%.64s", value, packet->value);
}

static void take_event(struct reader *reader, const struct packet *packet)
{
    if (packet->type == TYPE_BEGIN || packet->type == TYPE_END) {
        reader->depth += packet->type == TYPE_BEGIN ? 1 : -1;
        assert_true(reader->depth >= 0 && packet->timestamp >= reader->time);
        reader->time = packet->timestamp;
    }
    if (packet->type == TYPE_END) {
        fprintf(reader->events, "%lld E\n", packet->timestamp);
        return;
    }
    assert_true(packet->flags & NEEDS_STATE);
    if (packet->name_iid < 1 || (size_t)packet->name_iid > reader->names.count)
        fail_test("the name %lld has not been given", packet->name_iid);
    fprintf(reader->events, "%lld %c %s%s\n", packet->timestamp,
            packet->type == TYPE_BEGIN ? 'B' : 'I', reader->names.items[packet->name_iid - 1],
            packet->arguments);
}

static void take_packet(struct reader *reader, const struct packet *packet)
{
    assert_true(packet->sequence != 0);
    assert_int_equal(packet->flags & STATE_CLEARED, !reader->has_state);
    reader->has_state = true;
    if (packet->iid) {
        assert_int_equal(packet->iid, reader->names.count + 1);
        assert_true(VEC_PUSH(&reader->names, format_text("%s", packet->name)));
    }
    if (*packet->title && packet->tid == reader->tid)
        reader->track = *packet;
    if (packet->type && packet->track_uuid == reader->track.uuid)
        take_event(reader, packet);
}

static void read_packets(struct reader *reader, const char *decoded)
{
    struct packet packet = {0};
    char *copy = format_text("%s", decoded);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        char *colon = strstr(line, ": ");
        if (colon) {
            *colon = '\0';
            take_field(&packet, line + strspn(line, " "), colon + 2);
        } else if (*line == '}') {
            take_packet(reader, &packet);
            packet = (struct packet){0};
        }
    }
    free(copy);
}

char *perfetto_list_track(const char *decoded, int tid)
{
    char *events = NULL;
    size_t size = 0;
    struct reader reader = {.tid = tid, .events = open_memstream(&events, &size)};
    assert_non_null(reader.events);
    read_packets(&reader, decoded);

    VEC_FOR (name, &reader.names)
        free(*name);
    VEC_FREE(&reader.names);
    fclose(reader.events);
    assert_int_equal(reader.depth, 0);
    char *listing = format_text("%s %lld/%lld\n%s", reader.track.title, reader.track.pid,
                                reader.track.tid, events);
    free(events);
    return listing;
}
