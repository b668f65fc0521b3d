// Skips tests that need a library which this build left out.
#pragma once

/** Also checks that a build without libarchive says so. */
void need_libarchive(void);

/** Skips the running test in a build without libinih. */
void skip_without_snapshots(void);
