// etmscope-simulate: turns qemu's log of a program into the perf.data that a board would record.
#include "test-data/generator/simulator/expected.h"

#include <getopt.h>
#include <stdio.h>

static const char usage[] =
    "usage: etmscope-simulate [--cpus N] [--repeat N] SYMFS PROGRAM LOGS PID CAPTURE EXPECTED\n"
    "\n"
    "  SYMFS, PROGRAM  the simulated machine's root folder, and the program's path in it\n"
    "  LOGS, PID       the folder of qemu's logs, and the process ID that qemu had\n"
    "  CAPTURE         the perf.data file to write\n"
    "  EXPECTED        the JSON file to write, with the counts that the capture should give\n"
    "  --cpus N        the number of CPUs (default 2)\n"
    "  --repeat N      run the program N times, for a large capture (default 1)\n"
    "\n"
    "test-data/demo/make-demo shows how to make the logs.\n";

enum operand {
    OPERAND_SYMFS,
    OPERAND_PROGRAM,
    OPERAND_LOGS,
    OPERAND_PID,
    OPERAND_CAPTURE,
    OPERAND_EXPECTED,
    OPERAND_COUNT
};

static struct error *parse_number(const char *name, const char *text, unsigned most, unsigned *out)
{
    char *end;
    unsigned long number = strtoul(text, &end, 10);
    if (*end || number < 1 || number > most)
        return error_new(ERROR_USAGE, "%s must be from 1 to %u, not '%s'", name, most, text);
    *out = (unsigned)number;
    return NULL;
}

static struct error *simulate(struct workload workload, char **operands)
{
    unsigned pid = 0;
    TRY(parse_number("PID", operands[OPERAND_PID], INT32_MAX, &pid));
    AUTO(program_free) struct program *program = NULL;
    TRY(program_open(operands[OPERAND_SYMFS], operands[OPERAND_PROGRAM], &program));
    AUTO(qemu_log_free) struct qemu_log *log = NULL;
    TRY(qemu_log_read(program, operands[OPERAND_LOGS], pid, &log));

    workload.program = program;
    workload.log = log;
    TRY(board_record(&workload, operands[OPERAND_CAPTURE]));
    return expected_write(&workload, operands[OPERAND_EXPECTED]);
}

static struct error *run(int argc, char **argv)
{
    static const struct option options[] = {
        {"cpus", required_argument, NULL, 'c'},
        {"repeat", required_argument, NULL, 'r'},
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct workload workload = {.cpu_count = 2, .run_count = 1};
    for (int option; (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
        switch (option) {
        case 'c':
            TRY(parse_number("--cpus", optarg, BOARD_MAX_CPUS, &workload.cpu_count));
            break;
        case 'r':
            TRY(parse_number("--repeat", optarg, BOARD_MAX_RUNS, &workload.run_count));
            break;
        case 'h':
            fputs(usage, stdout);
            return NULL;
        default:
            return error_new(ERROR_USAGE, "see --help");
        }
    }
    if (argc - optind != OPERAND_COUNT)
        return error_new(ERROR_USAGE, "expected %d operands; see --help", OPERAND_COUNT);
    return simulate(workload, argv + optind);
}

int main(int argc, char **argv)
{
    AUTO(error_free) struct error *error = run(argc, argv);
    if (!error)
        return 0;
    fprintf(stderr, "etmscope-simulate: %s\n", error->message);
    return 2;
}
