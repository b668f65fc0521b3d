#include "auxtrace/sync_survey.h"

#include "auxtrace/tpiu.h"

#define READ_BYTES (64 * KIB)
#define SAMPLE_BYTES (256 * KIB)

enum {
    SYNC_LAST_BYTE = 0x80,
    ETMV4_SYNC_ZEROS = 11,
    OLDER_SYNC_ZEROS = 5,
    FEW_FAULTS = 4,
    FORBIDDEN_ID = 0x7f, // what a port's sync words look like in a frame
};

struct survey {
    unsigned sync_zeros;
    bool stops_at_sync; // it asks only whether each ID has one
    uint8_t id;
    uint64_t barriers;
    struct id_survey by_id[TRACE_ID_COUNT + 1];
    unsigned zeros[TRACE_ID_COUNT + 1]; // the last bytes of each ID
};

static struct survey survey_for(enum trace_protocol protocol)
{
    bool is_etmv4 = settings_are_etmv4(&(struct trace_settings){.protocol = protocol});
    return (struct survey){.sync_zeros = is_etmv4 ? ETMV4_SYNC_ZEROS : OLDER_SYNC_ZEROS,
                           .id = TRACE_ID_NOT_YET_SEEN};
}

static void take_byte(struct survey *survey, uint8_t id, uint8_t byte)
{
    unsigned *zeros = &survey->zeros[id];
    survey->by_id[id].bytes++;
    survey->by_id[id].syncs += byte == SYNC_LAST_BYTE && *zeros == survey->sync_zeros;
    *zeros = byte ? 0 : *zeros + (*zeros < survey->sync_zeros);
}

static void take_frames(struct survey *survey, const uint8_t *bytes, size_t size)
{
    for (size_t at = 0; at + FRAME_BYTES <= size; at += FRAME_BYTES) {
        const uint8_t *frame = bytes + at;
        if (survey->stops_at_sync && survey->by_id[survey->id].syncs && !frame_changes_id(frame))
            continue;
        if (frame_is_barrier(frame)) {
            survey->barriers++;
            survey->id = TRACE_ID_NOT_YET_SEEN;
            continue;
        }
        struct frame_contents contents;
        frame_unpack(frame, &survey->id, &contents);
        for (size_t i = 0; i < contents.count; i++)
            take_byte(survey, contents.owners[i], contents.bytes[i]);
    }
}

struct error *sync_survey_ids(const struct source *frames, enum trace_protocol protocol,
                              struct id_survey by_id[TRACE_ID_COUNT])
{
    struct survey survey = survey_for(protocol);
    survey.stops_at_sync = true;
    uint8_t bytes[READ_BYTES];
    for (uint64_t offset = 0; offset < frames->size; offset += READ_BYTES) {
        size_t size = (size_t)min_u64(READ_BYTES, frames->size - offset);
        TRY(source_read(frames, offset, bytes, size));
        take_frames(&survey, bytes, size);
    }
    for (unsigned id = 0; id < TRACE_ID_COUNT; id++) {
        if (trace_id_is_source(id))
            by_id[id] = survey.by_id[id];
    }
    return NULL;
}

/** A wrong framing finds those sync points that it happens to leave whole, so it finds fewer. */
struct fit {
    uint64_t syncs;
    uint64_t
        faults; // IDs that never sync or are forbidden, and frames that a port's sync cuts short
};

static struct error *measure_fit(const byte_vec *sample, enum trace_protocol protocol,
                                 enum framing framing, struct fit *fit)
{
    struct survey survey = survey_for(protocol);
    struct error *error = NULL;
    if (framing == FRAMING_STREAM) {
        VEC_FOR (byte, sample)
            take_byte(&survey, 1, *byte);
    } else if (framing == FRAMING_FRAMES) {
        take_frames(&survey, sample->items, sample->count);
        survey.barriers = 0; // here they only mark a wrap
    } else {
        byte_vec frames = {0};
        error = tpiu_extract_sample(sample, framing == FRAMING_DSTREAM, &frames);
        take_frames(&survey, frames.items, frames.count);
        VEC_FREE(&frames);
    }
    *fit = (struct fit){.faults = survey.barriers + (survey.by_id[FORBIDDEN_ID].bytes > 0)};
    for (unsigned id = 0; id < TRACE_ID_COUNT; id++) {
        if (!trace_id_is_source(id))
            continue;
        fit->syncs += survey.by_id[id].syncs;
        fit->faults += survey.by_id[id].bytes && !survey.by_id[id].syncs;
    }
    return error;
}

/**
 * Frames can leave every sync point whole, and a stream then has as many. But a stream that is read
 * as frames loses most of its own, and is scattered over many IDs.
 */
static bool is_framed(struct fit framed, struct fit stream)
{
    return framed.syncs > stream.syncs ||
           (framed.syncs * 2 >= stream.syncs && framed.faults <= FEW_FAULTS);
}

static struct error *choose_framing(const byte_vec *sample, enum trace_protocol protocol,
                                    enum framing *framing)
{
    struct fit fits[FRAMING_STREAM + 1];
    for (enum framing each = FRAMING_FRAMES; each <= FRAMING_STREAM; each++)
        TRY(measure_fit(sample, protocol, each, &fits[each]));

    enum framing best = *framing == FRAMING_STREAM ? FRAMING_FRAMES : *framing;
    for (enum framing other = FRAMING_FRAMES; other < FRAMING_STREAM; other++) {
        if (fits[other].syncs > fits[best].syncs ||
            (fits[other].syncs == fits[best].syncs && fits[other].faults < fits[best].faults))
            best = other;
    }
    if (!is_framed(fits[best], fits[FRAMING_STREAM]))
        best = FRAMING_STREAM;
    if (fits[best].syncs)
        *framing = best;
    return NULL;
}

struct error *sync_survey_framing(const struct source *file, enum trace_protocol protocol,
                                  enum framing *framing)
{
    byte_vec sample = {0};
    struct error *error =
        extent_load(&(struct extent){file, 0, min_u64(file->size, SAMPLE_BYTES)}, &sample);
    if (!error)
        error = choose_framing(&sample, protocol, framing);
    VEC_FREE(&sample);
    return error;
}
