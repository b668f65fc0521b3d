#include "tests/annotate/fixture.h"

#include "tests/support/files.h"
#include "tests/support/shell.h"
#include "tests/support/testing.h"

void fixture_compile(const char *folder, const char *flags)
{
    char *source = source_path("test-data/coverage/classify.c");
    char *script =
        format_text("mkdir -p symfs/src; cd symfs/src; cp '%s' .\n"
                    "aarch64-linux-gnu-gcc -static -Wl,--build-id "
                    "-fdebug-prefix-map=\"$(pwd -P)\"=/src -fdebug-prefix-map=\"$PWD\"=/src %s "
                    "-o ../app classify.c",
                    source, flags);
    shell_run(folder, script);
    free(script);
    free(source);
}

char *fixture_read(const char *folder, const char *name)
{
    char *path = format_text("%s/%s", folder, name);
    char *text = read_whole_file(path, NULL);
    free(path);
    return text;
}

struct image *fixture_image(struct image_set *set, const char *symfs)
{
    image_set_init(set, &(struct search_paths){.symfs = symfs});
    struct image *image = image_set_get(set, &(struct image_identity){.name = "/app"});
    if (!image || !image_code(image)->finding.file)
        fail_test("cannot read %s/app", symfs);
    return image;
}

json_object *fixture_json(struct program_result result)
{
    json_object *document = json_tokener_parse(result.output);
    if (result.status != 0 || !document)
        fail_test("exit status %d: %s%s", result.status, result.output, result.errors);
    program_result_free(&result);
    return document;
}

json_object *member_of(json_object *object, const char *key)
{
    json_object *value = NULL;
    if (!json_object_object_get_ex(object, key, &value))
        fail_test("no \"%s\" in %s", key, json_object_to_json_string(object));
    return value;
}
