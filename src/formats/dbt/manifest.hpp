#pragma once

#include <deque>
#include <mutex>
#include <unordered_map>

#include "formats/dbt/target.hpp"

namespace veritable::dbt {

/// The schema in which a test's SQL finds every model, seed and snapshot, so that no CTE can hide one.
constexpr auto models_schema = "ref";

/// A model, a seed, a snapshot, a source's table or a singular test.
struct Resource {
  /// dbt's word for the kind. With an `s`, it is the key of its settings.
  std::string kind;
  std::string name;
  /// Empty unless it is one version of a model.
  std::string version;
  const Package* package = nullptr;
  Location where;
  /// The package, the folders and the name, by which dbt_project.yml gives it settings.
  Strings fqn;
  /// Its name in the project: one part, or for a source two.
  TableName table;
  /// Its YAML, if it is defined there: a source's table with what it inherits, or a version with its model's.
  Node properties;
  /// Its template, if that is not its whole file.
  std::optional<std::string> text;

  [[nodiscard]] bool is_sql() const { return text || where.file.ends_with(".sql"); }
  /// Empty unless it is SQL.
  [[nodiscard]] std::string template_text() const;
};

/// A YAML file, which is parsed only if something in it is needed.
struct PropertyFile {
  const Package* package = nullptr;
  std::string path;
  std::string text;

  /// Throws if the text is not YAML.
  [[nodiscard]] const Node& document() const;

  mutable std::once_flag parsed;
  mutable Node root;
};

/// All that the project and its packages define. Resources and files point into it, so it never moves.
class Manifest {
 public:
  Manifest(const ReadOptions& options, Host& host);
  Manifest(const Manifest&) = delete;
  Manifest& operator=(const Manifest&) = delete;

  /// Finds the resources. A file that cannot be read goes into `unreadable`.
  void discover(std::vector<Diagnostic>& unreadable);

  [[nodiscard]] const Package& root() const { return packages.front(); }
  /// What `ref` gives. `package` and `version` may be empty. Returns null if there is no such resource.
  [[nodiscard]] const Resource* referred_to(const std::string& package, const std::string& name,
                                            const std::string& version) const;
  /// Returns null if no resource has that name in the project.
  [[nodiscard]] const Resource* find(const TableName& table) const;
  [[nodiscard]] bool has_namesake(const Resource& resource) const { return by_table_.count(resource.table.key()) > 1; }
  /// The resource's entry in YAML, or null.
  [[nodiscard]] Node properties_of(const Resource& resource) const;
  /// The resource's entry in target/catalog.json, or null.
  [[nodiscard]] Node catalog_entry(const Resource& resource) const;

  /// Each map of settings that dbt_project.yml has for a name, the weakest first. `section` is as `models`.
  [[nodiscard]] static std::vector<Node> folder_settings(const Package& package, std::string_view section,
                                                         const Strings& fqn);
  /// Each value that the resource is given for a setting, with its Jinja evaluated, the weakest first.
  [[nodiscard]] std::vector<Node> values_of(const Resource& resource, const std::string& key, Host& host) const;
  /// The strongest of those values, or null.
  [[nodiscard]] Node setting(const Resource& resource, const std::string& key, Host& host) const;
  /// Whether dbt_project.yml disables the resource, which its own files may undo.
  [[nodiscard]] bool is_in_disabled_folder(const Resource& resource, Host& host) const;

  // templates.cpp has the rest.

  /// What a request says of a resource, or of none.
  [[nodiscard]] Node described(const Resource* resource) const;
  /// Whether the project has its own version of a generic test.
  [[nodiscard]] bool may_define_test(const std::string& name) const;
  /// `stage` is one of those in python/veritable/dbt/rendering.py, and `more` has further fields of the request.
  Node ask(std::string_view operation, const Resource* resource, std::string_view stage, const Node& more,
           Dependencies& dependencies, Host& host) const;
  /// Renders a template, which starts at `origin`, as part of a resource. Each token keeps its place in the file.
  Rendered render(const std::string& text, const Location& origin, const Resource* resource, std::string_view stage,
                  const Node& more, Host& host) const;
  /// The value with its Jinja evaluated, at any depth.
  Node evaluated(const Node& written, const Resource* resource, Host& host) const;
  /// The `config` and the `parents` that the resource's template states.
  Node parsed(const Resource& resource, Host& host, const Node& more = {}) const;

  std::vector<Package> packages;
  Target target;
  std::deque<PropertyFile> files;
  std::deque<Resource> resources;
  Strings fixture_files;
  bool is_for_audits = false;
  /// The latest version of each versioned model, and each resource that shares its name with another package's.
  std::map<std::string, std::string> renamed;

 private:
  [[nodiscard]] static std::vector<Node> folder_settings(const Package& package, const Resource& resource);
  /// The maps of settings before the resource's own `config()`, and those after it.
  [[nodiscard]] std::pair<std::vector<Node>, std::vector<Node>> settings_around(const Resource& resource) const;
  [[nodiscard]] std::optional<Node> answer(const Node& question, Host& host) const;
  void read_macros();
  void make_context();

  Node variables_;
  Node dotenv_;
  /// Each file of macros, and what every request says of the project.
  Node macros_;
  Node context_;
  std::string macros_digest_;
  std::unordered_multimap<std::string, const Resource*> by_table_;
  mutable std::mutex mutex_;
  mutable std::once_flag catalog_read_;
  mutable Node catalog_;
  /// For each name, the files that may have its properties.
  mutable std::once_flag names_indexed_;
  mutable std::unordered_multimap<std::string_view, const PropertyFile*> files_by_name_;
  mutable std::unordered_map<std::string, Node> evaluated_;
};

bool has_jinja(const Node& value);
/// The value with each scalar in it, at any depth, replaced by what `change` gives.
Node with_scalars(const Node& value, const std::function<Node(const Node&)>& change);
/// The resources of one package, each with its plain name. Those in a file that cannot be read are left out.
std::vector<Resource> resources_of(const Package& package, const std::deque<PropertyFile>& files,
                                   std::vector<Diagnostic>& unreadable);
/// What a text such as `ref('a', v=2)` or `source('s', 't')` names. Throws if it names nothing.
const Resource& resource_called(const Node& call, const Manifest& manifest);

}  // namespace veritable::dbt
