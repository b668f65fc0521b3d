#include "decoder/tree.h"

#include <pthread.h>
#include <string.h>

enum {
    ANY_TRACE_ID = 0x10, // a tree with a single source wants one, and never looks at it
    TRCIDR0_TIMESTAMP_MARKERS = 1 << 23,
    ETM_VERSION_BITS = 0xff0, // of TRCIDR1
};

// OpenCSD keeps all trees of the process in lists that it does not lock.
static pthread_mutex_t opencsd_lock = PTHREAD_MUTEX_INITIALIZER;

static ocsd_arch_version_t architecture_of(const struct trace_settings *settings)
{
    if (settings->profile == PROFILE_V7M || !settings_are_etmv4(settings))
        return ARCH_V7;
    // The newest: a core never runs the instructions that it lacks.
    return settings->profile == PROFILE_V8M ? ARCH_V8 : ARCH_AA64;
}

static ocsd_core_profile_t profile_of(const struct trace_settings *settings)
{
    if (settings->profile == PROFILE_A)
        return profile_CortexA;
    return settings->profile == PROFILE_R ? profile_CortexR : profile_CortexM;
}

/** ETE goes in as ETMv5, because before OpenCSD 1.7.1 an "ETE" decoder takes no packet callback. */
static ocsd_etmv4_cfg etmv4_config(const struct trace_settings *settings)
{
    ocsd_etmv4_cfg config = {
        // With this bit OpenCSD drops timestamps until a marker, and the engines would differ.
        .reg_idr0 = settings->idr0 & ~(uint32_t)TRCIDR0_TIMESTAMP_MARKERS,
        .reg_idr1 = settings->idr1,
        .reg_idr2 = settings->idr2,
        .reg_idr8 = settings->idr8,
        .reg_configr = settings->config,
        .reg_traceidr = ANY_TRACE_ID,
        .arch_ver = architecture_of(settings),
        .core_prof = profile_of(settings),
    };
    if (settings->protocol == PROTOCOL_ETE)
        config.reg_idr1 = (settings->idr1 & ~(uint32_t)ETM_VERSION_BITS) |
                          bit_field(settings->devarch, 15, 12) << 8 |
                          bit_field(settings->devarch, 19, 16) << 4;
    return config;
}

static ocsd_err_t create_decoder(dcd_tree_handle_t handle, const struct trace_settings *settings,
                                 int flags, unsigned char *id)
{
    if (settings_are_etmv4(settings)) {
        ocsd_etmv4_cfg config = etmv4_config(settings);
        return ocsd_dt_create_decoder(handle, OCSD_BUILTIN_DCD_ETMV4I, flags, &config, id);
    }
    if (settings->protocol == PROTOCOL_PTM) {
        ocsd_ptm_cfg config = {settings->idr1, settings->config,          settings->idr0,
                               ANY_TRACE_ID,   architecture_of(settings), profile_of(settings)};
        return ocsd_dt_create_decoder(handle, OCSD_BUILTIN_DCD_PTM, flags, &config, id);
    }
    ocsd_etmv3_cfg config = {settings->idr1, settings->config,          settings->idr0,
                             ANY_TRACE_ID,   architecture_of(settings), profile_of(settings)};
    return ocsd_dt_create_decoder(handle, OCSD_BUILTIN_DCD_ETMV3, flags, &config, id);
}

static ocsd_err_t add_code_reader(const struct tree_pool *pool, dcd_tree_handle_t handle)
{
    // In the last bytes of memory a sum wraps in OpenCSD's cache, which then reads far outside it.
    const uint64_t last_address = UINT64_MAX - 4 * KIB;
    return ocsd_dt_add_callback_mem_acc(handle, 0, last_address, OCSD_MEM_SPACE_ANY,
                                        pool->read_code, pool->context);
}

static ocsd_err_t tree_set_up(const struct tree_pool *pool, const struct tree *tree)
{
    unsigned char id;
    int flags = pool->on_packet ? OCSD_CREATE_FLG_PACKET_PROC : OCSD_CREATE_FLG_FULL_DECODER;
    ocsd_err_t status = create_decoder(tree->handle, &tree->settings, flags, &id);
    if (status != OCSD_OK)
        return status;
    if (pool->on_packet)
        return ocsd_dt_attach_packet_callback(tree->handle, id, OCSD_C_API_CB_PKT_MON,
                                              (void *)pool->on_packet, pool->context);
    status = ocsd_dt_set_gen_elem_outfn(tree->handle, pool->on_element, pool->context);
    return status == OCSD_OK ? add_code_reader(pool, tree->handle) : status;
}

static struct error *tree_create(const struct tree_pool *pool, struct tree *tree)
{
    // Its structs change from version to version under one soname.
    if (ocsd_get_version() != OCSD_VER_NUM)
        return error_new(ERROR_UNSUPPORTED,
                         "etmscope was built with OpenCSD %s, but %s is installed; build it again",
                         OCSD_VER_STRING, ocsd_get_version_str());

    static bool is_logger_off;
    pthread_mutex_lock(&opencsd_lock);
    // Otherwise threads that meet bad packets race to store the last error.
    if (!is_logger_off)
        is_logger_off = ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0) == OCSD_OK;
    tree->handle = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
    ocsd_err_t status = tree->handle ? tree_set_up(pool, tree) : OCSD_ERR_MEM;
    if (status != OCSD_OK && tree->handle)
        ocsd_destroy_dcd_tree(tree->handle);
    pthread_mutex_unlock(&opencsd_lock);
    if (status == OCSD_OK)
        return NULL;

    char reason[160];
    ocsd_err_str(status, reason, sizeof(reason));
    reason[strcspn(reason, "\n")] = '\0';
    return error_new(ERROR_UNSUPPORTED, "OpenCSD cannot decode %s with configuration %#x: %s",
                     trace_protocol_name(tree->settings.protocol), tree->settings.config, reason);
}

struct error *tree_pool_get(struct tree_pool *pool, const struct trace_settings *settings,
                            dcd_tree_handle_t *handle)
{
    VEC_FOR (tree, &pool->trees) {
        if (memcmp(&tree->settings, settings, sizeof(*settings)) == 0) {
            tree_signal(tree->handle, OCSD_OP_RESET);
            *handle = tree->handle;
            return NULL;
        }
    }
    struct tree tree = {.settings = *settings};
    TRY_ALLOC(VEC_RESERVE(&pool->trees, 1));
    TRY(tree_create(pool, &tree));
    pool->trees.items[pool->trees.count++] = tree;
    *handle = tree.handle;
    return NULL;
}

void tree_pool_free(struct tree_pool *pool)
{
    pthread_mutex_lock(&opencsd_lock);
    VEC_FOR (tree, &pool->trees)
        ocsd_destroy_dcd_tree(tree->handle);
    pthread_mutex_unlock(&opencsd_lock);
    VEC_FREE(&pool->trees);
}

bool tree_feed(dcd_tree_handle_t handle, size_t offset, const uint8_t *bytes, size_t size)
{
    uint32_t used = 0;
    ocsd_datapath_resp_t response = ocsd_dt_process_data(
        handle, OCSD_OP_DATA, (ocsd_trc_index_t)offset, (uint32_t)size, bytes, &used);
    // Our callbacks never ask it to wait, so it stops early only when it has failed.
    return OCSD_DATA_RESP_IS_CONT(response) && used == size;
}

void tree_signal(dcd_tree_handle_t handle, ocsd_datapath_op_t operation)
{
    ocsd_dt_process_data(handle, operation, 0, 0, NULL, NULL);
}

bool tree_forget_code(const struct tree_pool *pool, dcd_tree_handle_t handle)
{
    // The C API has no other way, and a reset does not do it.
    pthread_mutex_lock(&opencsd_lock);
    ocsd_dt_remove_mem_acc(handle, 0, OCSD_MEM_SPACE_ANY);
    ocsd_err_t status = add_code_reader(pool, handle);
    pthread_mutex_unlock(&opencsd_lock);
    return status == OCSD_OK;
}
