#include "formats/native/native.hpp"

#include <set>

#include "base/format.hpp"
#include "files/file.hpp"
#include "files/java_regex.hpp"
#include "files/yaml.hpp"
#include "formats/macros/macros.hpp"
#include "formats/reading.hpp"
#include "formats/sources.hpp"

namespace veritable::native {
namespace fs = std::filesystem;
namespace {

std::string settings_file(const fs::path& folder) {
  return is_file(folder / "veritable.yml") ? "veritable.yml" : "veritable.yaml";
}

StandIn read_function(const Node& signature, const Node& body) {
  const auto tokens = tokenize(signature.text(), standard_sql, signature.where());
  const auto open = find_outside_brackets(tokens, "(");
  const auto parameters = TokenSpan(tokens).subspan(open);
  const Error malformed(formatted("`{}` is not a function's name with its parameters", signature.text()),
                        signature.where(), "write name(a, b): SQL");
  if (open == 0 || !is_bracketed(parameters)) throw Error(malformed);
  StandIn function{.name = TableName::parse(to_text(TokenSpan(tokens).first(open)), signature.where()),
                   .body = body.is_null() ? "NULL" : body.expect_text("a function's SQL"),
                   .where = signature.where()};
  for (const auto parameter : list_items(parameters)) {
    if (parameter.size() != 1 || !parameter[0].is_name()) throw Error(malformed);
    function.parameters.push_back(parameter[0].value());
  }
  return function;
}

Rendered render_plain(const std::string& text, const Location& origin, const std::string& dialect, const Node& vars) {
  const auto& syntax = dialect_named(dialect);
  const auto& path = origin.file;
  const auto tokens = tokenize(text, syntax, origin);
  // MySQL runs `/*! ... */`, and reads `1--1` as a difference. Our tokens have neither.
  const auto hides_sql = [](const std::string& sql) { return JavaRegex(R"(/\*!|[\w)]--[\d(])", {}).is_found_in(sql); };
  if (syntax.protocol == Dialect::Protocol::mysql && hides_sql(text) && !hides_sql(to_text(tokens)))
    throw Error("cannot translate a comment that MySQL would run", {.file = path},
                "write `/*! a */` as `a`, and `1--1` as `1 - -1`");
  MacroScope scope{.dialect = dialect,
                   .file = path,
                   .locals = time_variables(Window::of(vars), true, syntax),
                   .variables_only = true};
  for (auto& [name, sql] : variables_sql(vars, syntax)) scope.locals[name] = std::move(sql);
  return {.sql =
              to_sql(MacroExpander(std::move(scope)).expand(only_statement(tokens, {.file = path, .line = 1})), path)};
}

void add_models(const Node& settings, Project& project) {
  const auto dialect = dialect_name(settings.has("dialect") ? settings["dialect"].expect_text("`dialect`") : "");
  const auto folder = settings.has("models") ? path_in(settings["models"], "`models`") : "models";
  if (settings.has("models") && !fs::is_directory(folder))
    throw Error(formatted("there is no folder `{}`", folder), settings["models"].where());
  if (!project.model_from) {
    project.model_from = [dialect](const Node& sql) {
      const auto render = [=](const Node& vars, Host&) { return render_plain(sql.text(), sql.where(), dialect, vars); };
      return Model{.dialect = dialect, .body = Model::Query{render}};
    };
  }
  // Beside another tool's project, that tool has read its own files.
  std::set<std::string> taken;
  for (const auto& model : project.models()) taken.insert(model.where.file);
  if ((!taken.empty() || !project.errors.empty()) && !settings.has("models")) return;

  for (const auto& path : files_below(folder)) {
    if (extension_of(path) != ".sql" || taken.contains(path)) continue;
    auto parts = split(fs::path(path).lexically_relative(folder).replace_extension().native(), '/');
    if (parts.size() == 1) parts = split(parts[0], '.');
    if (parts.size() > 3) parts.erase(parts.begin(), parts.end() - 3);
    project.add({.name = {parts},
                 .where = {.file = path, .line = 1},
                 .dialect = dialect,
                 .body = Model::Query{[=](const Node& vars, Host&) {
                   return render_plain(read_text(path), {.file = path}, dialect, vars);
                 }}});
  }
}

void add_sources(const Node& sources, Project& project) {
  Strings names;
  for (const auto& [name, source] : sources.expect_map("`sources`")) {
    if (find_ignoring_case(names, name.text()))
      throw Error(formatted("two sources are named `{}`", name.text()), name.where(), "letter case does not count");
    names.push_back(name.text());
    if (source.is_map()) check_keys(source, "a source", {"url", "scratch"});
    const auto address = source.is_map() ? source["url"] : source;
    project.sources.push_back(source_at(name.text(), address.text(), name.where(),
                                        source.has("scratch") && source["scratch"].expect_boolean("`scratch`")));
  }
}

void add_settings(const Node& file, Project& project) {
  const auto stated = file["settings"];
  check_keys(stated, "`settings`", {"timezone", "collation", "week_start"});
  const bool translates = !std::ranges::all_of(project.models(), is_native, &Model::dialect);
  std::vector<Node::Entry> entries;
  for (const auto& [key, value] : stated.expect_map("`settings`")) {
    const auto what = formatted("`{}`", key.text());
    if (key.text() != "timezone" && !translates)
      throw Error(what + " is a setting of a warehouse's dialect, and every model is in DuckDB's", key.where());
    const Strings days{"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"};
    const auto text = key.text() == "week_start" ? one_of(value, what, days) : value.expect_text(what);
    if (key.text() != "timezone" || text != "UTC") entries.emplace_back(key, Node(text).at(value));
  }
  if (file.has("approximate"))
    entries.emplace_back("approximate", Node::boolean(file["approximate"].expect_boolean("`approximate`")));
  project.settings = project.settings.merged_with(Node::map(std::move(entries)));
}

bool belongs_to_project(const fs::path& folder) {
  return folder.filename() != "node_modules" && !is_file(folder / "pyvenv.cfg") && !marks(folder);
}

}  // namespace

bool marks(const fs::path& folder) { return is_file(folder / settings_file(folder)); }

void read(Project& project, const ReadOptions& options, Host& /*host*/) {
  const bool stands_alone = project.models().empty() && project.tests.empty();
  const auto file = settings_file(".");
  if (file != "veritable.yaml" && is_file("veritable.yaml"))
    throw Error("the project has both veritable.yaml and veritable.yml", {.file = file, .line = 1}, "keep one");
  const auto settings = read_yaml_document(file);
  check_keys(settings, file, {"dialect", "models", "sources", "functions", "settings", "approximate"});
  const auto functions = settings["functions"];
  for (const auto& [signature, body] : functions.expect_map("`functions`"))
    project.functions.push_back(read_function(signature, body));
  add_sources(settings["sources"], project);
  add_models(settings, project);
  add_settings(settings, project);
  if (options.for_audits) return;

  TestFamily family;
  for (const auto& path : files_below(".", belongs_to_project)) {
    if (!is_yaml_marked(path, ".vt")) {
      if (stands_alone && path.starts_with("tests/") && is_yaml(path))
        project.passed_over.push_back({.message = "its name does not end in .vt.yaml", .where = {.file = path}});
      continue;
    }
    collect_error(project.errors, [&] {
      for (const auto& document : parse_yaml(read_text(path), {.file = path})) {
        family.add_all(document, project.errors);
      }
    });
  }
  add_tests(family, project);
}

}  // namespace veritable::native
