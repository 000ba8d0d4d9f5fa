#pragma once

#include <pugixml.hpp>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "report/rendering.hpp"

namespace veritable::xml {

using Attributes = std::vector<std::pair<const char*, std::string>>;

/// A new last child. Its attributes may hold any bytes.
inline pugi::xml_node add(pugi::xml_node parent, const char* name, const Attributes& attributes = {}) {
  auto node = parent.append_child(name);
  for (const auto& [key, value] : attributes) node.append_attribute(key) = printable(value).c_str();
  return node;
}

inline std::string to_text(const pugi::xml_document& document) {
  std::ostringstream text;
  document.save(text, "  ", pugi::format_default, pugi::encoding_utf8);
  return text.str();
}

}  // namespace veritable::xml
