#include "timeline/scopes.h"

enum {
    ASID_BITS = 8, // a 32-bit kernel writes the TID above the ASID
    MAX_KEPT_SCOPES = 4096,
};

struct span {
    uint64_t earliest;
    uint64_t latest;
};

static bool kernel_is_32_bit(const struct scopes *scopes)
{
    const char *arch = scopes->capture->facts.arch;
    // A 64-bit kernel calls itself armv8l to a 32-bit perf.
    if (arch && strncmp(arch, "arm", strlen("arm")) == 0)
        return strcmp(arch, "arm64") != 0 && strcmp(arch, "armv8l") != 0;
    return !arch && !settings_are_etmv4(&scopes->stream->unit->settings);
}

/** Registers that were not set by perf may trace a real VMID, and a context ID beside it. */
static bool vmid_names_thread(const struct scopes *scopes, const struct pe_context *pe)
{
    const struct trace_settings *settings = &scopes->stream->unit->settings;
    if (!scopes->capture->machine->is_flat)
        return settings_have_thread_in_vmid(settings);
    return settings_have(settings, TRCCONFIGR_VMID_IS_CONTEXTIDR_EL2, 0) && pe->has_vmid &&
           !(pe->has_context_id && pe->context_id);
}

/** The thread that the trace or its ring names, or NO_THREAD. */
static int32_t named_tid(const struct scopes *scopes, const struct pe_context *pe)
{
    if (vmid_names_thread(scopes, pe)) {
        if (pe->has_vmid)
            return (int32_t)pe->vmid;
    } else if (pe->has_context_id) {
        return (int32_t)(pe->context_id >> (kernel_is_32_bit(scopes) ? ASID_BITS : 0));
    }
    return scopes->stream->piece->ring->tid;
}

/** Only a CPU with FEAT_TRF, which ETE and virtual timestamps imply, can leave guests out. */
static bool may_trace_guests(const struct scopes *scopes)
{
    const struct trace_unit *unit = scopes->stream->unit;
    const struct perf_attr *attr = scopes->capture->trace_attr;
    bool has_filter = unit->settings.protocol == PROTOCOL_ETE || unit->virtual_counter;
    return !(has_filter && attr && bit_is_set(attr->flags, ATTR_EXCLUDE_GUEST));
}

/** A host kernel that puts TIDs in the VMID runs at EL2. Under any other, no guest can be told. */
static bool is_in_guest(struct scopes *scopes, const struct pe_context *pe)
{
    const struct machine *machine = scopes->capture->machine;
    if (machine->is_flat || !settings_have_thread_in_vmid(&scopes->stream->unit->settings))
        return false;
    int32_t tid = named_tid(scopes, pe);
    const struct thread *thread = machine_find_thread(machine, tid, scopes->place->latest);
    return guests_take_context(&scopes->guests, tid, pe->exception_level,
                               thread && thread->is_named_as_vcpu && may_trace_guests(scopes));
}

static enum privilege privilege_of(struct scopes *scopes, const struct pe_context *pe)
{
    if (is_in_guest(scopes, pe))
        return PRIVILEGE_GUEST;
    return pe->exception_level > 0 ? PRIVILEGE_KERNEL : PRIVILEGE_USER;
}

/** Fills in @scope for @span. Returns whether a shorter span could give another answer. */
static bool scope_for_span(const struct scopes *scopes, const struct pe_context *pe,
                           struct span span, struct scope *scope)
{
    const struct machine *machine = scopes->capture->machine;
    bool is_contested = false;
    scope->tid = named_tid(scopes, pe);
    if (scope->tid == NO_THREAD)
        scope->tid = schedule_find(&machine->schedule, scopes->stream->cpu, span.earliest,
                                   span.latest, scope->privilege != PRIVILEGE_USER, &is_contested);

    const struct thread *thread = machine_find_thread(machine, scope->tid, span.latest);
    scope->thread = thread;
    scope->pid = thread ? thread->process->pid : -1;
    scope->is_ambiguous = thread && thread->earlier && thread->born > span.earliest &&
                          thread->earlier->exited > span.earliest;

    const struct maps *maps = thread ? &thread->process->maps : NULL;
    if (scope->privilege != PRIVILEGE_USER)
        maps = scope->privilege == PRIVILEGE_KERNEL ? &machine->kernel_maps : &machine->guest_maps;
    if (machine->is_flat)
        maps = &machine->kernel_maps;
    scope->view = maps_view(maps, span.earliest, span.latest);
    if (scope->may_be_kernel)
        scope->kernel_view = maps_view(&machine->kernel_maps, span.earliest, span.latest);
    return is_contested || scope->is_ambiguous || scope->view.earliest != scope->view.latest;
}

static bool views_equal(const struct map_view *a, const struct map_view *b)
{
    return a->maps == b->maps && a->earliest == b->earliest && a->latest == b->latest;
}

/** Equal scopes are one object, by which the decoder knows that the code it has found still holds.
 */
static const struct scope *intern(struct scopes *scopes, const struct scope *wanted)
{
    uint64_t key = table_key_pair((int32_t)wanted->privilege, wanted->tid);
    struct scope *first = table_get(&scopes->by_tid, key, wanted->view.latest);
    for (struct scope *scope = first; scope; scope = scope->sibling) {
        if (scope->thread == wanted->thread && scope->is_ambiguous == wanted->is_ambiguous &&
            scope->may_be_kernel == wanted->may_be_kernel &&
            views_equal(&scope->view, &wanted->view) &&
            views_equal(&scope->kernel_view, &wanted->kernel_view))
            return scope;
    }
    struct scope *scope = arena_copy(&scopes->storage, wanted, sizeof(*wanted));
    if (!scope || !table_put(&scopes->by_tid, key, wanted->view.latest, scope))
        return NULL;
    scope->sibling = first;
    return scope;
}

static uint64_t time_or(const struct scopes *scopes, uint64_t timestamp, uint64_t otherwise)
{
    if (!timestamp)
        return otherwise;
    return clamp_u64(clock_time_of(scopes->clock, timestamp), scopes->place->floor,
                     scopes->place->latest);
}

/** Sums ask for the time only to find what a thread was called, and in which cgroup it was. */
static bool needs_dates(const struct scopes *scopes, int32_t tid)
{
    return scopes->clock->needs_order ||
           (scopes->clock->kind == TIME_EXACT &&
            machine_thread_changes(scopes->capture->machine, tid, scopes->place->floor,
                                   scopes->place->latest));
}

static struct scope_choice choose_scope(void *context, const struct pe_context *pe,
                                        struct lookahead *lookahead)
{
    struct scopes *scopes = context;
    struct scope scope = {
        .privilege = privilege_of(scopes, pe),
        .may_be_kernel = pe->exception_level == EXCEPTION_LEVEL_UNKNOWN,
    };
    bool is_exact = scopes->clock->kind == TIME_EXACT;
    struct span span = {scopes->place->earliest, scopes->place->latest};
    if (is_exact)
        span.earliest = time_or(scopes, lookahead_last_timestamp(lookahead), scopes->place->floor);

    // Mostly nothing changes in the rest of the piece, and there is no need to read ahead.
    bool follows_time = scope_for_span(scopes, pe, span, &scope) && is_exact;
    if (follows_time) {
        struct timestamp_bounds bounds = lookahead_bounds(lookahead);
        span.earliest = time_or(scopes, bounds.earliest, span.earliest);
        span.latest = max_u64(time_or(scopes, bounds.latest, span.latest), span.earliest);
        scope_for_span(scopes, pe, span, &scope);
    }
    return (struct scope_choice){
        .scope = intern(scopes, &scope),
        .follows_time = follows_time,
        .is_undated = !needs_dates(scopes, scope.tid),
    };
}

static struct code_region find_code(void *context, const void *opaque_scope, uint64_t address)
{
    (void)context;
    const struct scope *scope = opaque_scope;
    struct map_match match = map_view_find(&scope->view, address);
    if (!match.map && scope->may_be_kernel)
        match = map_view_find(&scope->kernel_view, address);
    const struct map *map = match.map;
    struct code_region region = {match.start, match.end, NULL, GAP_MISSING_CODE, map};
    if (match.is_ambiguous || (scope->is_ambiguous && scope->privilege == PRIVILEGE_USER))
        region.fault = GAP_AMBIGUOUS_CODE;
    if (!map || region.fault == GAP_AMBIGUOUS_CODE)
        return region;

    uint64_t offset = map_offset_of(map, address);
    const struct segment *segment = image_segment_at(map->image, offset);
    if (!segment) {
        const struct image_code *code = image_code(map->image);
        if (code->segments.count) // the map is longer than its file; only this address is known bad
            return (struct code_region){address, address + 1, NULL, GAP_MISSING_CODE, map};
        region.fault = code->finding.fault;
        return region;
    }
    if (!map->image->was_decoded)
        map->image->was_decoded = true;
    uint64_t before = min_u64(offset - segment->offset, address - match.start);
    uint64_t after = min_u64(segment->size - (offset - segment->offset), match.end - address);
    return (struct code_region){
        .start = address - before,
        .end = address + after,
        .bytes = segment->bytes + (offset - segment->offset - before),
        // If the code is surely right, then it is the trace that is damaged.
        .fault = image_is_verified(map->image) ? GAP_BAD_PACKET : GAP_WRONG_CODE,
        .origin = map,
    };
}

struct decoder_host scopes_begin(struct scopes *scopes, const struct capture *capture,
                                 const struct clock *clock, const struct stream *stream)
{
    if (scopes->by_tid.count > MAX_KEPT_SCOPES)
        scopes_free(scopes);
    scopes->capture = capture;
    scopes->clock = clock;
    scopes->stream = stream;
    scopes->place = capture_place_of(capture, stream);
    guests_free(&scopes->guests);
    return (struct decoder_host){scopes, choose_scope, find_code};
}

void scopes_free(struct scopes *scopes)
{
    guests_free(&scopes->guests);
    table_free(&scopes->by_tid);
    arena_free(&scopes->storage);
}
