#include "files/url.hpp"

#include <algorithm>
#include <format>

namespace veritable {
namespace {

bool is_escape(std::string_view text) {
  return text.size() >= 3 && text[0] == '%' &&
         text.substr(1, 2).find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

}  // namespace

std::string percent_encoded(std::string_view text, std::string_view special) {
  std::string result;
  for (const char character : text)
    result += special.contains(character) ? std::format("%{:02X}", character) : std::string(1, character);
  return result;
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  for (; !text.empty(); text.remove_prefix(is_escape(text) ? 3 : 1))
    result += is_escape(text) ? static_cast<char>(std::stoi(std::string(text.substr(1, 2)), nullptr, 16)) : text[0];
  return result;
}

Settings take_parameters(std::string& address) {
  Settings settings;
  const auto mark = std::min(address.find('?'), address.size());
  for (const auto& pair : mark < address.size() ? split(address.substr(mark + 1), '&') : Strings()) {
    const auto equals = std::min(pair.find('='), pair.size());
    settings.emplace_back(percent_decoded(pair.substr(0, equals)),
                          percent_decoded(pair.substr(std::min(equals + 1, pair.size()))));
  }
  address.resize(mark);
  return settings;
}

}  // namespace veritable
