// Reads a Perfetto trace with protoc, by a schema that owes nothing to export/views/perfetto.proto.
// It fails the test where Perfetto would drop something or leave a slice open.
#pragma once

/**
 * The events of thread @tid, one a line, after a line with its last
 * name and IDs: "TIME B name", "TIME E", or for an instant "TIME I name key=value...".
 * The caller frees it.
 */
char *perfetto_list_track(const char *decoded, int tid);

/** What protoc makes of the file. The caller frees it. */
char *perfetto_decode(const char *path);
