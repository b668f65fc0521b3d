#include "live/vsock_knock.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <sys/socket.h>
#include <unistd.h>

// After <sys/socket.h>, whose types it needs.
#include <linux/vm_sockets.h>

static struct error *request_connection(const struct vsock_knock *knock)
{
    struct sockaddr_vm address = {
        .svm_family = AF_VSOCK,
        .svm_cid = knock->cid,
        .svm_port = knock->port ? knock->port : VMADDR_PORT_ANY,
    };
    if (connect(knock->socket, (const struct sockaddr *)&address, sizeof(address)) == 0 ||
        errno == EINPROGRESS || errno == ECONNRESET || errno == ECONNREFUSED)
        return NULL;
    return error_from_errno("cannot reach a guest with the CID %" PRIu32
                            " (it must run on this machine, with a vhost-vsock device)",
                            knock->cid);
}

static void *run_thread(void *context)
{
    struct vsock_knock *knock = context;
    knock->tid = gettid();
    return request_connection(knock);
}

/** On a thread of its own, since the caller's is not traced, and wakes others as it works. */
static struct error *request_on_new_thread(struct vsock_knock *knock)
{
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run_thread, knock);
    if (errno)
        return error_from_errno("cannot start a thread");
    void *error = NULL;
    pthread_join(thread, &error);
    return error;
}

struct error *vsock_knock(struct vsock_knock *knock)
{
    knock->socket = socket(AF_VSOCK, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (knock->socket < 0)
        return error_from_errno("cannot make a vsock socket (try `modprobe vhost_vsock`)");
    struct error *error = request_on_new_thread(knock);
    if (error)
        close(knock->socket);
    return error;
}
