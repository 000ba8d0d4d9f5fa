// Finds a package's resources in its folders and its YAML.

#include <algorithm>
#include <filesystem>
#include <set>

#include "base/format.hpp"
#include "files/file.hpp"
#include "files/java_regex.hpp"
#include "formats/dbt/manifest.hpp"
#include "formats/reading.hpp"

namespace veritable::dbt {
namespace {

class Finder {
 public:
  Finder(const Package& package, std::vector<Diagnostic>& unreadable) : package_(package), unreadable_(unreadable) {}

  std::vector<Resource> find(const std::deque<PropertyFile>& files) && {
    add_files("model", {".sql", ".py"});
    add_files("seed", {".csv"});
    add_files("snapshot", {".sql"});
    for (const auto& file : files) {
      const auto defines = [&](const char* key) { return file.text.contains(key); };
      if (file.package != &package_ || !(defines("sources") || defines("versions") || defines("relation:"))) continue;
      collect_error(unreadable_, [&] { add_defined_in(file); });
    }
    return std::move(found_);
  }

 private:
  void add_files(const std::string& kind, const Strings& extensions) {
    for (const auto& folder : package_.folders(kind)) {
      for (const auto& path : package_.files(folder)) {
        if (!std::ranges::contains(extensions, extension_of(path))) continue;
        const auto start = folder == "." ? 0 : folder.size() + 1;
        auto fqn = split(path.substr(start, path.rfind('.') - start), '/');
        fqn.insert(fqn.begin(), package_.name);
        const Resource whole{.kind = kind, .name = fqn.back(), .package = &package_, .where = {path, 1}, .fqn = fqn};
        if (kind == "snapshot") {
          collect_error(unreadable_, [&] { add_snapshot_blocks(whole); });
        } else {
          found_.push_back(whole);
        }
      }
    }
  }

  void add_snapshot_blocks(const Resource& file) {
    const JavaRegex block(R"((?s)(.*?\{%-?\s*snapshot\s+(\w+)\s*-?%\})(.*?)(\{%-?\s*endsnapshot\s*-?%\}.*))", {});
    auto rest = read_text(file.where.file);
    std::string skipped;
    while (auto groups = block.match_whole(rest)) {
      auto& snapshot = found_.emplace_back(file);
      skipped.append(static_cast<std::size_t>(std::ranges::count((*groups)["1"], '\n')), '\n');
      snapshot.name = (*groups)["2"];
      snapshot.fqn.push_back(snapshot.name);
      snapshot.where.line = static_cast<int>(skipped.size()) + 1;
      // Blank lines keep the block at its place in the file.
      snapshot.text = skipped + (*groups)["3"];
      skipped.append(static_cast<std::size_t>(std::ranges::count((*groups)["3"], '\n')), '\n');
      rest = (*groups)["4"];
    }
  }

  void add_defined_in(const PropertyFile& file) {
    const auto& document = file.document();
    auto fqn = split(std::filesystem::path(file.path)
                         .lexically_relative(package_.folder.empty() ? "." : package_.folder)
                         .parent_path()
                         .native(),
                     '/');
    fqn.at(0) = package_.name;
    const auto defined = [&](const char* kind, const Node& entry, const Strings& names) {
      auto own = fqn;
      own.append_range(names);
      return Resource{.kind = kind,
                      .name = names.back(),
                      .package = &package_,
                      .where = entry.where(),
                      .fqn = own,
                      .properties = entry};
    };
    const auto sources = document["sources"];
    for (const auto& source : sources.expect_list("`sources`")) {
      const auto tables = source["tables"];
      for (const auto& table : tables.expect_list("`tables`")) {
        const Strings names{source["name"].expect_text("a source's `name`"),
                            table["name"].expect_text("a table's `name`")};
        auto& added = found_.emplace_back(defined("source", table, names));
        added.table = {names};
        added.properties = table.merged_with(Node::map({{"source", source.without("tables")}}));
      }
    }
    for (const auto& snapshot : document["snapshots"].items()) {
      if (!snapshot["relation"].is_scalar()) continue;
      auto& added =
          found_.emplace_back(defined("snapshot", snapshot, {snapshot["name"].expect_text("a snapshot's `name`")}));
      added.text =
          formatted("{}select * from {{{{ {} }}}}", std::string(static_cast<std::size_t>(added.where.line - 1), '\n'),
                    snapshot["relation"].text());
    }
    for (const auto& model : document["models"].items()) add_versions(model);
  }

  /// Turns the models that are versions of `model` into those.
  void add_versions(const Node& model) {
    const auto name = model["name"].text();
    const auto versions = model["versions"];
    if (versions.items().empty()) return;
    const auto number = [](const Node& version) { return std::pair(version["v"].to_decimal(), version["v"].text()); };
    const auto latest = model.has("latest_version") ? model["latest_version"].text()
                                                    : std::ranges::max(versions.items(), {}, number)["v"].text();
    for (const auto& version : versions.items()) {
      const auto own = version["v"].expect_text("a version's `v`");
      const auto in_file = [&](const std::string& stem) {
        return std::ranges::find_if(found_, [&](const Resource& one) {
          return one.kind == "model" && one.version.empty() && one.name == stem;
        });
      };
      auto resource =
          in_file(version.has("defined_in") ? version["defined_in"].text() : formatted("{}_v{}", name, own));
      if (resource == found_.end() && own == latest) resource = in_file(name);
      if (resource == found_.end()) continue;
      resource->name = name;
      resource->version = own;
      resource->fqn.back() = name;
      resource->fqn.push_back("v" + own);
      resource->table = {{formatted("{}_v{}", name, replace_all(own, ".", "_"))}};
      resource->properties =
          properties_of(version, model.without("versions")).merged_with(Node::map({{"latest_version", latest}}));
    }
  }

  /// A version has its model's properties and columns, but for those that it replaces or leaves out.
  static Node properties_of(const Node& version, const Node& model) {
    const auto own = version["columns"];
    const auto rule = std::ranges::find_if(own.items(), [](const Node& item) { return !item.has("name"); });
    const auto choice = rule != own.items().end() ? *rule : Node();
    std::vector<Node> columns;
    for (const auto& column : model["columns"].items()) {
      const auto name = column["name"].text();
      const auto is_in = [&](const Node& names) { return std::ranges::contains(names.items(), name, &Node::text); };
      const bool is_replaced =
          std::ranges::any_of(own.items(), [&](const Node& item) { return item["name"].text() == name; });
      if (!is_replaced && !is_in(choice["exclude"]) && (!choice["include"].is_list() || is_in(choice["include"])))
        columns.push_back(column);
    }
    std::ranges::copy_if(own.items(), std::back_inserter(columns), [](const Node& item) { return item.has("name"); });
    const auto config = Node::map({}).merged_with(model["config"]).merged_with(version["config"]);
    return model.merged_with(version).merged_with(
        Node::map({{"columns", Node::list(std::move(columns))}, {"config", config}}));
  }

  const Package& package_;
  std::vector<Diagnostic>& unreadable_;
  std::vector<Resource> found_;
};

}  // namespace

std::string Resource::template_text() const {
  if (text) return *text;
  return is_sql() ? read_text(where.file) : "";
}

std::vector<Resource> resources_of(const Package& package, const std::deque<PropertyFile>& files,
                                   std::vector<Diagnostic>& unreadable) {
  auto resources = Finder(package, unreadable).find(files);
  for (auto& resource : resources) {
    if (resource.table.parts.empty()) resource.table = {{resource.name}};
  }
  return resources;
}

}  // namespace veritable::dbt
