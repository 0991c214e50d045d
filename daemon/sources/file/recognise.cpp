#include "daemon/sources/file/recognise.h"

#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <memory>

#include "daemon/sources/file/names.h"

namespace oddline::tail {
namespace {

// Unpacking holds up the other sources, by a few seconds for this much.
constexpr std::uint64_t kMaxUnpackedBytes = 1 << 30;

bool may_be_like(const FoundFile& file, const Cursor& cursor, Likeness likeness) {
  const bool is_short = file.status.size < cursor.fingerprint.tail.end();
  switch (likeness) {
    case Likeness::same_file:
      return file.status.id.inode == cursor.inode;
    case Likeness::full_copy:
      return !is_short;
    case Likeness::short_copy:
      break;
  }
  return is_short && looks_rotated(file.real_path) &&
         unrotated(file.real_path) == unrotated(cursor.real_path);
}

}  // namespace

Descriptor open_found(FoundFile& file) {
  // O_NONBLOCK, in case a named pipe has taken the file's place.
  Descriptor descriptor(open(file.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY));
  if (!descriptor) return descriptor;
  const FileStatus status = FileStatus::of(descriptor.get());
  if (status.id == file.status.id && !is_reserved(descriptor)) {
    file.status = status;
    return descriptor;
  }
  descriptor = Descriptor();
  errno = status.id == file.status.id ? EMFILE : ENOENT;
  return descriptor;
}

Descriptor open_if_like(FoundFile& file, const Cursor& cursor, Likeness likeness) {
  if (cursor.fingerprint.empty() || !may_be_like(file, cursor, likeness)) return Descriptor();
  Descriptor descriptor = open_found(file);
  const bool alike = descriptor && cursor.fingerprint.head.is_in(descriptor.get()) &&
                     (likeness == Likeness::short_copy || cursor.fingerprint.tail.is_in(descriptor.get()));
  return alike ? std::move(descriptor) : Descriptor();
}

bool is_prefix_of(int copy, int original) {
  const auto fingerprint = Fingerprint::take(copy, skip_hole(copy, 0), FileStatus::of(copy).size);
  return fingerprint && fingerprint->is_in(original);
}

Descriptor unpack_if_like(const std::string& archive, const Cursor& cursor, std::uint64_t offset,
                          const std::string& scratch_folder) {
  const auto& [head, tail] = cursor.fingerprint;
  if (head.size == 0 || tail.end() > kMaxUnpackedBytes) return Descriptor();
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> packed(gzopen(archive.c_str(), "rbe"), gzclose);
  Descriptor plain(open(scratch_folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600));
  if (!packed || !plain) return Descriptor();

  std::string block(64 * 1024, '\0');
  std::uint64_t end = 0;
  while (const int size = gzread(packed.get(), block.data(), block.size())) {
    const std::uint64_t start = std::exchange(end, end + size);
    if (size < 0 || end > kMaxUnpackedBytes) return Descriptor();
    const bool has_head = start < head.end() && end > head.start;
    if (!has_head && end <= std::min(offset, tail.start)) continue;
    if (pwrite(plain.get(), block.data(), size, static_cast<off_t>(start)) != size) return Descriptor();
    if (has_head && end >= head.end() && !head.is_in(plain.get())) return Descriptor();
  }
  int error = Z_OK;
  gzerror(packed.get(), &error);  // An archive that is still being written ends early.
  return error == Z_OK && cursor.fingerprint.is_in(plain.get()) ? std::move(plain) : Descriptor();
}

}  // namespace oddline::tail
