#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "pipeline/model/classifier.h"

namespace oddline {

// A stream's trained model, followed as its file changes. Not thread-safe.
class ModelFile {
 public:
  // Loads it, or throws a message for the operator. An empty path stands for no model.
  explicit ModelFile(std::string path);

  // The model if it is new since the last call, or null. A file that has become unusable is a problem().
  std::unique_ptr<Classifier> take_new();

  const std::string& path() const { return path_; }
  const std::string& problem() const { return problem_; }

 private:
  using Version = std::pair<std::filesystem::file_time_type, std::uintmax_t>;
  Version version_on_disk() const;

  std::string path_;
  Version version_;
  std::unique_ptr<Classifier> loaded_;
  std::string problem_;
};

}  // namespace oddline
