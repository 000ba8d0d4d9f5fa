#include "formats/dbt/packages.hpp"

#include <algorithm>
#include <filesystem>

#include "base/format.hpp"
#include "files/file.hpp"
#include "files/yaml.hpp"
#include "formats/reading.hpp"

namespace veritable::dbt {
namespace fs = std::filesystem;
namespace {

std::string below(const std::string& folder, const std::string& path) {
  const auto whole = (fs::path(folder) / path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

Package read_package(const std::string& folder) {
  const auto path = below(folder, project_file);
  Package package{.folder = folder, .settings = read_dbt_yaml(path)};
  package.name = package.settings["name"].text();
  if (package.name.empty()) throw Error("the project has no `name`", {.file = path, .line = 1});
  const auto ignore_file = below(folder, ".dbtignore");
  for (const auto& line : is_file(ignore_file) ? split(read_text(ignore_file), '\n') : Strings()) {
    const std::string pattern(trim(line));
    if (!pattern.empty() && !pattern.starts_with('#')) package.ignored.push_back(pattern);
  }
  return package;
}

/// Whether a pattern, as git has them, is for the file or for a folder above it.
bool is_ignored_by(std::string pattern, const std::string& path) {
  if (pattern.ends_with('/')) pattern.pop_back();
  if (!pattern.starts_with('/')) pattern.insert(0, pattern.contains('/') ? "/" : "*/");
  pattern = replace_all(pattern, "/**/", "*/");
  return matches_glob(pattern, "/" + path) || matches_glob(pattern + "/*", "/" + path);
}

}  // namespace

Node read_dbt_yaml(const std::string& path) { return parse_dbt_yaml(read_text(path), path); }

Node parse_dbt_yaml(std::string_view text, const std::string& path) {
  const auto documents = parse_yaml(text, {.file = path}, YamlVersion::v1_1);
  if (documents.size() > 1)
    throw Error("dbt reads one YAML document from a file, and this is a second", documents[1].where());
  return documents.empty() ? Node() : documents[0];
}

Strings Package::folders(const std::string& kind) const {
  const auto key = kind + "-paths";
  const auto stated = settings[key];
  if (stated.is_null()) return {below(folder, kind == "analysis" ? "analyses" : kind + "s")};
  Strings found;
  for (const auto& path : stated.is_list() ? stated.items() : std::span(&stated, 1))
    found.push_back(below(folder, path_in(path, formatted("`{}`", key))));
  return found;
}

Strings Package::fqn_of(const std::string& file) const {
  for (const auto* kind : kinds_of_folder) {
    for (const auto& top : folders(kind)) {
      if (top != "." && !file.starts_with(top + "/")) continue;
      auto parts = split(formatted("{}/{}", name, file.substr(top == "." ? 0 : top.size() + 1)), '/');
      parts.pop_back();
      return parts;
    }
  }
  return {name};
}

Strings Package::files(const std::string& below) const {
  auto found = files_below(below);
  std::erase_if(found, [&](const std::string& path) {
    bool is_ignored = false;
    for (const auto& pattern : ignored) {
      const bool negates = pattern.starts_with('!');
      if (is_ignored_by(pattern.substr(negates ? 1 : 0), path.substr(folder.empty() ? 0 : folder.size() + 1)))
        is_ignored = !negates;
    }
    return is_ignored;
  });
  return found;
}

Package read_root() {
  auto root = read_package("");
  if (const auto more = is_file("vars.yml") ? read_dbt_yaml("vars.yml")["vars"] : Node(); more.is_map())
    root.settings = root.settings.merged_with(Node::map({{"vars", more}}));
  return root;
}

std::string install_folder(const Package& root) {
  const auto stated = root.settings["packages-install-path"];
  return stated.is_scalar() ? path_in(stated, "`packages-install-path`") : "dbt_packages";
}

std::vector<Package> with_dependencies(Package root) {
  Strings installed;
  std::error_code absent;
  for (const auto& entry : fs::directory_iterator(install_folder(root), absent)) installed.push_back(entry.path());
  std::ranges::sort(installed);
  std::vector<Package> packages{std::move(root)};
  const auto add = [&](const std::string& folder) {
    if (!is_file(below(folder, project_file))) return;
    auto package = read_package(folder);
    if (!std::ranges::contains(packages, package.name, &Package::name)) packages.push_back(std::move(package));
  };
  // A local package comes first, since its installed copy may be out of date.
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (std::size_t next = 0; next < packages.size(); ++next) {
    for (const auto* name : {"packages.yml", "dependencies.yml"}) {
      const auto folder = packages[next].folder;
      const auto listed = is_file(below(folder, name)) ? read_dbt_yaml(below(folder, name))["packages"] : Node();
      for (const auto& entry : listed.items()) {
        if (entry["local"].is_scalar()) add(below(folder, entry["local"].text()));
      }
    }
  }
  std::ranges::for_each(installed, add);
  return packages;
}

}  // namespace veritable::dbt
