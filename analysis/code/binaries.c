#include "analysis/code/binaries.h"

#include "base/cursor.h"
#include "base/text.h"

#include <strings.h>

enum {
    SHORTEST_BUILD_ID_PREFIX = 8,
    MOST_LISTED = 12,
};

/** The file that the decoder read, or NULL. Looks for none that it did not need. */
static const struct elf_file *file_in_use(struct image *image)
{
    return image->has_read_code ? image_code(image)->finding.file : NULL;
}

static const struct build_id *build_id_of(struct image *image)
{
    const struct elf_file *file = file_in_use(image);
    return file && !image->identity.build_id.size ? &file->build_id : &image->identity.build_id;
}

struct gathering {
    struct binaries *binaries;
    struct table by_build_id; // these two give an index + 1
    struct table by_image;
};

static struct error *add_image(struct gathering *gathering, struct image *image)
{
    struct binaries *binaries = gathering->binaries;
    const struct build_id *id = build_id_of(image);
    uint64_t key[2] = {load_u64(id->bytes), load_u64(id->bytes + sizeof(uint64_t))};
    size_t number = id->size ? table_get_number(&gathering->by_build_id, key[0], key[1]) : 0;
    if (!number || !build_id_equal(id, build_id_of(binaries->all.items[number - 1].image))) {
        number = binaries->all.count + 1;
        TRY_ALLOC(VEC_PUSH(&binaries->all, (struct binary){.image = image}) &&
                  table_put_number(&gathering->by_build_id, key[0], key[1], number));
    }
    TRY_ALLOC(VEC_PUSH(&binaries->all.items[number - 1].images, image) &&
              table_put_number(&gathering->by_image, (uintptr_t)image, 0, number));
    return NULL;
}

static void add_site(struct gathering *gathering, const struct site *site)
{
    size_t number = table_get_number(&gathering->by_image, (uintptr_t)site->image, 0);
    if (!number || !site->totals.instructions)
        return;
    struct binary *binary = &gathering->binaries->all.items[number - 1];
    if (!binary->instructions) {
        binary->image = site->image; // the others may have no file
        gathering->binaries->ran_count++;
    }
    binary->instructions += site->totals.instructions;
}

static int compare_binaries(const void *a, const void *b)
{
    const struct binary *first = a;
    const struct binary *second = b;
    int order = compare_u64(second->instructions, first->instructions);
    if (!order)
        order = strcmp(first->image->identity.name, second->image->identity.name);
    return order ? order
                 : memcmp(build_id_of(first->image)->bytes, build_id_of(second->image)->bytes,
                          BUILD_ID_MAX_BYTES);
}

struct error *binaries_gather(struct binaries *binaries, const struct image_set *images,
                              const struct counts *counts)
{
    struct gathering gathering = {.binaries = binaries};
    struct error *error = NULL;
    for (size_t i = 0; i < images->images.count && !error; i++)
        error = add_image(&gathering, images->images.items[i]);
    VEC_FOR (site, &counts->sites)
        add_site(&gathering, site);
    table_free(&gathering.by_build_id);
    table_free(&gathering.by_image);
    VEC_SORT(&binaries->all, compare_binaries);
    return error;
}

void binaries_free(struct binaries *binaries)
{
    VEC_FOR (binary, &binaries->all)
        VEC_FREE(&binary->images);
    VEC_FREE(&binaries->all);
}

/** What the user typed. */
struct wish {
    const char *text;
    const struct elf_file *file; // at that path, or NULL
};

typedef bool matcher_fn(struct image *image, const struct wish *wish);

static bool matches_name(struct image *image, const struct wish *wish)
{
    const char *text = wish->text;
    if (image->identity.kind == IMAGE_KERNEL && strcmp(text, "vmlinux") == 0)
        return true;
    if (image->identity.kind == IMAGE_MODULE && !strchr(text, '/') &&
        module_names_equal(text, image->identity.name))
        return true;
    return strcmp(text, image->identity.name) == 0 || strcmp(text, image->short_name) == 0;
}

static bool matches_build_id(struct image *image, const struct wish *wish)
{
    char id[BUILD_ID_TEXT_SIZE];
    size_t length = strlen(wish->text);
    return length >= SHORTEST_BUILD_ID_PREFIX &&
           strncasecmp(build_id_format(build_id_of(image), id), wish->text, length) == 0;
}

static bool matches_file(struct image *image, const struct wish *wish)
{
    const struct elf_file *given = wish->file;
    if (!given)
        return false;
    if (given->build_id.size)
        return build_id_equal(&given->build_id, build_id_of(image));
    const struct elf_file *used = file_in_use(image);
    return used && used->size == given->size && memcmp(used->bytes, given->bytes, used->size) == 0;
}

static bool matches_any(struct image *image, const struct wish *wish)
{
    (void)image;
    (void)wish;
    return true;
}

static bool binary_matches(const struct binary *binary, matcher_fn *matches,
                           const struct wish *wish)
{
    VEC_FOR (image, &binary->images) {
        if (matches(*image, wish))
            return true;
    }
    return false;
}

/** The first few binaries that match, and how many there are in all. */
struct candidates {
    const struct binary *listed[MOST_LISTED];
    size_t count;
};

/** One that did not run counts only where none that ran matches. */
static struct candidates find_candidates(const struct binaries *binaries, matcher_fn *matches,
                                         const struct wish *wish)
{
    struct candidates found = {0};
    VEC_FOR (binary, &binaries->all) {
        if (found.count && !binary->instructions)
            break;
        if (!binary_matches(binary, matches, wish))
            continue;
        if (found.count < MOST_LISTED)
            found.listed[found.count] = binary;
        found.count++;
    }
    return found;
}

/** Makes @cause, which it frees, go on with the candidates. */
static struct error *add_candidates(struct error *cause, const struct candidates *candidates)
{
    struct error *error = cause;
    for (size_t i = 0; i < candidates->count && i < MOST_LISTED; i++) {
        const struct binary *binary = candidates->listed[i];
        char id[BUILD_ID_TEXT_SIZE];
        build_id_format(build_id_of(binary->image), id);
        AUTO(error_free) struct error *so_far = error;
        error =
            error_new(ERROR_USAGE, "%s%s %s (%s%s, %s instruction%s)", so_far->message,
                      i ? ";" : "", binary->image->identity.name, *id ? "build-id " : "no build-id",
                      id, GROUPED(binary->instructions), plural_s(binary->instructions));
    }
    if (candidates->count <= MOST_LISTED)
        return error;
    AUTO(error_free) struct error *so_far = error;
    return error_new(ERROR_USAGE, "%s; and %zu more", so_far->message,
                     candidates->count - MOST_LISTED);
}

static struct error *describe_unknown(const struct binaries *binaries, const struct wish *wish)
{
    const char *those = binaries->ran_count ? "These ran:" : "None has any instructions.";
    char id[BUILD_ID_TEXT_SIZE];
    if (wish->file && wish->file->build_id.size)
        return error_new(ERROR_USAGE, "--binary: %s has build-id %s, which was not traced. %s",
                         wish->text, build_id_format(&wish->file->build_id, id), those);
    struct nearest_word nearest = {.typed = path_base_name(wish->text)};
    VEC_FOR (binary, &binaries->all)
        nearest_word_consider(&nearest, binary->image->short_name);
    if (nearest.word)
        return error_new(ERROR_USAGE, "--binary: the capture has no '%s'; did you mean %s? %s",
                         wish->text, nearest.word, those);
    return error_new(ERROR_USAGE, "--binary: the capture has no '%s'. %s", wish->text, those);
}

static struct candidates those_that_ran(const struct binaries *binaries)
{
    return binaries->ran_count ? find_candidates(binaries, matches_any, NULL)
                               : (struct candidates){0};
}

static struct error *choose_by_wish(const struct binaries *binaries, const struct wish *wish,
                                    const struct binary **chosen)
{
    static matcher_fn *const matchers[] = {matches_name, matches_build_id, matches_file};
    struct candidates found = {0};
    for (size_t i = 0; i < ARRAY_SIZE(matchers) && !found.count; i++)
        found = find_candidates(binaries, matchers[i], wish);
    if (found.count == 0) {
        found = those_that_ran(binaries);
        return add_candidates(describe_unknown(binaries, wish), &found);
    }
    if (found.count > 1)
        return add_candidates(error_new(ERROR_USAGE,
                                        "--binary: '%s' is ambiguous; give the path or the "
                                        "build-id of one of these:",
                                        wish->text),
                              &found);
    *chosen = found.listed[0];
    return NULL;
}

struct error *binaries_choose(const struct binaries *binaries, const char *wanted,
                              const struct binary **chosen)
{
    *chosen = NULL;
    if (wanted) {
        AUTO(elf_file_free) struct elf_file *file = NULL;
        error_free(elf_file_open(wanted, &file)); // it need not be a file at all
        return choose_by_wish(binaries, &(struct wish){wanted, file}, chosen);
    }
    struct candidates ran = those_that_ran(binaries);
    if (ran.count > 1)
        return add_candidates(
            error_new(ERROR_USAGE, "%zu binaries ran; choose one with --binary:", ran.count), &ran);
    *chosen = ran.listed[0];
    return NULL;
}
