#include "pipeline/learning/model_file.h"

#include "pipeline/learning/files.h"
#include "pipeline/trained/failure.h"

namespace oddline::learning {

void check_model_destination(const std::filesystem::path& path) {
  if (!std::filesystem::is_directory(std::filesystem::absolute(path).parent_path())) {
    fail("cannot write {}: its folder does not exist", path.string());
  }
  std::string start;
  if (std::filesystem::is_regular_file(path) && InputFile(path).read_more(start) &&
      !start.starts_with(kModelMagic)) {
    fail("{} exists and is not a model; choose another --model, or remove it first", path.string());
  }
}

void save_model(const Model& model, const std::filesystem::path& path) {
  check_model_destination(path);
  write_atomically(path, encode_model(model));
}

Model load_model(const std::filesystem::path& path) {
  InputFile file(path);
  std::string bytes;
  while (file.read_more(bytes) && kModelMagic.starts_with(bytes.substr(0, kModelMagic.size()))) {
    if (bytes.size() > kMaxModelBytes) fail("{} is over the limit of 2 GiB for a model", path.string());
  }
  try {
    return decode_model(bytes);
  } catch (const std::runtime_error& problem) {
    fail("{}: {}", path.string(), problem.what());
  }
}

}  // namespace oddline::learning
