// etmscope-shape [SHAPE MIB FOLDER]: writes a capture of that shape. Alone, it lists the shapes.
#include "test-data/generator/shapes.h"

#include <stdio.h>
#include <sys/stat.h>

int main(int argc, char **argv)
{
    if (argc == 1) {
        for (size_t i = 0; i < shape_count; i++)
            printf("%s\t%s\n", shapes[i].name, shapes[i].description);
        return 0;
    }
    const struct shape *shape = shape_find(argv[1]);
    uint64_t mib = argc == 4 ? strtoull(argv[2], NULL, 10) : 0;
    if (!shape || mib == 0) {
        fputs("usage: etmscope-shape [SHAPE MIB FOLDER]\n", stderr);
        return 2;
    }
    mkdir(argv[3], 0777); // if it is not there afterwards, the next step says why
    shape_truth truth = {0};
    AUTO(error_free) struct error *error = shape_write(shape, mib * MIB, 1, argv[3], &truth);
    VEC_FREE(&truth);
    if (error)
        fprintf(stderr, "etmscope-shape: %s\n", error->message);
    return error ? 2 : 0;
}
