#include "export/views/folded.h"

#include "base/text.h"

#include <inttypes.h>
#include <stdio.h>

struct path {
    byte_vec text;
    VEC(size_t) lengths; // of the text up to each depth
};

/** Makes @name the frame at @depth. A semicolon would split it in two, so it becomes a colon. */
static struct error *path_set(struct path *path, size_t depth, const char *name, const char *suffix)
{
    path->lengths.count = depth;
    path->text.count = depth ? *VEC_LAST(&path->lengths) : 0;
    char *escaped = text_escape(name);
    TRY_ALLOC(escaped);
    for (char *at = escaped; (at = strchr(at, ';'));)
        *at = ':';
    bool is_added = byte_vec_append(&path->text, ";", depth > 0) &&
                    byte_vec_append(&path->text, escaped, strlen(escaped)) &&
                    byte_vec_append(&path->text, suffix, strlen(suffix)) &&
                    VEC_PUSH(&path->lengths, path->text.count);
    free(escaped);
    TRY_ALLOC(is_added);
    return NULL;
}

static void write_line(const struct path *path, uint64_t weight, struct output *output)
{
    if (weight == 0)
        return;
    output_bytes(output, path->text.items, path->text.count);
    output_char(output, ' ');
    output_decimal(output, weight, 0, ' ');
    output_char(output, '\n');
}

static struct error *write_thread(const struct thread_tree *thread, size_t max_frames,
                                  struct path *path, struct output *output)
{
    char id[32];
    snprintf(id, sizeof(id), "-%" PRId32 "/%" PRId32, thread->task.pid, thread->task.tid);
    TRY(path_set(path, 0, thread->task.comm ? thread->task.comm : UNKNOWN_NAME, id));
    size_t depth = 0;
    for (const struct call_node *node = thread->root;
         (node = call_node_next(node, depth == max_frames, &depth));) {
        TRY(path_set(path, depth, node->function->name, ""));
        write_line(path, node->self, output);
        if (depth == max_frames) {
            TRY(path_set(path, depth + 1, "[deeper]", ""));
            write_line(path, node->total - node->self, output);
        }
    }
    return NULL;
}

struct error *folded_write(const struct call_trees *trees, size_t max_frames, struct output *output)
{
    struct path path = {0};
    struct error *error = NULL;
    for (size_t i = 0; i < trees->threads.count && !error; i++)
        error = write_thread(&trees->threads.items[i], max_frames, &path, output);
    VEC_FREE(&path.text);
    VEC_FREE(&path.lengths);
    return error;
}
