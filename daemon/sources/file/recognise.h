#pragma once

#include <optional>
#include <string>

#include "daemon/net/descriptor.h"
#include "daemon/sources/file/finder.h"
#include "daemon/sources/file/fingerprint.h"

// Finding known content again after rotation.
namespace oddline::tail {

// The ways in which a file may hold the content of a cursor, from the surest to the least sure.
enum class Likeness {
  same_file,   // The same inode and fingerprint: it was at most renamed.
  full_copy,   // The same fingerprint.
  short_copy,  // A rotated name and the same first line, but copied before the last known bytes were written.
};

// Empty, with errno set, if it cannot be opened. ENOENT also means that the path now leads elsewhere.
// Brings the file's status up to date.
Descriptor open_found(FoundFile& file);

// The opened file, if it is that like the cursor.
Descriptor open_if_like(FoundFile& file, const Cursor& cursor, Likeness likeness);

// Whether all that `copy` holds is also at the start of `original`, judged by its two ends.
bool is_prefix_of(int copy, int original);

// If `archive` is a gzip of the cursor's content: a nameless file in `scratch_folder` that holds the
// fingerprint and everything from `offset` on, each at its old place.
Descriptor unpack_if_like(const std::string& archive, const Cursor& cursor, std::uint64_t offset,
                          const std::string& scratch_folder);

}  // namespace oddline::tail
