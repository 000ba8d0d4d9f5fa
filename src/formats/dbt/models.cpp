#include <algorithm>

#include "base/format.hpp"
#include "files/file.hpp"
#include "formats/dbt/dbt.hpp"
#include "sql/variables.hpp"

namespace veritable::dbt {
namespace {

Node merged(const std::vector<Node>& maps) {
  auto all = Node::map({});
  for (const auto& map : maps) all = all.merged_with(map);
  return all;
}

Data rows_of_seed(const Resource& seed, const Manifest& manifest, Host& host) {
  CsvSettings settings{.null_markers = {"", "null", "NULL", "Null"}};
  if (const auto stated = manifest.setting(seed, "delimiter", host); stated.is_scalar())
    settings.separator = stated.text();
  const auto& path = seed.where.file;
  return {.source = [path, settings] { return with_empty_cells_null(read_csv(path, {}, settings)); },
          .where = seed.where,
          .file = path};
}

/// The names by which dbt's selectors know a resource: each start of its full name, with and without its package.
Strings selector_names(const Resource& resource) {
  Strings names{resource.name};
  if (!resource.version.empty()) names.push_back(formatted("{}.v{}", resource.name, resource.version));
  if (resource.kind == "source") return {formatted("{}.{}", resource.fqn[0], resource.table.to_string())};
  std::string folders;
  names.push_back(resource.fqn[0]);
  for (const auto& part : std::span(resource.fqn).subspan(1)) {
    folders += (folders.empty() ? "" : ".") + part;
    names.append_range(Strings{folders, formatted("{}.{}", resource.fqn[0], folders)});
  }
  return names;
}

void set_body(Model& model, const Resource& resource, const SharedManifest& manifest, Host& reading) {
  if (resource.kind == "source") return;
  if (resource.kind == "seed") {
    const auto rows = rows_of_seed(resource, *manifest, reading);
    model.body = rows;
    model.find_columns = [&resource, manifest, rows](Host& host) {
      return seed_columns(std::get<Data::LazyRows>(rows.source)(),
                          merged(manifest->values_of(resource, "column_types", host)),
                          dialect_named(manifest->target.dialect));
    };
    return;
  }
  model.find_columns = [&resource, manifest](Host& host) {
    return has_contract(resource, *manifest, host) ? listed_columns(resource, *manifest)
                                                   : std::vector<DeclaredColumn>();
  };
  if (!resource.is_sql()) {
    model.body =
        Model::Broken{{.message = formatted("{} is a Python model, which runs only on the warehouse", resource.name),
                       .where = resource.where}};
    return;
  }
  model.body = Model::Query{[&resource, manifest](const Node& vars, Host& host) {
    return manifest->render(resource.template_text(), {resource.where.file, 1}, &resource, "test", request_for(vars),
                            host);
  }};
  model.find_parents = [&resource, manifest](Host& host) { return parents_in(manifest->parsed(resource, host)); };
  if (resource.kind != "snapshot") return;
  for (const auto& [usual, name] : snapshot_columns(resource, *manifest, reading))
    model.added_columns.push_back({.name = name, .type = usual == "dbt_scd_id" ? "VARCHAR" : ""});
}

}  // namespace

Node request_for(const Node& vars) {
  if (vars.has("$overrides")) return Node::map({{"stage", "unit"}, {"overrides", vars["$overrides"]}});
  const auto now = frozen_time(vars);
  return Node::map({{"overrides", Node::map({{"vars", vars}})},
                    {"now", now ? Node(Timestamp{.seconds = now->seconds}.to_string()) : Node()}});
}

std::string reference_to(const Resource& resource) {
  if (resource.kind == "source") return formatted("source('{}', '{}')", resource.table.parts[0], resource.name);
  const bool is_renamed = resource.table.parts[0].starts_with(resource.package->name + "__");
  return formatted("ref({}'{}'{})", is_renamed ? formatted("'{}', ", resource.package->name) : "", resource.name,
                   resource.version.empty() ? "" : ", v=" + resource.version);
}

WrittenRows with_empty_cells_null(WrittenRows rows) {
  for (auto& row : rows.rows) {
    for (auto& cell : row.cells) {
      if (cell.is_scalar() && cell.text().empty()) cell = Node().at(cell);
    }
  }
  return rows;
}

std::vector<TableName> parents_in(const Node& parsed) {
  std::vector<TableName> parents;
  const auto found = parsed["parents"];
  for (const auto& parent : found.items()) parents.push_back({parent.expect_texts("a parent")});
  return parents;
}

bool has_contract(const Resource& resource, const Manifest& manifest, Host& host) {
  return resource.kind == "model" &&
         merged(manifest.values_of(resource, "contract", host))["enforced"].to_boolean() == true;
}

Strings tags_in(const std::vector<Node>& values) {
  Strings tags;
  for (const auto& value : values) tags.append_range(value.expect_texts("`tags`"));
  return tags;
}

Model inline_model(const Node& sql, const SharedManifest& manifest) {
  const auto render = [sql, manifest](const Node& vars, Host& host) {
    return manifest->render(sql.text(), sql.where(), nullptr, "test", request_for(vars), host);
  };
  return {.dialect = manifest->target.dialect, .body = Model::Query{render}};
}

Model model_of(const Resource& resource, const SharedManifest& manifest, bool matters, Host& host) {
  Model model{
      .name = resource.table,
      .where = resource.where,
      .dialect = manifest->target.dialect,
      .documentation = [&resource, manifest] { return documentation_of(resource, *manifest); },
      .other_names = selector_names(resource),
      .find_tags = [&resource, manifest](Host& asked) { return tags_in(manifest->values_of(resource, "tags", asked)); },
      .reference = reference_to(resource),
      .materialization = materialization_of(resource, manifest)};
  try {
    set_body(model, resource, manifest, host);
    const bool is_asked =
        matters || (manifest->is_in_disabled_folder(resource, host) && !resource.template_text().contains("enabled"));
    const auto enabled = is_asked ? manifest->setting(resource, "enabled", host) : Node();
    model.enabled = enabled.is_null() || enabled.expect_boolean("`enabled`");
  } catch (const Error& error) {
    model.body = Model::Broken{error.at(resource.where).diagnostic};
  }
  return model;
}

}  // namespace veritable::dbt
