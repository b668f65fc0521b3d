#include "tests/trace/sample_file.h"

#include "auxtrace/perf_sample_writer.h"
#include "tests/support/program.h"
#include "tests/support/testing.h"
#include "tracepoint/tracing_data.h"

#define FIELD(declaration, offset, size)                                                           \
    "\tfield:" declaration ";\toffset:" #offset ";\tsize:" #size ";\tsigned:0;\n"
#define NUMBER_FIELD(declaration, size)                                                            \
    "\tfield:" declaration ";\toffset:8;\tsize:" #size ";\tsigned:1;\n"

enum {
    FIRST_ID = 100
};

// clang-format off
static const char common_fields[] =
    FIELD("unsigned short common_type", 0, 2) FIELD("unsigned char common_flags", 2, 1)
    FIELD("unsigned char common_preempt_count", 3, 1) FIELD("int common_pid", 4, 4);

static const struct {
    const char *system; // NULL for a bpf-output event
    const char *name;
    const char *fields;
} events[SAMPLE_EVENT_COUNT] = {
    [RAW_ENTER] = {"raw_syscalls", "sys_enter",
        NUMBER_FIELD("long id", 8) FIELD("unsigned long args[6]", 16, 48)},
    [RAW_EXIT] = {"raw_syscalls", "sys_exit", NUMBER_FIELD("long id", 8) FIELD("long ret", 16, 8)},
    [ENTER_OPENAT] = {"syscalls", "sys_enter_openat",
        NUMBER_FIELD("int __syscall_nr", 4) FIELD("int dfd", 16, 8)
        FIELD("const char * filename", 24, 8) FIELD("int flags", 32, 8) FIELD("umode_t mode", 40, 8)
        FIELD("__data_loc char[] __filename_val", 48, 4)},
    [EXIT_OPENAT] = {"syscalls", "sys_exit_openat",
        NUMBER_FIELD("int __syscall_nr", 4) FIELD("long ret", 16, 8)},
    [ENTER_WRITE] = {"syscalls", "sys_enter_write",
        NUMBER_FIELD("int __syscall_nr", 4) FIELD("unsigned int fd", 16, 8)
        FIELD("const char * buf", 24, 8) FIELD("size_t count", 32, 8)
        FIELD("__data_loc char[] __buf_val", 40, 4)},
    [GETNAME] = {"probe", "vfs_getname",
        FIELD("unsigned long __probe_ip", 8, 8) FIELD("__data_loc char[] pathname", 16, 4)},
    [AUGMENTED] = {NULL, "__augmented_syscalls__", NULL},
    [BPF_OUTPUT] = {NULL, "__bpf_stdout__", NULL},
};
// clang-format on

static void add_attrs(struct sample_file *file, enum sample_event last)
{
    for (size_t i = file->first_event; i <= last; i++) {
        const char *system = events[i].system;
        char *name = format_text("%s%s%s", system ? system : "", system ? ":" : "", events[i].name);
        struct perf_attr model = {
            .type = system ? ATTR_TYPE_TRACEPOINT : ATTR_TYPE_SOFTWARE,
            .config = system ? FIRST_ID + i : SOFTWARE_BPF_OUTPUT,
            .sample_type = SAMPLE_TID | SAMPLE_TIME | SAMPLE_RAW,
            .flags = UINT64_C(1) << ATTR_SAMPLE_ID_ALL,
            .name = arena_copy(&file->attrs.storage, name, strlen(name)),
        };
        assert_no_error(attr_list_add_like(&file->attrs, &model, FIRST_ID + i));
        free(name);
    }
    assert_no_error(attr_list_write(&file->attrs, file->writer));
}

static void add_formats(struct sample_file *file)
{
    struct tracing_data data = {.long_size = sizeof(uint64_t), .page_size = 4 * KIB};
    for (size_t i = 0; events[i].system; i++) {
        char *text = format_text("name: %s\nID: %zu\nformat:\n%s\n%s\nprint fmt: \"\"\n",
                                 events[i].name, FIRST_ID + i, common_fields, events[i].fields);
        struct cursor copy =
            cursor_over(arena_copy(&file->attrs.storage, text, strlen(text)), strlen(text));
        assert_true(VEC_PUSH(&data.formats, (struct format_text){events[i].system, copy}));
        free(text);
    }
    struct packer section = {0};
    tracing_data_pack(&data, &section);
    tracing_data_free(&data);
    assert_no_error(perf_writer_add_packed_feature(file->writer, FEATURE_TRACING_DATA, &section));
}

static void open_with(struct sample_file *file, const char *folder, const char *arch,
                      enum sample_event first, enum sample_event last)
{
    *file = (struct sample_file){
        .path = format_text("%s/perf.data", folder), .tid = 7, .first_event = first};
    assert_non_null(file->stream = fopen(file->path, "w"));
    assert_no_error(perf_writer_new(file->stream, file->path, PERF_FORM_FILE, &file->writer));
    add_attrs(file, last);
    add_formats(file);
    struct packer section = {0};
    pack_feature_string(&section, arch);
    assert_no_error(perf_writer_add_packed_feature(file->writer, FEATURE_ARCH, &section));
}

void sample_file_open(struct sample_file *file, const char *folder, const char *arch)
{
    open_with(file, folder, arch, RAW_ENTER, BPF_OUTPUT);
}

void sample_file_open_named_only(struct sample_file *file, const char *folder)
{
    open_with(file, folder, "aarch64", ENTER_OPENAT, ENTER_WRITE);
}

static void add_record(struct sample_file *file, uint32_t type, struct packer *body)
{
    assert_no_error(perf_writer_add_record(file->writer, type, MISC_MODE_KERNEL, body->bytes.items,
                                           body->bytes.count));
    packer_free(body);
}

void sample_file_add(struct sample_file *file, enum sample_event event, const uint64_t *words,
                     size_t count)
{
    struct packer payload = {0};
    if (event != BPF_OUTPUT) {
        pack_u32(&payload, FIRST_ID + event);
        pack_i32(&payload, file->tid);
    }
    for (size_t i = 0; i < count; i++)
        pack_u64(&payload, words[i]);
    pack_packer(&payload, &file->tail);
    packer_free(&file->tail);
    struct perf_sample sample = {
        .id = FIRST_ID + event,
        .pid = file->tid,
        .tid = file->tid,
        .time = file->time += 1000,
        .raw = cursor_over(payload.bytes.items, payload.bytes.count),
    };
    struct packer body = {0};
    perf_sample_write(&body, file->attrs.attrs.items[event - file->first_event], &sample);
    add_record(file, RECORD_SAMPLE, &body);
    packer_free(&payload);
}

void sample_file_fork(struct sample_file *file, int32_t child)
{
    struct packer body = {0};
    file->time += 1000;
    for (int pair = 0; pair < 2; pair++) { // the processes, then the threads
        pack_i32(&body, child);
        pack_i32(&body, file->tid);
    }
    pack_u64(&body, file->time);
    pack_i32(&body, file->tid); // the trailer
    pack_i32(&body, file->tid);
    pack_u64(&body, file->time);
    pack_u64(&body, FIRST_ID);
    add_record(file, RECORD_FORK, &body);
}

void sample_file_expect(struct sample_file *file, const char *option, const char *lines)
{
    assert_no_error(perf_writer_finish(file->writer));
    perf_writer_free(file->writer);
    assert_int_equal(fclose(file->stream), 0);
    attr_list_free(&file->attrs);

    struct program_result result = RUN_ETMSCOPE("trace", "-i", file->path, option);
    assert_int_equal(result.status, 0);
    char *end = result.output;
    for (const char *line = result.output; *line;) {
        const char *text = strchr(strstr(line, "): ?/") + strlen("): "), ' ') + 1;
        line = strchr(text, '\n') + 1;
        end = (char *)memmove(end, text, (size_t)(line - text)) + (line - text);
    }
    *end = '\0';
    assert_string_equal(result.output, lines);
    program_result_free(&result);
    free(file->path);
}
