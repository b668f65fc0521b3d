#include "live/instance.h"

static struct error *left_out(void)
{
    return error_new(ERROR_UNSUPPORTED, "live tracing was left out of this etmscope; build it "
                                        "with libtracefs, or record with `perf record`");
}

struct error *instance_new(uint64_t buffer_bytes_per_cpu, struct instance **out)
{
    (void)buffer_bytes_per_cpu;
    (void)out;
    return left_out();
}

void instance_free(struct instance *instance)
{
    (void)instance;
}

const char *instance_path(const struct instance *instance)
{
    (void)instance;
    return "";
}

struct error *instance_write(struct instance *instance, const char *file, const char *text)
{
    (void)instance;
    (void)file;
    (void)text;
    return left_out();
}

char *instance_read_shared(const char *file)
{
    (void)file;
    return NULL;
}

struct error *instance_remove_abandoned(note_list *notes)
{
    (void)notes;
    return left_out();
}
