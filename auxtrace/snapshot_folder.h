// Snapshot directories, as Arm DS, CSAL and probes write them: snapshot.ini lists the devices, and
// names an .ini file that says which source traces which core, into which buffer.
#pragma once

#include "auxtrace/snapshot.h"

/** Whether @path is a folder that holds snapshot.ini, or is itself an .ini file. */
bool snapshot_folder_is_at(const char *path);

/** Cores are numbered in the order of the device list, and sources with no core after them. */
MUST_CHECK struct error *snapshot_folder_read(struct snapshot *snapshot, const char *path,
                                              const char *temp_dir, note_list *notes);
