#include "formats/formats.hpp"

#include <algorithm>
#include <array>

#include "formats/cat/cat.hpp"
#include "formats/native/native.hpp"
#include "formats/reading.hpp"
#include "formats/rivet/rivet.hpp"
#include "formats/starlake/starlake.hpp"
#include "formats/vulcan/vulcan.hpp"

namespace veritable {
namespace {

struct Format {
  std::string_view marker;
  bool (*marks)(const std::filesystem::path& folder);
  void (*read)(Project& project, const ReadOptions& options, Host& host);
};

// Our own comes last, since it adds to another tool's project.
constexpr auto formats = std::to_array<Format>({
    {"config.yaml or config.py (Vulcan, SQLMesh)", vulcan::marks, vulcan::read},
    {"rivet.yaml", rivet::marks, rivet::read},
    {"metadata/application.sl.yml (Starlake)", starlake::marks, starlake::read},
    {"a *.cat.yaml", cat::marks, cat::read},
    {"veritable.yaml", native::marks, native::read},
});

}  // namespace

bool ReadOptions::wants(const std::string& test_file) const {
  return !for_audits && (only_files.empty() || std::ranges::contains(only_files, test_file));
}

std::optional<std::filesystem::path> find_project(const std::filesystem::path& start) {
  for (auto folder = start;; folder = folder.parent_path()) {
    if (std::ranges::any_of(formats, [&](const Format& format) { return format.marks(folder); })) return folder;
    if (folder == folder.parent_path()) return std::nullopt;
  }
}

std::string project_markers() {
  Strings markers;
  for (const auto& format : formats) markers.emplace_back(format.marker);
  return join(markers, ", or ");
}

void read_project(Project& project, const ReadOptions& options, Host& host) {
  for (const auto& format : formats) {
    if (format.marks(".")) collect_error(project.errors, [&] { format.read(project, options, host); });
  }
}

}  // namespace veritable
