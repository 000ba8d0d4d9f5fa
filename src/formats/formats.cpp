#include "formats/formats.hpp"

#include <algorithm>
#include <array>
#include <ranges>

#include "base/format.hpp"
#include "files/dotenv.hpp"
#include "files/file.hpp"
#include "files/secrets.hpp"
#include "formats/cat/cat.hpp"
#include "formats/dbt/dbt.hpp"
#include "formats/native/native.hpp"
#include "formats/reading.hpp"
#include "formats/rivet/rivet.hpp"
#include "formats/starlake/starlake.hpp"
#include "formats/vulcan/vulcan.hpp"

namespace veritable {
namespace {

/// A file of tests that is not read would leave the run green.
void tell_of_unread_tests(Project& project, const ReadOptions& options) {
  // Where there is no test at all, the error lists the unread files.
  for (const auto& [reason, where, hint, detail, excerpt] :
       project.tests.empty() ? std::vector<Diagnostic>() : project.passed_over) {
    std::vector<Diagnostic> unreadable;
    collect_error(unreadable, [&] {
      const auto text = read_text(where.file);
      if ((text.contains("model:") && text.contains("outputs:")) ||
          (text.contains("target:") && text.contains("expected:")))
        project.warnings.push_back(
            {.message = "this file seems to hold tests, and is not read: " + reason, .where = where});
    });
  }
  if (native::format().marks(".")) return;
  auto files = options.only_files;
  if (files.empty()) {
    files = files_in(".");
    collect_error(project.warnings, [&] { files.append_range(files_below("tests")); });
  }
  for (const auto& file : files) {
    if (!native::format().is_test_file(file)) continue;
    project.errors.push_back({.message = "these tests cannot run, because the project has no veritable.yaml",
                              .where = {.file = file},
                              .hint = "an empty one will do"});
  }
}

}  // namespace

std::span<const Format* const> all_formats() {
  // Our own format is last, since it adds to a project that another has read.
  static const std::array formats{&vulcan::format(), &rivet::format(), &starlake::format(),
                                  &cat::format(),    &dbt::format(),   &native::format()};
  return formats;
}

std::optional<std::filesystem::path> find_project(const std::filesystem::path& start) {
  for (auto folder = start;; folder = folder.parent_path()) {
    if (std::ranges::any_of(all_formats(), [&](const Format* format) { return format->marks(folder); })) return folder;
    if (folder == folder.parent_path()) return std::nullopt;
  }
}

std::string for_each_format(std::string_view Format::* line) {
  Strings lines;
  for (const auto* format : all_formats()) {
    if (!(format->*line).empty()) lines.push_back(formatted("{} ({})", format->*line, format->name));
  }
  return join(lines, ", or ");
}

void read_project(Project& project, const ReadOptions& options, Host& host) {
  // Not every format reads this file, but a job or the user's Python may.
  if (std::vector<Diagnostic> of_no_concern; is_file(".env"))
    collect_error(of_no_concern, [&] { host.secrets().add_settings(parse_dotenv(read_text(".env"))); });
  for (const auto* format : all_formats()) {
    if (format->marks(".")) collect_error(project.errors, [&] { format->read(project, options, host); });
  }
  for (const auto& source : project.sources) host.secrets().add(*source);
  if (!options.for_audits) tell_of_unread_tests(project, options);
}

bool is_test_file(const std::string& path) {
  return std::ranges::any_of(all_formats(), [&](const Format* format) { return format->is_test_file(path); });
}

Format::Role role_of(const std::string& path) {
  auto role = Format::Role::other;
  for (const auto* format : all_formats()) role = std::max(role, format->role_of(path));
  return role;
}

Strings settings_of(const Model& model) {
  Strings files;
  for (const auto* format : all_formats()) files.append_range(format->settings_of(model));
  return files;
}

const TestStyle& style_for(const Model& model, const std::string& path) {
  const bool asks_for_ours = native::format().is_test_file(path);
  if (asks_for_ours && !native::format().marks("."))
    throw Error(formatted("{} would not be read: the project has no veritable.yaml", path), {}, "an empty one will do");
  for (const auto* format : all_formats()) {
    const auto& style = format->unit_tests;
    if (style && (format == &native::format() || (!asks_for_ours && format->marks(".") && style->takes_model(model))))
      return *style;
  }
  std::unreachable();
}

const TestStyle& style_of(const std::string& path) {
  // The later formats know their files by a suffix.
  for (const auto* format : all_formats() | std::views::reverse) {
    const auto& style = format->unit_tests;
    if (style && style->takes_file(path) && (format == &native::format() || format->marks("."))) return *style;
  }
  return style_for({}, "");
}

const FolderStyle& folder_style() {
  for (const auto* format : all_formats()) {
    if (const auto& style = format->folder_tests; style && format->marks(".")) return *style;
  }
  throw Error("the project has no tests that are folders");
}

}  // namespace veritable
