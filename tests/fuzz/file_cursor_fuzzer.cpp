#include <cstdlib>

#include "daemon/sources/file/fingerprint.h"
#include "daemon/sources/file/names.h"

using namespace oddline::tail;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string text(reinterpret_cast<const char*>(data), size);
  const auto cursor = Cursor::decode(text);
  if (cursor && !cursor->real_path.empty() && Cursor::decode(cursor->encode()) != cursor) std::abort();
  if (folder_of(unrotated(text)) != folder_of(text)) std::abort();
  return 0;
}
