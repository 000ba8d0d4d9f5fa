#pragma once

#include <array>
#include <vector>

#include "base/node.hpp"

namespace veritable::dbt {

constexpr auto project_file = "dbt_project.yml";

/// The kinds of folder that may have YAML.
constexpr std::array kinds_of_folder{"model", "seed", "snapshot", "test", "macro", "analysis"};

/// The project itself, or one that it has installed.
struct Package {
  std::string name;
  /// Empty for the project itself.
  std::string folder;
  /// Its dbt_project.yml.
  Node settings;
  /// The patterns of its .dbtignore.
  Strings ignored;

  /// The folders for one kind of file: `model`, `seed`, `snapshot`, `test`, `macro` or `analysis`.
  [[nodiscard]] Strings folders(const std::string& kind) const;
  /// The package's name, and the folders that lie between one of those and the file.
  [[nodiscard]] Strings fqn_of(const std::string& file) const;
  /// The files below one of those folders, but for the ignored ones.
  [[nodiscard]] Strings files(const std::string& below) const;
};

/// The project in the working directory.
Package read_root();
/// The project first, then the packages that are installed or local.
std::vector<Package> with_dependencies(Package root);
/// Where `dbt deps` puts the packages.
std::string install_folder(const Package& root);

/// A YAML file as dbt reads it.
Node read_dbt_yaml(const std::string& path);
Node parse_dbt_yaml(std::string_view text, const std::string& path);

}  // namespace veritable::dbt
