#include "export/syscalls/syscall_arguments.h"

#include "analysis/syscalls/constants.h"
#include "base/text.h"

#include <arpa/inet.h>

enum {
    LONGEST_CHARACTER = 4,
    FUTEX_WAIT_ARGUMENTS = 4,
    FUTEX_WAKE_ARGUMENTS = 3,
};

void syscall_write_bytes(struct output *output, struct cursor bytes, size_t limit)
{
    size_t size = limit ? (size_t)min_u64(bytes.left, limit) : bytes.left;
    for (size_t at = 0, length; at < size; at += length) {
        char character[LONGEST_CHARACTER + 1] = {(char)bytes.at[at]};
        length = 1;
        if (character[0] >= ' ' && character[0] <= '~') {
            output_char(output, character[0]);
            continue;
        }
        memcpy(character, bytes.at + at, (size_t)min_u64(size - at, LONGEST_CHARACTER));
        size_t printable = character[0] ? text_printable_length(character) : 0;
        if (printable) {
            output_bytes(output, character, length = printable);
        } else {
            output_string(output, "\\x");
            output_hex(output, bytes.at[at], 2, '0');
        }
    }
    if (size < bytes.left)
        output_string(output, "...");
}

static void write_hex(struct output *output, uint64_t value)
{
    if (value)
        output_string(output, "0x");
    output_hex(output, value, 0, ' ');
}

static void write_pointer(struct output *output, uint64_t value)
{
    if (value)
        write_hex(output, value);
    else
        output_string(output, "NULL");
}

static void write_name(struct output *output, const char *name, size_t limit)
{
    if (*name)
        syscall_write_bytes(output, cursor_over(name, strlen(name)), limit);
    else
        output_string(output, "\"\"");
}

/** What has no name comes last, as a number. */
static void write_constant(struct output *output, enum syscall_abi abi, enum argument_type type,
                           uint32_t value)
{
    const struct vocabulary *vocabulary = vocabulary_of(type);
    const char *choice = constant_name(vocabulary->choices, abi, value & vocabulary->choice_mask);
    const char *separator = choice ? "|" : "";
    uint32_t rest = choice ? value & ~vocabulary->choice_mask : value;
    if (choice)
        output_string(output, choice);
    for (const struct constant *flag = vocabulary->flags; rest && flag && flag->name; flag++) {
        if ((rest & flag->value) != flag->value || !abi_is_in(abi, flag->abis))
            continue;
        output_string(output, separator);
        output_string(output, flag->name);
        separator = "|";
        rest &= ~flag->value;
    }
    if (!rest) {
        if (!*separator)
            output_string(output, vocabulary->zero ? vocabulary->zero : "0");
        return;
    }
    output_string(output, separator);
    if (vocabulary->flags || vocabulary->is_hex)
        write_hex(output, rest);
    else
        output_signed(output, (int32_t)rest, 0, ' ');
}

static void write_number_member(struct output *output, const char *name, uint32_t value)
{
    output_printf(output, ", %s: %u", name, value);
}

static void write_ip_address(struct output *output, struct cursor *address, bool is_version_6)
{
    uint16_t port = __builtin_bswap16(cursor_u16(address));
    cursor_skip(address, is_version_6 ? sizeof(uint32_t) : 0); // the flow label
    const uint8_t *bytes =
        cursor_bytes(address, is_version_6 ? sizeof(struct in6_addr) : sizeof(struct in_addr));
    char text[INET6_ADDRSTRLEN];
    if (bytes && inet_ntop(is_version_6 ? AF_INET6 : AF_INET, bytes, text, sizeof(text)))
        output_printf(output, ", port: %u, addr: %s", port, text);
}

/** A name that begins with a NUL is abstract, and all its bytes count. */
static void write_local_address(struct output *output, struct cursor address, size_t limit)
{
    if (!address.left)
        return;
    output_string(output, ", path: ");
    if (address.at[0]) {
        address.left = strnlen((const char *)address.at, address.left);
    } else {
        output_char(output, '@');
        cursor_skip(&address, 1);
    }
    syscall_write_bytes(output, address, limit);
}

/** Netlink and vsock addresses: padding, and two numbers. */
static void write_two_numbers(struct output *output, struct cursor *address, const char *first_name,
                              const char *second_name)
{
    cursor_u16(address);
    uint32_t first = cursor_u32(address);
    uint32_t second = cursor_u32(address);
    if (address->overrun)
        return;
    write_number_member(output, first_name, first);
    write_number_member(output, second_name, second);
}

static void write_socket_address(struct output *output, enum syscall_abi abi, struct cursor address,
                                 size_t limit)
{
    uint16_t family = cursor_u16(&address);
    if (address.overrun) {
        output_string(output, "{ [too short] }");
        return;
    }
    output_string(output, "{ .family: ");
    write_constant(output, abi, ARG_FAMILY, family);
    if (family == TRACED_AF_INET || family == TRACED_AF_INET6)
        write_ip_address(output, &address, family == TRACED_AF_INET6);
    else if (family == TRACED_AF_LOCAL)
        write_local_address(output, address, limit);
    else if (family == TRACED_AF_NETLINK)
        write_two_numbers(output, &address, "pid", "groups");
    else if (family == TRACED_AF_VSOCK)
        write_two_numbers(output, &address, "port", "cid");
    output_string(output, address.overrun ? ", [too short] }" : " }");
}

static void write_descriptor(struct output *output, const struct call *call, size_t index,
                             size_t limit)
{
    int32_t number = (int32_t)call->arguments[index];
    if (number == TRACED_AT_FDCWD && call_argument_type(call, index) == ARG_DIRFD) {
        output_string(output, "CWD");
        return;
    }
    output_signed(output, number, 0, ' ');
    const char *name = call_detail(call, index);
    if (name) {
        output_char(output, '<');
        write_name(output, name, limit);
        output_char(output, '>');
    }
}

static void write_mode(struct output *output, uint16_t mode)
{
    char digits[8];
    size_t count = 0;
    for (; mode; mode >>= 3)
        digits[count++] = (char)('0' + (mode & 7));
    output_char(output, '0');
    while (count > 0)
        output_char(output, digits[--count]);
}

static void write_written_data(struct output *output, struct cursor data, uint64_t whole_size,
                               size_t limit)
{
    data.left = (size_t)min_u64(data.left, limit ? limit : WRITTEN_DATA_DEFAULT_BYTES);
    output_char(output, '"');
    syscall_write_bytes(output, data, 0);
    output_string(output, data.left < whole_size ? "\"..." : "\"");
}

/** A pointer, or what it points at if that is known. */
static void write_target(struct output *output, const struct call *call, size_t index,
                         const struct argument_style *style)
{
    enum argument_type type = call_argument_type(call, index);
    const char *detail = call_detail(call, index);
    if (!detail || (type == ARG_WRITTEN_DATA && !style->shows_written_data)) {
        write_pointer(output, call->arguments[index]);
        return;
    }
    struct cursor bytes = cursor_over(detail, call->details[index].count - 1);
    if (type == ARG_SOCKET_ADDRESS)
        write_socket_address(output, call->syscall->abi, bytes, style->string_limit);
    else if (type == ARG_WRITTEN_DATA)
        write_written_data(output, bytes, call->arguments[index + 1], style->string_limit);
    else
        write_name(output, detail, style->string_limit);
}

/** The type of an argument that depends on others. ARG_NONE if the call does not read it. */
static enum argument_type type_in_this_call(const struct call *call, size_t index)
{
    enum argument_type type = call_argument_type(call, index);
    uint32_t first = (uint32_t)call->arguments[0];
    uint32_t second = (uint32_t)call->arguments[1];
    if (type == ARG_CREATE_MODE)
        return call->arguments[index - 1] & (TRACED_O_CREAT | TRACED_O_TMPFILE_BIT) ? ARG_MODE
                                                                                    : ARG_NONE;
    if (type == ARG_PROTOCOL)
        return first == TRACED_AF_INET || first == TRACED_AF_INET6 ? ARG_IP_PROTOCOL : ARG_INT;
    if (type == ARG_FCNTL_VALUE) {
        if (second == TRACED_F_GETFD || second == TRACED_F_GETFL)
            return ARG_NONE;
        if (second == TRACED_F_DUPFD || second == TRACED_F_DUPFD_CLOEXEC)
            return ARG_INT;
        return second == TRACED_F_SETFD   ? ARG_FD_FLAGS
               : second == TRACED_F_SETFL ? ARG_OPEN_FLAGS
                                          : ARG_HEX;
    }
    if (call_argument_type(call, 1) == ARG_FUTEX_OPERATION) {
        uint32_t operation = second & vocabulary_of(ARG_FUTEX_OPERATION)->choice_mask;
        if ((operation == TRACED_FUTEX_WAIT && index >= FUTEX_WAIT_ARGUMENTS) ||
            (operation == TRACED_FUTEX_WAKE && index >= FUTEX_WAKE_ARGUMENTS))
            return ARG_NONE;
    }
    return type;
}

static void write_value(struct output *output, const struct call *call, size_t index,
                        enum argument_type type, const struct argument_style *style)
{
    uint64_t value = call->arguments[index];
    enum syscall_abi abi = call->syscall->abi;
    switch (type) {
    case ARG_INT:
        output_signed(output, (int32_t)value, 0, ' ');
        break;
    case ARG_UNSIGNED:
        output_decimal(output, (uint32_t)value, 0, ' ');
        break;
    case ARG_LONG:
    case ARG_OFFSET:
        output_signed(output,
                      type == ARG_LONG && abi_is_32_bit(abi) ? (int32_t)value : (int64_t)value, 0,
                      ' ');
        break;
    case ARG_SIZE:
        output_decimal(output, value, 0, ' ');
        break;
    case ARG_HEX:
        write_hex(output, value);
        break;
    case ARG_FD:
    case ARG_DIRFD:
        write_descriptor(output, call, index, style->string_limit);
        break;
    case ARG_MODE:
        write_mode(output, (uint16_t)value);
        break;
    case ARG_POINTER:
    case ARG_PATH:
    case ARG_STRING:
    case ARG_SOCKET_ADDRESS:
    case ARG_WRITTEN_DATA:
        write_target(output, call, index, style);
        break;
    default:
        write_constant(output, abi, type, (uint32_t)value);
    }
}

/** Without a format that declares them, all six registers: some may be stale. */
static void write_registers(struct output *output, const struct call *call)
{
    static const struct declared_arguments numbered = {
        SYSCALL_ARGUMENTS, {"arg0", "arg1", "arg2", "arg3", "arg4", "arg5"}};
    const struct declared_arguments *declared = call->declared ? call->declared : &numbered;
    for (size_t i = 0; i < declared->count; i++) {
        output_string(output, i ? ", " : "");
        output_text(output, declared->names[i]);
        output_string(output, ": ");
        write_hex(output, call->arguments[i]);
    }
}

void syscall_write_arguments(struct output *output, const struct call *call,
                             const struct argument_style *style)
{
    const struct signature *signature = call->syscall->signature;
    if (!signature) {
        write_registers(output, call);
        return;
    }
    for (size_t i = 0; call_argument_type(call, i) != ARG_NONE; i++) {
        enum argument_type type = type_in_this_call(call, i);
        if (type == ARG_NONE)
            return;
        output_string(output, i ? ", " : "");
        output_string(output, signature->parameters[i].name);
        output_string(output, ": ");
        write_value(output, call, i, type, style);
    }
}

void syscall_write_result(struct output *output, const struct call *call)
{
    uint64_t error = -(uint64_t)call->result;
    // Some architectures number their errors otherwise.
    const char *name = call->syscall->abi == ABI_UNKNOWN ? NULL : abi_error_name(error);
    if (!call_has_failed(call) && call->syscall->role == ROLE_GIVES_ADDRESS) {
        write_hex(output, abi_is_32_bit(call->syscall->abi) ? (uint32_t)call->result
                                                            : (uint64_t)call->result);
    } else if (!call_has_failed(call)) {
        output_signed(output, call->result, 0, ' ');
    } else if (!name) {
        output_string(output, "-1 errno ");
        output_decimal(output, error, 0, ' ');
    } else {
        bool is_restart = abi_error_is_restart(error);
        output_string(output, is_restart ? "? " : "-1 ");
        output_string(output, name);
        output_string(output, " (");
        output_string(output, is_restart ? "interrupted by a signal" : strerror((int)error));
        output_char(output, ')');
    }
}
