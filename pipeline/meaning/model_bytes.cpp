#include "pipeline/meaning/model_bytes.h"

// The assembler includes the file, which is much quicker than compiling it as an array.
asm(".pushsection .rodata\n"
    "oddline_meaning_begin: .incbin \"" ODDLINE_MEANING_MODEL
    "\"\n"
    "oddline_meaning_end:\n"
    ".popsection");
extern "C" [[gnu::visibility("hidden")]] const char oddline_meaning_begin[];
extern "C" [[gnu::visibility("hidden")]] const char oddline_meaning_end[];

namespace oddline {

std::string_view meaning_model_bytes() {
  return {static_cast<const char*>(oddline_meaning_begin), static_cast<const char*>(oddline_meaning_end)};
}

}  // namespace oddline
