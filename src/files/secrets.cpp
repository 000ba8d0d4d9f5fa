#include "files/secrets.hpp"

#include <algorithm>
#include <array>

#include "files/environment.hpp"
#include "suite/text.hpp"

namespace veritable {
namespace {

// A shorter value is more likely a flag than a credential, and masking it would garble ordinary text.
constexpr std::size_t shortest_credential = 6;

void mask_after_key(std::string& line) {
  for (auto mark = line.find_first_of(":="); mark != std::string::npos; mark = line.find_first_of(":=", mark + 1)) {
    const auto before = std::string_view(line).substr(0, mark);
    const auto end = before.find_last_not_of("\"' ") + 1;
    auto start = end;
    while (start > 0 && is_word_character(before[start - 1])) --start;
    if (const auto key = before.substr(start, end - start); names_a_secret(key) || equal_ignoring_case(key, "pwd")) {
      line = line.substr(0, mark + 1) + " ***";
      return;
    }
  }
}

}  // namespace

bool names_a_secret(std::string_view name) {
  constexpr std::array words{"password",    "passwd",     "secret",  "token",      "passphrase",
                             "private_key", "access_key", "api_key", "credential", "keyfile_json"};
  return equal_ignoring_case(name, "psw") ||
         std::ranges::any_of(words, [lowered = lower(name)](const char* word) { return lowered.contains(word); });
}

std::string without_credentials(std::string_view text) {
  std::string result(text);
  for (const auto& [name, value] : text.empty() ? Settings() : whole_environment()) {
    if (value.size() >= shortest_credential && result.contains(value) && names_a_secret(name))
      result = replace_all(result, value, "***");
  }
  for (auto scheme = result.find("://"); scheme != std::string::npos; scheme = result.find("://", scheme + 1)) {
    const auto url = std::string_view(result).substr(0, result.find_first_of(" \n\"'", scheme));
    const auto colon = url.find(':', scheme + 1);
    if (const auto at = url.rfind('@'); at != std::string::npos && colon < at)
      result.replace(colon + 1, at - colon - 1, "***");
  }
  return result;
}

std::string without_secrets(std::string_view text) {
  auto lines = split(without_credentials(text), '\n');
  for (auto& line : lines) mask_after_key(line);
  return join(lines, "\n");
}

}  // namespace veritable
