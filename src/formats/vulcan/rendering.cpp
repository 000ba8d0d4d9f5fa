#include "formats/vulcan/rendering.hpp"

#include <algorithm>

#include "formats/reading.hpp"

namespace veritable::vulcan {
namespace {

Node node_of(const SqlValues& values) {
  std::vector<Node::Entry> entries;
  for (const auto& [name, sql] : values) entries.emplace_back(name, sql);
  return Node::map(std::move(entries));
}

/// JSON has no dates.
Node with_tagged_dates(const Node& value) {
  if (value.kind() == Node::Kind::timestamp)
    return Node::map({{"$moment", Timestamp::parse(value.text()).value_or(Timestamp()).to_string()}});
  std::vector<Node> items;
  std::vector<Node::Entry> entries;
  for (const auto& item : value.items()) items.push_back(with_tagged_dates(item));
  for (const auto& [key, item] : value.entries()) entries.emplace_back(key, with_tagged_dates(item));
  if (value.is_map()) return Node::map(std::move(entries));
  return value.is_list() ? Node::list(std::move(items)) : value;
}

}  // namespace

ModelContext context_for(const std::string& path, const std::shared_ptr<const Config>& config) {
  return {.config = config, .file = path, .dialect = config->dialect, .gateway = config->gateway};
}

Node ModelContext::for_python(const Node& vars) const {
  const auto window = Window::of(vars);
  return Node::map({{"path", file},
                    {"model", name.parts},
                    {"dialect", dialect},
                    {"gateway", gateway},
                    {"default_catalog", config->default_catalog},
                    {"variables", with_tagged_dates(config->variables_of(gateway))},
                    {"vars", with_tagged_dates(vars)},
                    {"blueprint", node_of(blueprint)},
                    {"has_interval", Node::boolean(has_interval)},
                    {"start", window.start.as(Timestamp::Form::timestamp).to_string()},
                    {"end", window.end.as(Timestamp::Form::timestamp).to_string()},
                    {"execution_time", window.execution_time.as(Timestamp::Form::timestamp).to_string()},
                    {"frozen", Node::boolean(frozen_time(vars).has_value())},
                    {"env", config->dotenv}});
}

Renderer::Renderer(const ModelContext& context, Node vars, Host& host)
    : context_(context),
      vars_(std::move(vars)),
      host_(host),
      dependencies_{.is_private = context.has_computed_blueprint},
      macros_(scope()) {}

Node Renderer::for_python() const {
  return context_.for_python(vars_).merged_with(Node::map({{"blueprint", node_of(blueprint_)}}));
}

MacroScope Renderer::scope() {
  const auto& syntax = dialect_named(context_.dialect);
  const auto& catalog = context_.config->default_catalog;
  MacroScope scope{
      .dialect = context_.dialect,
      .file = context_.file,
      .variables = variables_sql(context_.config->variables_of(context_.gateway).merged_with(vars_), syntax),
      .locals = time_variables(Window::of(vars_), context_.has_interval, syntax),
      .model = context_.name};
  scope.locals["runtime_stage"] = "'testing'";
  scope.locals["default_catalog"] = catalog.empty() ? "NULL" : quote_string(catalog, syntax);
  if (!context_.name.parts.empty()) scope.locals["this_model"] = quote_name(context_.name, syntax);
  if (scope.model.parts.size() == 2 && !catalog.empty()) scope.model.parts.insert(scope.model.parts.begin(), catalog);
  for (const auto& [name, value] : vars_.entries()) scope.locals.erase(name.text());
  for (const auto& [name, sql] : context_.arguments) scope.locals[name] = sql;
  scope.columns_of = [this](const TableName& table) { return host_.columns_of(table); };
  scope.user_macro = [this](const MacroCall& call, const SqlValues& locals) { return call_python_macro(call, locals); };
  for (auto [name, sql] : context_.blueprint) {
    if (vars_.has(name)) continue;
    if (sql.contains('@')) {
      MacroExpander expander(scope);
      sql = to_text(expander.expand(generated(sql, syntax, {.line = 1})));
      dependencies_.is_private |= expander.read_variables() && context_.config->has_computed_variables;
    }
    blueprint_[name] = sql;
  }
  scope.blueprint = blueprint_;
  return scope;
}

std::optional<Strings> Renderer::call_python_macro(const MacroCall& call, const SqlValues& locals) {
  if (!context_.config->has_python_macros) return std::nullopt;
  Strings arguments;
  for (const auto& argument : call.arguments) arguments.push_back(to_text(argument));
  std::vector<Node::Entry> named;
  for (const auto& [name, argument] : call.named) named.emplace_back(name, to_text(argument));
  dependencies_.is_private = true;
  return with_location(call.where, [&] {
    const auto reply = host_.ask_user_python(Node::map({{"op", "call_macro"},
                                                        {"name", call.name},
                                                        {"arguments", arguments},
                                                        {"named", Node::map(std::move(named))},
                                                        {"locals", node_of(locals)},
                                                        {"context", for_python()}}));
    return reply.has("items") ? std::optional(reply["items"].expect_texts("a macro's result")) : std::nullopt;
  });
}

Rendered Renderer::finish(TokenSpan query) {
  const auto expanded = macros_.expand(query);
  if (expanded.empty()) throw Error("the model's query expands to nothing", query[0].in(context_.file));
  return {.sql = to_sql(expanded, context_.file), .functions = macros_.functions(), .dependencies = dependencies()};
}

Dependencies Renderer::dependencies() const {
  auto all = dependencies_;
  all.is_private |= macros_.read_variables() && context_.config->has_computed_variables;
  return all;
}

Rendered Renderer::render_output(const std::string& sql, const Location& origin) {
  dependencies_.is_private = true;
  return finish(only_statement(tokenize(sql, dialect_named(context_.dialect), origin), origin));
}

std::string Renderer::render_jinja(const std::string& text, int line) {
  // A build's variables hold the time of day, so its rendering would never be asked for again.
  dependencies_.is_private |= context_.config->has_computed_variables ||
                              (vars_.has("runtime_stage") && vars_["runtime_stage"].text() != "loading");
  const auto request = Node::map({{"op", "render_jinja"},
                                  {"text", text},
                                  {"line", Node::number(line)},
                                  {"locals", node_of(context_.arguments)},
                                  {"context", for_python()}});
  return host_.render_template(request, dependencies_, {})["text"].text();
}

void Renderer::define(const std::vector<Part>& parts) {
  for (const auto& part : parts) {
    if (part.is_definition()) macros_.expand(part.tokens);
  }
}

Rendered Renderer::render_query(const Block& block, std::string_view noun) {
  define(block.parts);
  const auto& query = block.parts[block.query_index(noun)];
  if (!query.jinja) return finish(query.tokens);
  const auto output = render_jinja(*query.jinja, query.where.line);
  const Location origin{.file = context_.file, .line = query.where.line};
  auto rendered = finish(only_statement(tokenize(output, dialect_named(context_.dialect), origin), origin));
  // Once a loop or a macro has moved the lines, all that is known is the block.
  if (std::ranges::count(output, '\n') != std::ranges::count(*query.jinja, '\n'))
    rendered.sql.marks = {{.line = query.where.line}};
  return rendered;
}

Tokens Renderer::expand_statement(TokenSpan statement) {
  // The commas of a statement do not end the branch of the @IF around it.
  if (statement[0].is("@IF") && is_bracketed(statement.subspan(1))) {
    const auto inside = statement.subspan(2, statement.size() - 3);
    const auto comma = find_outside_brackets(inside, ",");
    const auto branch = inside.subspan(std::min(comma + 1, inside.size()));
    if (!branch.empty() &&
        branch[0].is_any({"INSERT", "UPDATE", "DELETE", "MERGE", "ALTER", "CREATE", "DROP", "GRANT", "REVOKE"})) {
      Tokens test(std::from_range, statement.first(comma + 3));
      test.append_range(generated("1)", standard_sql, statement[0]));
      return macros_.expand(test).empty() ? Tokens() : macros_.expand(branch);
    }
  }
  return macros_.expand(statement);
}

std::vector<Rendered> Renderer::render_statements(const Part& part) {
  const auto written = part.jinja ? generated(render_jinja(*part.jinja, part.where.line),
                                              dialect_named(context_.dialect), {.line = part.where.line})
                                  : part.tokens;
  std::vector<Rendered> statements;
  for (const auto statement : split_outside_brackets(written, ";")) {
    const auto expanded = expand_statement(statement);
    for (const auto each : split_outside_brackets(expanded, ";")) {
      statements.push_back(
          {.sql = to_sql(each, part.where.file), .functions = macros_.functions(), .dependencies = dependencies()});
    }
  }
  return statements;
}

}  // namespace veritable::vulcan
