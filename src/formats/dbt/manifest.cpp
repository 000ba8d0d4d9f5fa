#include "formats/dbt/manifest.hpp"

#include <algorithm>
#include <set>

#include "base/format.hpp"
#include "files/dotenv.hpp"
#include "files/file.hpp"
#include "files/json.hpp"
#include "files/yaml.hpp"
#include "formats/reading.hpp"
#include "sql/tokens.hpp"

namespace veritable::dbt {
namespace {

/// Whether a key without a plus, under a folder's name, is a setting and not another folder.
bool is_setting(const Node::Entry& entry) {
  return (!entry.second.is_map() && !entry.second.is_null()) ||
         find_ignoring_case({"column_types", "contract", "meta", "partition_by", "snapshot_meta_column_names"},
                            entry.first.text());
}

/// The word after each `name:`, whatever it is the name of.
std::vector<std::string_view> names_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (auto found = text.find("name"); found != std::string_view::npos; found = text.find("name", found + 1)) {
    const auto start =
        std::min(text.find_first_not_of("\"': \t\r\n", found + std::string_view("name").size()), text.size());
    names.push_back(text.substr(start, text.find_first_of("\"',} \t\r\n", start) - start));
  }
  return names;
}

}  // namespace

const Node& PropertyFile::document() const {
  std::call_once(parsed, [&] { root = parse_dbt_yaml(text, path); });
  return root;
}

Manifest::Manifest(const ReadOptions& options, Host& host)
    : packages(with_dependencies(read_root())), is_for_audits(options.for_audits) {
  const auto stated = options.setting("vars");
  variables_ = parse_yaml_document(stated, {.file = "--vars"}, YamlVersion::v1_1);
  if (!stated.empty() && !variables_.is_map()) throw Error("--vars must be a map", {}, "write --vars '{name: value}'");
  if (is_file(".env")) dotenv_ = parse_dotenv(read_text(".env"));
  read_macros();
  make_context();
  target = find_target(root(), options.setting("profile"),
                       [&](const Node& written) { return evaluated(written, nullptr, host); });
  make_context();
}

void Manifest::discover(std::vector<Diagnostic>& unreadable) {
  for (const auto& package : packages) {
    std::set<std::string> paths;
    for (const auto* kind : kinds_of_folder) {
      for (const auto& folder : package.folders(kind)) paths.insert_range(package.files(folder));
    }
    for (const auto& path : paths) {
      if (!is_yaml(path) || is_yaml_marked(path, ".vt")) continue;
      collect_error(unreadable, [&] { files.emplace_back(&package, path, read_text(path)); });
    }
    for (auto& resource : resources_of(package, files, unreadable)) {
      // As in dbt, a bare name is the first package's that has it.
      if (const auto* other = find(resource.table);
          other != nullptr && other->package != &package && resource.kind != "source") {
        const auto plain = resource.table.parts[0];
        renamed[formatted("{}.{}", package.name, plain)] = resource.table.parts[0] =
            formatted("{}__{}", package.name, plain);
      }
      if (!resource.version.empty() && resource.version == resource.properties["latest_version"].text())
        renamed.try_emplace(resource.name, resource.table.parts[0]);
      const auto& added = resources.emplace_back(std::move(resource));
      by_table_.emplace(added.table.key(), &added);
    }
  }
  for (const auto& folder : root().folders("test")) fixture_files.append_range(root().files(folder + "/fixtures"));
  make_context();
}

const Resource* Manifest::find(const TableName& table) const {
  const bool is_model = table.parts.size() == 2 && table.parts[0] == models_schema;
  const auto found = by_table_.find(is_model ? lower(table.parts[1]) : table.key());
  return found != by_table_.end() ? found->second : nullptr;
}

const Resource* Manifest::referred_to(const std::string& package, const std::string& name,
                                      const std::string& version) const {
  const auto plain = version.empty() ? name : formatted("{}_v{}", name, replace_all(version, ".", "_"));
  for (const auto& key : {formatted("{}.{}", package, plain), plain}) {
    if (const auto other = renamed.find(key); other != renamed.end()) return find({{other->second}});
  }
  return find({{plain}});
}

Node Manifest::properties_of(const Resource& resource) const {
  if (!resource.properties.is_null()) return resource.properties;
  std::call_once(names_indexed_, [&] {
    for (const auto& file : files) {
      for (const auto name : std::set(std::from_range, names_in(file.text))) files_by_name_.emplace(name, &file);
    }
  });
  for (auto [next, end] = files_by_name_.equal_range(resource.name); next != end; ++next) {
    const auto entries = next->second->document()[resource.kind == "test" ? "data_tests" : resource.kind + "s"];
    for (const auto& entry : entries.items()) {
      const auto* package = next->second->package;
      if (entry["name"].text() == resource.name && (package == resource.package || package == &root())) return entry;
    }
  }
  return {};
}

Node Manifest::catalog_entry(const Resource& resource) const {
  std::call_once(catalog_read_, [&] {
    const auto path = (root().settings["target-path"].is_scalar() ? root().settings["target-path"].text() : "target") +
                      "/catalog.json";
    if (is_file(path)) catalog_ = parse_json(read_text(path), {.file = path});
  });
  const auto own = resource.kind == "source" ? resource.table.to_string() : resource.name;
  const auto id = formatted("{}.{}.{}{}", resource.kind, resource.package->name, own,
                            resource.version.empty() ? "" : ".v" + resource.version);
  return catalog_[resource.kind == "source" ? "sources" : "nodes"][id];
}

std::vector<Node> Manifest::folder_settings(const Package& package, std::string_view section, const Strings& fqn) {
  std::vector<Node> layers;
  auto level = package.settings[section];
  for (std::size_t depth = 0; level.is_map(); ++depth) {
    std::vector<Node::Entry> settings;
    for (const auto& entry : level.entries()) {
      const auto& key = entry.first.text();
      if (key.starts_with('+'))
        settings.emplace_back(std::string(trim(key.substr(1))), entry.second);
      else if (is_setting(entry))
        settings.push_back(entry);
    }
    if (!settings.empty()) layers.push_back(Node::map(std::move(settings)));
    level = depth < fqn.size() ? level[fqn[depth]] : Node();
  }
  return layers;
}

std::vector<Node> Manifest::folder_settings(const Package& package, const Resource& resource) {
  const bool is_newer = resource.kind == "test" && package.settings.has("data_tests");
  return folder_settings(package, is_newer ? "data_tests" : resource.kind + "s", resource.fqn);
}

bool Manifest::is_in_disabled_folder(const Resource& resource, Host& host) const {
  Node value;
  for (const auto* package : {resource.package, &root()}) {
    for (const auto& layer : folder_settings(*package, resource))
      value = layer.has("enabled") ? layer["enabled"] : value;
  }
  return evaluated(value, &resource, host).to_boolean() == false;
}

std::pair<std::vector<Node>, std::vector<Node>> Manifest::settings_around(const Resource& resource) const {
  auto before = folder_settings(*resource.package, resource);
  const auto properties = properties_of(resource);
  for (const auto& entry : {properties["source"], properties}) {
    for (const auto* key : {"tags", "meta"}) {
      if (entry.has(key)) before.push_back(Node::map({{key, entry[key]}}));
    }
    if (entry["config"].is_map()) before.push_back(entry["config"]);
  }
  return {before, resource.package != &root() ? folder_settings(root(), resource) : std::vector<Node>()};
}

std::vector<Node> Manifest::values_of(const Resource& resource, const std::string& key, Host& host) const {
  const auto [before, after] = settings_around(resource);
  std::vector<Node> values;
  const auto add = [&](const Node& layer) {
    if (layer.has(key)) values.push_back(evaluated(layer[key], &resource, host));
  };
  std::ranges::for_each(before, add);
  if (const auto text = resource.template_text(); text.contains("config") && text.contains(key))
    add(parsed(resource, host)["config"]);
  std::ranges::for_each(after, add);
  return values;
}

Node Manifest::setting(const Resource& resource, const std::string& key, Host& host) const {
  const auto values = values_of(resource, key, host);
  return values.empty() ? Node() : values.back();
}

const Resource& resource_called(const Node& call, const Manifest& manifest) {
  const Error malformed(formatted("`{}` is not an input", call.text()), call.where(),
                        "write ref('model'), source('source', 'table') or this");
  // Jinja's strings are in either kind of quotes, as MySQL's are.
  const auto& syntax = dialect_named("mysql");
  const auto tokens = tokenize(call.text(), syntax, call.where());
  if (tokens.size() < 3 || !tokens[0].is_any({"ref", "source"}) || !is_bracketed(TokenSpan(tokens).subspan(1)))
    throw Error(malformed);
  Strings names;
  std::string version;
  for (const auto argument : list_items(TokenSpan(tokens).subspan(1))) {
    if (argument.size() == 3 && argument[0].is_any({"v", "version"}))
      version = argument[2].value(syntax);
    else if (argument.back().kind == Token::Kind::string)
      names.push_back(argument.back().value(syntax));
    else
      throw Error(malformed);
  }
  const bool is_source = tokens[0].is("source");
  if (names.size() != 2 && (is_source || names.size() != 1)) throw Error(malformed);
  if (const auto* found = is_source ? manifest.find({names})
                                    : manifest.referred_to(names.size() == 2 ? names[0] : "", names.back(), version))
    return *found;
  Strings known;
  for (const auto& resource : manifest.resources) {
    if ((resource.kind == "source") == is_source) known.push_back(resource.table.to_string());
  }
  const auto wanted = is_source ? join(names, ".") : names.back();
  throw Error(formatted("there is no {} `{}`{}", is_source ? "source" : "model, seed or snapshot", wanted,
                        version.empty() ? "" : " of version " + version),
              call.where(), did_you_mean(wanted, known));
}

}  // namespace veritable::dbt
