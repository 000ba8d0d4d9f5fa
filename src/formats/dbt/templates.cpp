// The manifest's requests to python/veritable/dbt, which renders Jinja.

#include <algorithm>

#include "base/format.hpp"
#include "bridge/reply_cache.hpp"
#include "files/file.hpp"
#include "files/java_regex.hpp"
#include "files/json.hpp"
#include "files/yaml.hpp"
#include "formats/dbt/manifest.hpp"
#include "platform/environment.hpp"
#include "sql/tokens.hpp"

namespace veritable::dbt {
namespace {

/// A piece of a template's output: where it starts there, and where it is written.
struct Piece {
  std::pair<int, int> start;
  int line = 0;
  int column = 0;
  /// Whether the piece is the template's own text. Otherwise all of it came from one tag.
  bool is_literal = false;
};

std::vector<Piece> pieces_in(const Node& marks) {
  std::vector<Piece> pieces;
  for (const auto& mark : marks.items()) {
    const auto field = [&](std::size_t place) { return static_cast<int>(mark.items()[place].to_size()); };
    pieces.push_back({{field(0), field(1)}, field(2), field(3), field(4) == 1});
  }
  return pieces;
}

/// Turns a place in the output into the place in the file.
void move_to_source(int& line, int& column, const std::vector<Piece>& pieces) {
  const auto after = std::ranges::upper_bound(pieces, std::pair(line, column), {}, &Piece::start);
  if (after == pieces.begin()) return;
  const auto& piece = *std::prev(after);
  const int lines = piece.is_literal ? line - piece.start.first : 0;
  if (lines == 0) column = piece.column + (piece.is_literal ? column - piece.start.second : 0);
  line = piece.line + lines;
}

/// JSON has no dates and no octal numbers, so a variable that is one goes as a map with its spelling.
Node with_yaml_type(const Node& value) {
  const auto& text = value.text();
  if (value.kind() == Node::Kind::timestamp) return Node::map({{"$timestamp", text}});
  const bool is_octal = value.kind() == Node::Kind::number && text.size() > 1 && text[0] == '0' &&
                        text.find_first_not_of("01234567") == std::string::npos;
  return is_octal ? Node::map({{"$octal", text}}) : value;
}

}  // namespace

Node with_scalars(const Node& value, const std::function<Node(const Node&)>& change) {
  if (!value.is_list() && !value.is_map()) return change(value);
  std::vector<Node> items;
  std::vector<Node::Entry> entries;
  for (const auto& item : value.items()) items.push_back(with_scalars(item, change));
  for (const auto& [key, item] : value.entries()) entries.emplace_back(key, with_scalars(item, change));
  return (value.is_list() ? Node::list(std::move(items)) : Node::map(std::move(entries))).at(value);
}

bool has_jinja(const Node& value) {
  return value.text().contains("{{") || value.text().contains("{%") || value.text().contains("{#") ||
         std::ranges::any_of(value.items(), has_jinja) ||
         std::ranges::any_of(value.entries(), has_jinja, &Node::Entry::second);
}

void Manifest::read_macros() {
  std::vector<Node> all;
  for (const auto& package : packages) {
    auto folders = package.folders("macro");
    for (const auto& folder : package.folders("test")) folders.push_back(folder + "/generic");
    for (const auto& folder : folders) {
      for (const auto& path : package.files(folder)) {
        if (extension_of(path) == ".sql")
          all.push_back(Node::map({{"package", package.name}, {"path", path}, {"text", read_text(path)}}));
      }
    }
  }
  macros_ = Node::list(std::move(all));
  macros_digest_ = digest(to_json(macros_));
}

void Manifest::make_context() {
  const auto or_empty = [](const Node& map) { return map.is_map() ? map : Node::map({}); };
  std::vector<Node::Entry> variables;
  for (const auto& package : packages)
    variables.emplace_back(package.name, with_scalars(or_empty(package.settings["vars"]), with_yaml_type));
  std::vector<Node::Entry> dispatch;
  for (const auto& rule : root().settings["dispatch"].items())
    dispatch.emplace_back(rule["macro_namespace"], rule["search_order"]);
  context_ = Node::map({{"name", root().name},
                        {"adapter", target.adapter},
                        {"target", target.public_fields()},
                        {"vars", with_scalars(or_empty(variables_), with_yaml_type)},
                        {"packages", Node::map(std::move(variables))},
                        {"dispatch", Node::map(std::move(dispatch))},
                        {"flags", or_empty(root().settings["flags"])},
                        {"tables", Node::map({renamed.begin(), renamed.end()})},
                        {"installed_in", install_folder(root())},
                        {"macros", macros_digest_}});
  evaluated_.clear();
}

Node Manifest::described(const Resource* resource) const {
  const Resource none{.kind = "operation", .package = &root(), .table = {{""}}};
  const auto& own = resource != nullptr ? *resource : none;
  auto config = Node::map({{"meta", Node::map({})}});
  if (resource != nullptr) {
    const auto [before, after] = settings_around(own);
    for (const auto& layers : {before, after}) {
      for (const auto& layer : layers) config = config.merged_with(layer);
    }
  }
  return Node::map({{"resource_type", own.kind},
                    {"name", own.name},
                    {"version", own.version.empty() ? Node() : Node(own.version)},
                    {"table", own.table.parts.back()},
                    {"package", own.package->name},
                    {"path", own.where.file},
                    {"fqn", own.fqn},
                    {"config", config}});
}

std::optional<Node> Manifest::answer(const Node& question, Host& host) const {
  const auto kind = question["ask"].text();
  if (kind == "macros") return Node::map({{"files", macros_}});
  if (kind == "yaml")
    return Node::map({{"value", parse_yaml_document(question["text"].text(), {}, YamlVersion::v1_1)}});
  if (kind == "environment") {
    const auto name = question["name"].text();
    const auto all = whole_environment();
    const auto found = std::ranges::find(all, name, &Settings::value_type::first);
    return Node::map({{"value", found != all.end() ? Node(found->second) : dotenv_[name]}});
  }
  if (kind != "node") return std::nullopt;
  const TableName table{{question["schema"].text(), question["table"].text()}};
  const auto* resource = find(table);
  if (resource == nullptr)
    throw Error(
        formatted("the project has no `{}`", table.parts[0] == models_schema ? table.parts[1] : table.to_string()));
  // Of several with one name, only one may be enabled.
  for (auto [next, end] = by_table_.equal_range(resource->table.key()); next != end; ++next) {
    if (next->second != resource && setting(*resource, "enabled", host).to_boolean() == false) resource = next->second;
  }
  const auto properties = properties_of(*resource);
  std::vector<Node::Entry> columns;
  for (const auto& column : properties["columns"].items()) columns.emplace_back(column["name"], column);
  const auto source = properties["source"];
  return described(resource).merged_with(
      Node::map({{"text", resource->template_text()},
                 {"columns", Node::map(std::move(columns))},
                 {"database", source["database"]},
                 {"schema", source[source.has("schema") ? "schema" : "name"]},
                 {"identifier", properties[properties.has("identifier") ? "identifier" : "name"]}}));
}

Node Manifest::ask(std::string_view operation, const Resource* resource, std::string_view stage, const Node& more,
                   Dependencies& dependencies, Host& host) const {
  const auto request = Node::map({{"op", std::string(operation)},
                                  {"context", context_},
                                  {"node", described(resource)},
                                  {"stage", std::string(stage)}});
  return host.render_template(request.merged_with(more), dependencies,
                              [&](const Node& question) { return answer(question, host); });
}

Rendered Manifest::render(const std::string& text, const Location& origin, const Resource* resource,
                          std::string_view stage, const Node& more, Host& host) const {
  Rendered rendered{.is_from_template = true};
  const auto request =
      Node::map({{"text", text}, {"path", origin.file}, {"line", Node::number(std::max(origin.line, 1))}});
  const auto reply = with_location(origin, [&] {
    return ask("render_dbt", resource, stage, request.merged_with(more), rendered.dependencies, host);
  });
  const auto pieces = pieces_in(reply["marks"]);
  Tokens tokens;
  try {
    tokens = tokenize(reply["text"].text(), dialect_named(target.dialect), {.file = origin.file});
  } catch (Error& error) {
    move_to_source(error.diagnostic.where.line, error.diagnostic.where.column, pieces);
    throw;
  }
  for (auto& token : tokens) move_to_source(token.line, token.column, pieces);
  if (const auto last = std::ranges::find(tokens, ";", &Token::text);
      last != tokens.end() && resource != nullptr && resource->kind == "model" && origin.file == resource->where.file)
    throw Error("dbt puts a model inside another statement, so it cannot have a `;`", last->in(origin.file));
  rendered.sql = to_sql(only_statement(tokens, origin), origin.file);
  return rendered;
}

Node Manifest::evaluated(const Node& written, const Resource* resource, Host& host) const {
  if (!has_jinja(written)) return written;
  // A setting sees only its package's variables, so all the models of a folder share one answer.
  const auto* package = resource != nullptr ? resource->package : &root();
  const auto key = formatted("{} {}", package->name, to_json(written));
  if (const std::scoped_lock lock(mutex_); evaluated_.contains(key)) return Node(evaluated_.at(key)).at(written);
  const auto node = described(nullptr).merged_with(Node::map({{"package", package->name}}));
  try {
    Dependencies dependencies;
    auto value = ask("evaluate_dbt", nullptr, "test", Node::map({{"value", written}, {"node", node}}), dependencies,
                     host)["value"];
    const std::scoped_lock lock(mutex_);
    evaluated_[key] = value;
    return std::move(value).at(written);
  } catch (const Error& error) {
    throw error.at(written.where());
  }
}

bool Manifest::may_define_test(const std::string& name) const {
  const JavaRegex definition(formatted(R"(\{{%-?\s*(test\s+|macro\s+(\w+__)?test_)\Q{}\E\s*\()", name), {});
  return std::ranges::any_of(macros_.items(), [&](const Node& file) {
    return file["package"].text() == root().name && definition.is_found_in(file["text"].text());
  });
}

Node Manifest::parsed(const Resource& resource, Host& host, const Node& more) const {
  Dependencies dependencies;
  const auto node = described(&resource).merged_with(Node::map({{"text", resource.template_text()}}));
  return ask("parse_dbt", nullptr, "parse", Node::map({{"node", node}}).merged_with(more), dependencies, host);
}

}  // namespace veritable::dbt
