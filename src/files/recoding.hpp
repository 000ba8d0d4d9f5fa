#pragma once

#include <optional>
#include <string>

namespace veritable {

struct Recoded {
  /// Up to the first character that either encoding lacks.
  std::string bytes;
  bool is_whole = false;
};

/// Nothing if an encoding is unknown.
std::optional<Recoded> recode(std::string bytes, const std::string& from, const std::string& to);

}  // namespace veritable
