#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <string>
#include <string_view>

#include "files/secrets.hpp"
#include "model/host.hpp"
#include "platform/temporary_folder.hpp"

namespace veritable {

/// Each target's own. Any input may be refused with an Error; all else that goes wrong is a find.
void fuzz(std::string_view input);

inline void require(bool holds) {
  if (!holds) std::abort();
}

/// Takes the input's first line, which picks among a target's settings.
inline std::string take_setting(std::string_view& input) {
  std::string line(input.substr(0, input.find('\n')));
  input.remove_prefix(std::min(line.size() + 1, input.size()));
  return line;
}

/// For a parser that reads its own file.
inline std::string file_with(std::string_view content, const std::string& name) {
  static const TemporaryFolder folder;
  std::filesystem::current_path(folder.path());
  std::filesystem::remove(name);
  std::ofstream(name) << content;
  return name;
}

/// Knows the columns of any table, and has no Python.
class LoneHost final : public Host {
 public:
  Node ask_bridge(const Node& /*request*/, bool /*cacheable*/) override { throw Error("no Python"); }
  Node ask_user_python(const Node& /*request*/) override { throw Error("no Python"); }
  Node render_template(const Node& /*request*/, Dependencies& /*read*/, const Lookup& /*lookup*/) override {
    throw Error("no Python");
  }
  std::optional<std::vector<DeclaredColumn>> columns_of(const TableName& /*table*/) override {
    return {{{.name = "a", .type = "INTEGER"}, {.name = "b c", .type = "VARCHAR"}}};
  }
  RowSet rows_of(const SourceQuery& /*query*/) override { throw Error("no source"); }
  Secrets& secrets() override { return secrets_; }

 private:
  Secrets secrets_;
};

}  // namespace veritable

// NOLINTNEXTLINE(misc-definitions-in-headers): each program includes this once.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  try {
    veritable::fuzz({reinterpret_cast<const char*>(data), size});
  } catch (const veritable::Error&) {  // NOLINT(bugprone-empty-catch)
  }
  return 0;
}
