#include "auxtrace/registers.h"

#include "auxtrace/frames.h"
#include "auxtrace/trace_units.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

/** The defaults are those of a Cortex-A53's ETMv4, a Cortex-A7's ETMv3 and the first ETE. */
static const struct {
    const char *name;
    bool is_required; // in a snapshot
    uint32_t usual;
    uint32_t usual_for_ete;
} registers[REGISTER_COUNT] = {
    [REGISTER_TRCCONFIGR] = {"TRCCONFIGR", true, 0, 0},
    [REGISTER_TRCTRACEIDR] = {"TRCTRACEIDR", true, 0x10, 0x10},
    [REGISTER_TRCIDR0] = {"TRCIDR0", true, 0x28000ea1, 0x2801cea1},
    [REGISTER_TRCIDR1] = {"TRCIDR1", false, 0x4100f403, 0x4100fff0},
    [REGISTER_TRCIDR2] = {"TRCIDR2", true, 0x488, 0xd0001088},
    [REGISTER_TRCIDR8] = {"TRCIDR8", false, 0, 0},
    [REGISTER_TRCDEVARCH] = {"TRCDEVARCH", false, 0, 0x47705a13},
    [REGISTER_ETMCR] = {"ETMCR", true, 0, 0},
    [REGISTER_ETMTRACEIDR] = {"ETMTRACEIDR", true, 0x10, 0},
    [REGISTER_ETMIDR] = {"ETMIDR", true, 0x410cf250, 0},
    [REGISTER_ETMCCER] = {"ETMCCER", true, 0x344008f2, 0},
};

bool register_key_is(const char *key, const char *name)
{
    size_t length = strcspn(key, "( \t");
    return length == strlen(name) && strncasecmp(key, name, length) == 0;
}

enum trace_register register_find(const char *key)
{
    enum trace_register which = 0;
    while (which < REGISTER_COUNT && !register_key_is(key, registers[which].name))
        which++;
    return which;
}

const char *register_name(enum trace_register which)
{
    return registers[which].name;
}

const char *register_set_missing(const struct register_set *set, enum trace_protocol protocol)
{
    bool is_etmv4 = settings_are_etmv4(&(struct trace_settings){.protocol = protocol});
    for (enum trace_register which = 0; which < REGISTER_COUNT; which++) {
        bool applies = (which < REGISTER_ETMCR) == is_etmv4;
        if (applies && registers[which].is_required && !set->is_given[which])
            return registers[which].name;
    }
    return NULL;
}

struct trace_unit register_set_unit(const struct register_set *set, enum trace_protocol protocol)
{
    uint32_t values[REGISTER_COUNT];
    for (enum trace_register which = 0; which < REGISTER_COUNT; which++) {
        uint32_t usual =
            protocol == PROTOCOL_ETE ? registers[which].usual_for_ete : registers[which].usual;
        values[which] = set->is_given[which] ? set->values[which] : usual;
    }
    struct trace_unit unit = {.settings.protocol = protocol, .has_trace_id = true};
    struct trace_settings *settings = &unit.settings;
    if (settings_are_etmv4(settings)) {
        unit.trace_id = values[REGISTER_TRCTRACEIDR] % TRACE_ID_COUNT;
        settings->config = values[REGISTER_TRCCONFIGR];
        settings->idr0 = values[REGISTER_TRCIDR0];
        settings->idr1 = values[REGISTER_TRCIDR1];
        settings->idr2 = values[REGISTER_TRCIDR2];
        settings->idr8 = values[REGISTER_TRCIDR8];
        settings->devarch = protocol == PROTOCOL_ETE ? values[REGISTER_TRCDEVARCH] : 0;
    } else {
        unit.trace_id = values[REGISTER_ETMTRACEIDR] % TRACE_ID_COUNT;
        settings->config = values[REGISTER_ETMCR];
        settings->idr0 = values[REGISTER_ETMCCER];
        settings->idr1 = values[REGISTER_ETMIDR];
    }
    trace_settings_settle_protocol(settings);
    return unit;
}

bool core_profile_find(const char *type, enum core_profile *profile)
{
    // The first that matches counts.
    static const struct {
        const char *pattern;
        enum core_profile profile;
    } types[] = {
        {"Cortex-M[01347]", PROFILE_V7M}, {"Cortex-M[01347][!0-9]*", PROFILE_V7M},
        {"ARMv[67]*-M*", PROFILE_V7M},    {"Cortex-M*", PROFILE_V8M},
        {"ARMv*-M*", PROFILE_V8M},        {"Cortex-R*", PROFILE_R},
        {"ARMv*-R*", PROFILE_R},          {"Cortex-[AX]*", PROFILE_A},
        {"Neoverse*", PROFILE_A},         {"ARMv*", PROFILE_A},
        {"ARM-AA64*", PROFILE_A},
    };
    *profile = PROFILE_A;
    for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
        if (fnmatch(types[i].pattern, type, FNM_CASEFOLD) == 0) {
            *profile = types[i].profile;
            return true;
        }
    }
    return false;
}

bool c_number_parse(const char *text, uint64_t *number)
{
    char *end = NULL;
    errno = 0;
    *number = strtoull(text, &end, 0);
    return isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
}
