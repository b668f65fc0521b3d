#include "auxtrace/snapshot_paths.h"

#include <ctype.h>
#include <dirent.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SEPARATORS "/\\"

static bool is_absolute(const char *name)
{
    return strspn(name, SEPARATORS) > 0 || (isalpha((unsigned char)name[0]) && name[1] == ':');
}

/** Gives the part of @path after @slash the letter case that it has on disk. False if in doubt. */
static bool match_case(char *path, char *slash)
{
    if (access(path, F_OK) == 0)
        return true;
    *slash = '\0';
    DIR *folder = opendir(path);
    *slash = '/';
    if (!folder)
        return true;
    size_t matches = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcasecmp(entry->d_name, slash + 1) == 0) {
            memcpy(slash + 1, entry->d_name, strlen(entry->d_name) + 1);
            matches++;
        }
    }
    closedir(folder);
    return matches <= 1;
}

static enum path_outcome find_relative(const char *folder, const char *name, char path[PATH_MAX])
{
    if (strlen(folder) + strlen("/") + strlen(name) >= PATH_MAX)
        return PATH_TOO_LONG;
    char *top = stpcpy(path, folder);
    char *end = top;
    for (size_t length; *name; name += length + strspn(name + length, SEPARATORS)) {
        length = strcspn(name, SEPARATORS);
        if (length == 2 && strncmp(name, "..", length) == 0) {
            // Undone in the text, since the system would go up from where a symbolic link leads.
            if (end == top)
                return PATH_OUTSIDE;
            end = strrchr(top, '/');
            *end = '\0';
        } else if (length > 1 || name[0] != '.') {
            char *slash = end;
            *slash = '/';
            end = mempcpy(slash + 1, name, length);
            *end = '\0';
            if (!match_case(path, slash))
                return PATH_AMBIGUOUS;
        }
    }
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? PATH_FOUND : PATH_MISSING;
}

enum path_outcome snapshot_path_find(const char *folder, const char *name, char path[PATH_MAX])
{
    if (!is_absolute(name))
        return find_relative(folder, name, path);
    // It is a path on the machine that made the snapshot, of which only the file's name has
    // meaning.
    const char *last = name + strlen(name);
    while (last > name && !strchr(SEPARATORS ":", last[-1]))
        last--;
    return find_relative(folder, last, path);
}
