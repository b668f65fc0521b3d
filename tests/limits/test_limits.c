// Input past each limit in docs/formats-and-limits.md is refused by name, in 2 GB of address space.
// Those of counts files and of expansion are tested with their readers.
#include "test-data/generator/capture_builder.h"
#include "tests/support/files.h"
#include "tests/support/story.h"
#include "tests/support/testing.h"

enum {
    STATUS_SKIPPED = 77
};

// `numbers` writes little-endian numbers, given in hex, and `poke OFFSET` puts them in perf.data.
// A build with sanitizers, or one under qemu, cannot start in so little address space.
static const char prelude[] =
    "cd \"$1\"; program=$2\n"
    "numbers() { for n; do while [ \"$n\" ]; do\n"
    "  printf \"\\\\$(printf %o \"0x${n#\"${n%??}\"}\")\"; n=${n%??}; done; done; }\n"
    "poke() { numbers $2 | dd of=\"${3-perf.data}\" bs=1 seek=$(($1)) conv=notrunc status=none; }\n"
    "peek() { od -An -tu8 -j$1 -N8 perf.data; }\n"
    "repeat() { cat >part; size=$(wc -c <part)\n"
    "  while [ $(wc -c <part) -lt $(($1 * size)) ]; do cat part part >twice; mv twice part; done\n"
    "  head -c $(($1 * size)) part; }\n"
    "pipe() { printf PERFILE2; numbers 0000000000000010; }\n"
    "formats() { pipe; numbers 00000042 0000 0010 00080000 00000000\n"
    "  printf '\\027\\010Dtracing0.6\\0'; numbers 0800 00001000 00 0000000000000000 00 "
    "0000000000000000 $1; }\n"
    "snapshot() { printf '[trace]\\nmetadata=trace.ini\\n[device_list]\\n' >snapshot.ini\n"
    "  echo d=cpu.ini | repeat $1 >>snapshot.ini; printf '[device]\\nname=cpu\\n' >cpu.ini; }\n"
    "can_limit() { (ulimit -v ${memory-2000000}; \"$program\" --version) >/dev/null 2>&1; }\n"
    "etmscope() { if can_limit; then ulimit -v ${memory-2000000}; fi; exec \"$program\" \"$@\"; "
    "}\n";

static const struct excess {
    const char *script; // runs beside a small perf.data and its symfs
    const char *message;
    int status; // not 2 if it is only a warning, since the rest of the capture is of use
} excesses[] = {
    {"poke 32 0000010000000000; etmscope info", "more events than the limit of 65,536", 2},
    {"poke 16 0000000000100000; etmscope info", "entries beyond the limit of 4,096 bytes", 2},
    {"poke \"$(peek 24) + $(peek 16) - 8\" 4000000000000000; etmscope info",
     "more event IDs than the limit of 4,194,304", 2},
    {"{ pipe; { numbers 00000040 0000 fff8; head -c 65520 /dev/zero; } | repeat 520; } >perf.data\n"
     "etmscope info",
     "more event IDs than the limit of 4,194,304", 2},
    {"{ pipe; { numbers 00000040 0000 0048; head -c 64 /dev/zero; } | repeat 65537; } >perf.data\n"
     "etmscope info",
     "more events than the limit of 65,536", 2},
    {"poke \"$(peek 40) + $(peek 48) + 8\" 0000000010000001; truncate -s 300M perf.data\n"
     "etmscope info",
     "the limit is 256 MiB", 2},
    {"poke \"$(peek 40)\" '00008001 ffff ffff'; etmscope info", "the limit is 256 MiB", 0},
    {"mv perf.data data; seq -f data.%g 0 4096 | xargs touch; etmscope info -i .",
     "the limit is 4096", 2},
    {"formats '00000001 0000000000040001' >perf.data; truncate -s 1M perf.data; etmscope info",
     "16384 of at most 256 KiB", 2},
    {"{ formats 00004001; numbers 0000000000000001 00 | repeat 16385; } >perf.data\n"
     "truncate -s 1M perf.data; etmscope info",
     "16384 of at most 256 KiB", 2},

    {"truncate -s 1100M bare; etmscope info -i bare --raw stream --reg ETMCR=0",
     "within the limit of 1000 MiB", 2},
    {"truncate -s 3G bare; etmscope info -j1 -i bare --raw stream", "within the limit of 1000 MiB",
     2},

    {"snapshot 1; truncate -s 5M cpu.ini; etmscope info -i .", "the limit is 4 MiB", 2},
    {"snapshot 1; echo a=b | repeat 65536 >>cpu.ini; etmscope info -i .",
     "more keys than the limit of 65,536", 2},
    {"snapshot 20; printf ';%01023d\\n' 0 | repeat 1024 >>cpu.ini; etmscope info -i .",
     "the limit of 16 MiB in all", 2},
    {"snapshot 1025; etmscope info -i .", "more than 1024 devices", 2},
    {"snapshot 1; printf '[dump]\\nfile=perf.data\\naddress=0\\n' | repeat 4097 >>cpu.ini\n"
     "etmscope info -i .",
     "more than 4096 dumps", 2},
    {"snapshot 1; { printf '[trace_buffers]\\nbuffers='; printf b, | repeat 257; } >trace.ini\n"
     "etmscope info -i .",
     "more than 256 buffers", 2},
    {"snapshot 1; { echo '[source_buffers]'; echo a=b | repeat 1025; } >trace.ini\n"
     "etmscope info -i .",
     "[source_buffers] than the limit of 1,024", 2},

    {"echo '{\"a\":' >old; truncate -s 257M old; etmscope report --baseline old --symfs symfs",
     "limit of 256 MiB for JSON", 2},
    {"{ echo '{\"a\":['; printf {}, | repeat 4000000; } >old\n"
     "etmscope report --baseline old --symfs symfs",
     "500,000 objects and lists", 2},
    {"{ echo '{\"a\":['; printf 0, | repeat 5000000; } >old\n"
     "etmscope report --baseline old --symfs symfs",
     "5,000,000 values", 2},
    {"truncate -s 17M etmscope-archive.json; tar -Scf all.tar *.json; etmscope info -i all.tar",
     "manifest is over the limit of 16 MiB", 2},
};

/** These run beside the files of a case. */
static const struct {
    const char *name;
    struct excess excess;
} code_excesses[] = {
    {"jit-reuses-an-address",
     {"poke 44 10000001 jit-7.dump; etmscope info", "a record is beyond the limit of 256 MiB", 0}},
    {"simpleperf-kallsyms",
     {"truncate -s 513M list; etmscope report --symfs symfs --kallsyms list",
      "longer than the limit of 512 MiB", 1}},
    {"simpleperf-kallsyms",
     {"head -c 257M /dev/zero | gzip -1 >symfs/stats.ko; etmscope report --symfs symfs",
      "unpacks to more than the limit of 256 MiB", 1}},
    {"simpleperf-kallsyms",
     {"{ numbers fd2fb528 5800; numbers 100002 00 | repeat 50000; } >symfs/stats.ko\n"
      "etmscope report --symfs symfs",
      "unpacks to more than the limit of 256 MiB", 1}},
};

static void check(const char *folder, const struct excess *excess)
{
    char *script = format_text("%s%s", prelude, excess->script);
    struct program_result result = RUN_COMMAND("sh", "-ec", script, "sh", folder, program_path());
    if (program_lacks_library(&result) || result.status == STATUS_SKIPPED)
        print_message("skipped: %s\n", excess->message);
    else if (!strstr(result.errors, excess->message) || result.status != excess->status)
        fail_test("%s\nends with status %d, and says:\n%s", excess->script, result.status,
                  result.errors);
    program_result_free(&result);
    free(script);
}

static void each_limit_is_named(void **state)
{
    (void)state;
    for (size_t i = 0; i < ARRAY_SIZE(excesses); i++) {
        char *folder = scratch_new();
        trace_case_free(story_build(folder, STORY_FILE));
        check(folder, &excesses[i]);
        scratch_remove(folder);
    }
}

static void so_are_those_of_code_and_symbols(void **state)
{
    (void)state;
    char *cases = source_path("test-data/cases");
    for (size_t i = 0; i < ARRAY_SIZE(code_excesses); i++) {
        char *folder = scratch_new();
        char *path = format_text("%s/%s.trace", cases, code_excesses[i].name);
        AUTO(trace_case_free) struct trace_case *built = NULL;
        assert_no_error(trace_case_build(path, 0, folder, &built));
        check(folder, &code_excesses[i].excess);
        free(path);
        scratch_remove(folder);
    }
    free(cases);
}

static void forks_cannot_multiply_maps_without_end(void **state)
{
    const int32_t count = 20000;
    char *path = format_text("%s/perf.data", (const char *)*state);
    struct trace_unit unit = {builder_typical_settings(false), .trace_id = 0x10};
    AUTO(builder_free) struct capture_builder *builder = NULL;
    assert_no_error(builder_open(
        path, &(struct builder_options){.command = "", .units = &unit, .unit_count = 1}, &builder));
    for (int32_t i = 0; i < count; i++)
        builder_mmap(builder, (struct builder_origin){1, 1, 0, 1},
                     &(struct mapped_file){.path = "/app", .start = (uint64_t)i << 12, .size = 4});
    for (int32_t pid = 2; pid < count; pid++)
        builder_fork(builder, (struct builder_origin){pid, pid, 0, 2}, 1, 1);
    assert_no_error(builder_finish(builder));
    check(*state, &(struct excess){"etmscope info", "maps of code than the limit of 4,194,304", 2});
    free(path);
}

/** Each byte is 24 branches of a loop, and no second sync point lets them be decoded in parts. */
static void running_out_of_memory_ends_the_decoding(void **state)
{
    check(*state,
          &(struct excess){
              "memory=400000; can_limit || exit 77\n"
              "numbers 14000000 >spin; head -c 11 /dev/zero >bare\n"
              "numbers 80 0001 04 82 00000800 31 >>bare; numbers d4 | repeat 30000000 >>bare\n"
              "etmscope report -j1 -i bare --raw stream --image spin@0x1000",
              "out of memory while decoding 30000021 bytes", 2});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_limit_is_named),
        IN_SCRATCH(running_out_of_memory_ends_the_decoding),
        cmocka_unit_test(so_are_those_of_code_and_symbols),
        IN_SCRATCH(forks_cannot_multiply_maps_without_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
