#include "decoder/exceptions.h"

#define BIT(number) (UINT32_C(1) << (number))

/** Sets of the numbers below 32. */
struct numbering {
    uint32_t calls;
    uint32_t interrupts;
    uint32_t faults;
    enum exception_kind others;
};

static const struct numbering etmv4 = {
    .calls = BIT(2),
    // Reset, debug halt, SError, instruction and data debug, IRQ, FIQ.
    .interrupts = BIT(0) | BIT(1) | BIT(4) | BIT(6) | BIT(7) | BIT(14) | BIT(15),
    // Trap, alignment, instruction and data fault, and the implementation's own.
    .faults = BIT(3) | BIT(10) | BIT(11) | BIT(12) | UINT32_C(0xffff0000),
};

static const struct numbering etmv3 = {
    .calls = BIT(10),
    // Debug halt, asynchronous abort, reset, IRQ, FIQ.
    .interrupts = BIT(1) | BIT(4) | BIT(8) | BIT(14) | BIT(15),
    // SMC, Hyp, Jazelle, undefined instruction, prefetch abort, data fault, generic.
    .faults = BIT(2) | BIT(3) | BIT(5) | BIT(9) | BIT(11) | BIT(12) | BIT(13),
};

static const struct numbering etmv4_m_profile = {
    .calls = BIT(11),
    // HardFault, MemManage, BusFault, UsageFault, SecureFault, DebugMonitor.
    .faults = BIT(3) | BIT(4) | BIT(5) | BIT(6) | BIT(7) | BIT(12),
    .others = EXCEPTION_INTERRUPT,
};

static const struct numbering etmv3_m_profile = {
    .calls = BIT(11),
    // UsageFault, DebugMonitor, MemManage, HardFault, BusFault.
    .faults = BIT(9) | BIT(12) | BIT(13) | BIT(19) | BIT(21),
    .others = EXCEPTION_INTERRUPT,
};

enum exception_kind exception_classify(const struct trace_settings *settings,
                                       const struct pe_context *context, uint32_t number)
{
    bool is_m_profile = settings->profile == PROFILE_V7M || settings->profile == PROFILE_V8M;
    const struct numbering *numbering = is_m_profile ? &etmv3_m_profile : &etmv3;
    if (settings_are_etmv4(settings))
        numbering = is_m_profile ? &etmv4_m_profile : &etmv4;

    uint32_t bit = number < 32 ? BIT(number) : 0;
    // ETMv4 gives HVC and SMC the number of SVC, but only SVC can come from user space.
    if (numbering->calls & bit)
        return numbering == &etmv4 && context->exception_level > 0 ? EXCEPTION_FAULT
                                                                   : EXCEPTION_SYSTEM_CALL;
    if (numbering->interrupts & bit)
        return EXCEPTION_INTERRUPT;
    return numbering->faults & bit ? EXCEPTION_FAULT : numbering->others;
}
