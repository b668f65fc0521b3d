// Skips tests that need a library which this build left out.
#pragma once

/** Also checks that a build without libarchive says so. */
void need_libarchive(void);
