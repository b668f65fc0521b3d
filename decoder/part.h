// Decodes one part of an ETMv4 or ETE stream: finds sync, keeps damage from the engine, and decides
// where this part takes over from the one before and hands over to the one after.
#pragma once

#include "decoder/engine.h"

MUST_CHECK struct error *part_decode(const struct decoder_input *input,
                                     struct packet_reader *reader, struct engine *engine,
                                     struct flow *flow);
