#pragma once

#include <gmock/gmock.h>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <cstdlib>

#include "tests/paths.h"
#include "tests/support/temp_folder.h"

namespace oddline {

// A copy of what an earlier release stored. README.md lists its content.
struct Released : TempFolder {
  explicit Released(const std::string& archive) {
    const std::string command = "tar -xz --no-same-owner -f '" ODDLINE_SOURCE_DIR "/tests/upgrade/" +
                                archive + ".tar.gz' -C " + *this / "";
    if (std::system(command.c_str()) != 0) throw std::runtime_error("failed: " + command);
  }

  // `about` is "state" or "kafka"; `list` is "streams", "incidents", "marks" or "alerts".
  boost::json::array answers(const std::string& about, std::string_view list) const {
    return boost::json::parse(read("answers/" + about + ".json")).at(list).as_array();
  }
};

struct Format1 : Released {
  Format1() : Released("format-1") {}
};

inline std::string text_at(const boost::json::value& object, std::string_view key) {
  return std::string(object.at(key).as_string());
}

// Demands all that the release said. Objects may have gained members.
inline void expect_kept(const boost::json::value& now, const boost::json::value& released,
                        const std::string& path = "") {
  if (released.is_object()) {
    for (const auto& [key, value] : released.as_object()) {
      if (key == "url") continue;  // It names the daemon's port.
      const std::string member = path + "/" + std::string(key);
      ASSERT_TRUE(now.as_object().contains(key)) << member;
      expect_kept(now.at(key), value, member);
    }
  } else if (released.is_array()) {
    ASSERT_EQ(now.as_array().size(), released.as_array().size()) << path;
    for (std::size_t i = 0; i < released.as_array().size(); ++i)
      expect_kept(now.at(i), released.at(i), path + "/" + std::to_string(i));
  } else if (released.is_number()) {
    EXPECT_NEAR(now.to_number<double>(), released.to_number<double>(), 1e-9) << path;
  } else {
    EXPECT_EQ(now, released) << path;
  }
}

}  // namespace oddline
