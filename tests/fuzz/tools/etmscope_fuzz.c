// etmscope-fuzz --target=NAME [LIBFUZZER_ARGUMENT]...: libFuzzer's side of the targets.
// It writes and removes files in the current folder. scripts/fuzz runs it.
#include "tests/fuzz/targets.h"

#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>

#define TARGET_OPTION "--target="

enum {
    MAX_ARGUMENTS = 33,
    ONE_IN = 8, // how rare the less promising kind of change is
};

int etmscope_main(int argc, char **argv);
int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t room);

static const struct fuzz_target *target;

int LLVMFuzzerInitialize(const int *argc, char ***argv)
{
    const char *option = *argc > 1 ? (*argv)[1] : "";
    if (strncmp(option, TARGET_OPTION, strlen(TARGET_OPTION)) == 0)
        target = fuzz_target_find(option + strlen(TARGET_OPTION));
    if (target)
        return 0;
    for (size_t i = 0; i < fuzz_target_count; i++)
        puts(fuzz_targets[i].name);
    exit(*argc > 1);
}

static void run_in_process(const char *const arguments[])
{
    const char *words[MAX_ARGUMENTS] = {"etmscope"};
    int count = 1;
    for (; arguments[count - 1]; count++)
        words[count] = arguments[count - 1];
    etmscope_main(count, (char **)words);
}

/** The first byte, which comes before the first member, chooses the command. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return 0;
    struct bundle bundle;
    bundle_parse(&bundle, bytes, size);
    fuzz_target_run(target, bytes[0] % fuzz_target_command_count(target), &bundle, run_in_process);
    return 0;
}

static struct cursor choose_member(const struct bundle *bundle, unsigned *seed)
{
    bool takes_any = rand_r(seed) % ONE_IN == 0;
    size_t first = (size_t)rand_r(seed) % bundle->count;
    for (size_t i = 0; i < bundle->count && !takes_any; i++) {
        const struct bundle_member *member = &bundle->members[(first + i) % bundle->count];
        if (fnmatch(target->focus, member->name, 0) == 0)
            return member->bytes;
    }
    return bundle->members[first].bytes;
}

/** Changes one member, so that the others and all names stay whole. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed)
{
    struct bundle bundle;
    bundle_parse(&bundle, bytes, size);
    if (bundle.count == 0 || size > room)
        return LLVMFuzzerMutate(bytes, size, room);
    if (bundle.members[0].bytes.at > bytes && *bytes != '\n' && rand_r(&seed) % ONE_IN == 0)
        *bytes = (uint8_t)(' ' + (size_t)rand_r(&seed) % fuzz_target_command_count(target));

    struct cursor member = choose_member(&bundle, &seed);
    uint8_t *start = bytes + (member.at - bytes);
    size_t tail = (size_t)(bytes + size - start) - member.left;
    size_t spare = room - size;
    if (member.left + spare == 0)
        return size;
    memmove(start + member.left + spare, start + member.left, tail);
    size_t length = LLVMFuzzerMutate(start, member.left, member.left + spare);
    if (target->mend && member.at == bundle_find(&bundle, target->focus).at)
        target->mend(start, length);
    memmove(start + length, start + member.left + spare, tail);
    return size - member.left + length;
}
