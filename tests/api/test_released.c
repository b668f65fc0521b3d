// What programs built against a release rely on: where members lie, and what constants are.
// A new member or constant adds a line. No line ever changes.
#include "tests/support/testing.h"

#include <etmscope/etmscope.h>

#include <stdlib.h>

#define AT(tag, member, offset) assert_int_equal(offsetof(struct etmscope_##tag, member), offset)
#define IS(name, value) assert_int_equal(ETMSCOPE_##name, value)

static void need_64_bits(void)
{
    if (sizeof(void *) != 8)
        skip();
}

static void structs_of_captures_keep_their_members(void **state)
{
    (void)state;
    need_64_bits();
    AT(capture_options, symfs, 8);
    AT(capture_options, buildid_dir, 16);
    AT(capture_options, symdirs, 24);
    AT(capture_options, vmlinux, 32);
    AT(capture_options, kallsyms, 40);
    AT(capture_options, temp_dir, 48);

    AT(thread, pid, 8);
    AT(thread, tid, 12);
    AT(thread, comm, 16);
    AT(thread, cgroup, 24);

    AT(location, dso, 8);
    AT(location, symbol, 16);
    AT(location, linkage_name, 24);
    AT(location, symbol_offset, 32);
    AT(location, link_address, 40);
}

static void structs_of_readers_keep_their_members(void **state)
{
    (void)state;
    need_64_bits();
    AT(reader_options, itrace, 8);
    AT(reader_options, engine, 16);
    AT(reader_options, jobs, 20);

    AT(event, kind, 8);
    AT(event, privilege, 12);
    AT(event, cpu, 16);
    AT(event, pid, 20);
    AT(event, tid, 24);
    AT(event, is_start, 28);
    AT(event, comm, 32);
    AT(event, time_ns, 40);
    AT(event, end_time_ns, 48);
    AT(event, address, 56);
    AT(event, target, 64);
    AT(event, map, 72);
    AT(event, target_map, 80);
    AT(event, ranges, 88);
    AT(event, range_count, 96);
    AT(event, instructions, 104);
    AT(event, cycles, 112);
    AT(event, exception, 120);
    AT(event, exception_number, 124);
    AT(event, gap, 128);
    AT(event, lost_bytes, 136);
    AT(event, lost_records, 144);
    AT(event, period, 152);
    AT(event, branch_flags, 160);
    AT(event, name, 168);
    AT(event, payload, 176);
    AT(event, payload_size, 184);

    AT(totals, is_whole, 8);
    AT(totals, is_cut_off, 9);
    AT(totals, is_snapshot, 10);
    AT(totals, instructions, 16);
    AT(totals, branches, 24);
    AT(totals, gaps, 32);
    AT(totals, lost_records, 40);
    AT(totals, malformed_records, 48);
    AT(totals, false_instructions, 56);
}

static void structs_of_decoders_keep_their_members(void **state)
{
    (void)state;
    need_64_bits();
    AT(decoder_options, find_code, 8);
    AT(decoder_options, user, 16);
    AT(decoder_options, registers, 24);
    AT(decoder_options, core, 32);
    AT(decoder_options, engine, 40);
    AT(decoder_options, trace_id, 44);

    AT(context, exception_level, 8);
    AT(context, context_id, 12);
    AT(context, vmid, 16);
    AT(context, has_context_id, 20);
    AT(context, has_vmid, 21);

    AT(code, bytes, 8);
    AT(code, size, 16);
    assert_int_equal(sizeof(struct etmscope_code), 24);

    AT(step, kind, 8);
    AT(step, context, 16);
    AT(step, value, 24);
    AT(step, ranges, 32);
    AT(step, range_count, 40);
    AT(step, instructions, 48);
    AT(step, exception, 56);
    AT(step, exception_number, 60);
    AT(step, gap, 64);
    AT(step, lost_bytes, 72);
}

static void a_range_keeps_its_members(void **state)
{
    (void)state;
    AT(range, size, 8);
    AT(range, instructions, 12);
    AT(range, isa, 16);
    AT(range, exit, 17);
    AT(range, last_size, 18);
    AT(range, is_taken, 19);
    AT(range, is_conditional, 20);
}

/** Fails unless the constants, in their released order, count up from @first. */
#define COUNT_FROM(first, ...)                                                                     \
    assert_counting(first, (const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int))

static void assert_counting(int first, const int *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_int_equal(values[i], first + (int)i);
}

static void constants_keep_their_values(void **state)
{
    (void)state;
    COUNT_FROM(1, ETMSCOPE_ERROR_NO_MEMORY, ETMSCOPE_ERROR_SYSTEM, ETMSCOPE_ERROR_FORMAT,
               ETMSCOPE_ERROR_UNSUPPORTED, ETMSCOPE_ERROR_USAGE);
    COUNT_FROM(0, ETMSCOPE_ENGINE_AUTO, ETMSCOPE_ENGINE_FAST, ETMSCOPE_ENGINE_OPENCSD);
    COUNT_FROM(0, ETMSCOPE_ISA_A64, ETMSCOPE_ISA_A32, ETMSCOPE_ISA_T32);
    COUNT_FROM(0, ETMSCOPE_EXIT_PLAIN, ETMSCOPE_EXIT_WAYPOINT, ETMSCOPE_EXIT_JUMP,
               ETMSCOPE_EXIT_CALL, ETMSCOPE_EXIT_INDIRECT_JUMP, ETMSCOPE_EXIT_INDIRECT_CALL,
               ETMSCOPE_EXIT_RETURN, ETMSCOPE_EXIT_EXCEPTION_RETURN);
    COUNT_FROM(0, ETMSCOPE_EXCEPTION_OTHER, ETMSCOPE_EXCEPTION_SYSTEM_CALL,
               ETMSCOPE_EXCEPTION_INTERRUPT, ETMSCOPE_EXCEPTION_FAULT);
    COUNT_FROM(0, ETMSCOPE_GAP_NONE, ETMSCOPE_GAP_OVERFLOW, ETMSCOPE_GAP_LOST_DATA,
               ETMSCOPE_GAP_BAD_PACKET, ETMSCOPE_GAP_UNSYNCED, ETMSCOPE_GAP_UNKNOWN_ID,
               ETMSCOPE_GAP_MISSING_CODE, ETMSCOPE_GAP_WRONG_CODE, ETMSCOPE_GAP_AMBIGUOUS_CODE,
               ETMSCOPE_GAP_UNKNOWN_PATH);
    COUNT_FROM(1, ETMSCOPE_EVENT_RANGES, ETMSCOPE_EVENT_EXCEPTION, ETMSCOPE_EVENT_GAP,
               ETMSCOPE_EVENT_RECORDED, ETMSCOPE_EVENT_BRANCH, ETMSCOPE_EVENT_INSTRUCTION,
               ETMSCOPE_EVENT_LOST);
    COUNT_FROM(0, ETMSCOPE_PRIVILEGE_USER, ETMSCOPE_PRIVILEGE_KERNEL, ETMSCOPE_PRIVILEGE_GUEST);
    COUNT_FROM(0, ETMSCOPE_TIME_NONE, ETMSCOPE_TIME_COARSE, ETMSCOPE_TIME_ORDERED,
               ETMSCOPE_TIME_EXACT);
    COUNT_FROM(1, ETMSCOPE_STEP_RANGES, ETMSCOPE_STEP_EXCEPTION, ETMSCOPE_STEP_GAP,
               ETMSCOPE_STEP_PAUSE, ETMSCOPE_STEP_TIMESTAMP, ETMSCOPE_STEP_CYCLES);
    IS(BRANCH_ANY, 0x1);
    IS(BRANCH_CALL, 0x2);
    IS(BRANCH_RETURN, 0x4);
    IS(BRANCH_CONDITIONAL, 0x8);
    IS(BRANCH_SYSCALL, 0x10);
    IS(BRANCH_ASYNC, 0x20);
    IS(BRANCH_INTERRUPT, 0x40);
    IS(BRANCH_TRACE_BEGIN, 0x100);
    IS(BRANCH_TRACE_END, 0x200);
}

static void the_library_is_of_the_headers_release(void **state)
{
    (void)state;
    char *version = format_text("%d.%d.%d", ETMSCOPE_VERSION_MAJOR, ETMSCOPE_VERSION_MINOR,
                                ETMSCOPE_VERSION_PATCH);
    assert_string_equal(etmscope_version(), version);
    free(version);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(structs_of_captures_keep_their_members),
        cmocka_unit_test(structs_of_readers_keep_their_members),
        cmocka_unit_test(structs_of_decoders_keep_their_members),
        cmocka_unit_test(a_range_keeps_its_members),
        cmocka_unit_test(constants_keep_their_values),
        cmocka_unit_test(the_library_is_of_the_headers_release),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
