// etmscope/common.h: the version, errors, and the names of gaps.
#include "api/convert.h"

SAME_VALUE(ERROR_NO_MEMORY);
SAME_VALUE(ERROR_SYSTEM);
SAME_VALUE(ERROR_FORMAT);
SAME_VALUE(ERROR_UNSUPPORTED);
SAME_VALUE(ERROR_USAGE);
SAME_VALUE(GAP_NONE);
SAME_VALUE(GAP_OVERFLOW);
SAME_VALUE(GAP_LOST_DATA);
SAME_VALUE(GAP_BAD_PACKET);
SAME_VALUE(GAP_UNSYNCED);
SAME_VALUE(GAP_UNKNOWN_ID);
SAME_VALUE(GAP_MISSING_CODE);
SAME_VALUE(GAP_WRONG_CODE);
SAME_VALUE(GAP_AMBIGUOUS_CODE);
SAME_VALUE(GAP_UNKNOWN_PATH);
_Static_assert(GAP_REASON_COUNT == ETMSCOPE_GAP_UNKNOWN_PATH + 1, "a reason has no public name");

const char *etmscope_version(void)
{
    return ETMSCOPE_VERSION;
}

enum etmscope_failure etmscope_error_code(const struct etmscope_error *error)
{
    return (enum etmscope_failure)((const struct error *)error)->code;
}

const char *etmscope_error_message(const struct etmscope_error *error)
{
    return ((const struct error *)error)->message;
}

void etmscope_error_free(struct etmscope_error *error)
{
    error_free((struct error *)error);
}

const char *etmscope_gap_name(uint32_t reason)
{
    return reason < GAP_REASON_COUNT ? gap_reason_name((enum gap_reason)reason) : "unknown";
}
