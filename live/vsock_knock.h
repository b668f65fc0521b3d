// Asks a guest for a vsock connection, only so that the request wakes it. Sends no data, and does
// not wait: whether the guest accepts or refuses, one of its vCPUs has had to run.
#pragma once

#include "base/error.h"

struct vsock_knock {
    uint32_t cid;
    uint32_t port; // 0 for one at which no program can listen

    int32_t tid; // of the thread that asked, which did nothing else and has ended
    int socket;
};

/** Fills in the last two members. After a success, the caller closes the socket. */
MUST_CHECK struct error *vsock_knock(struct vsock_knock *knock);
