// How a workspace renders templates, and answers what they ask.

#include <algorithm>

#include "base/format.hpp"
#include "compile/fixture.hpp"
#include "compile/model_graph.hpp"
#include "files/json.hpp"

namespace veritable {
namespace {

/// Gives a variable another value for as long as this lasts.
struct Swapped {
  Swapped(TemplateRows& target, TemplateRows value)
      : place(target), original(std::exchange(target, std::move(value))) {}
  Swapped(const Swapped&) = delete;
  Swapped& operator=(const Swapped&) = delete;
  ~Swapped() { place = std::move(original); }

  TemplateRows& place;
  TemplateRows original;
};

Node described(const std::vector<Schema::Column>& columns) {
  std::vector<Node> all;
  for (const auto& column : columns) {
    all.push_back(Node::map(
        {{"name", column.name}, {"type", column.type ? column.type->sql : "VARCHAR"}, {"declared", column.declared}}));
  }
  return Node::map({{"columns", Node::list(std::move(all))}});
}

Node as_texts(const RowSet& result) {
  Strings types;
  for (const auto& type : result.types) types.push_back(type.sql);
  std::vector<Node> rows;
  for (const auto& row : result.rows) {
    std::vector<Node> cells;
    for (const auto& value : row) cells.push_back(value.is_null() ? Node() : Node(to_text(value)));
    rows.push_back(Node::list(std::move(cells)));
  }
  return Node::map({{"names", result.names}, {"types", types}, {"rows", Node::list(std::move(rows))}});
}

}  // namespace

Rendered Workspace::render_with(TemplateRows rows, const std::function<Rendered()>& render) {
  const Swapped in_place(template_rows_, std::move(rows));
  return render();
}

Node Workspace::render_template(const Node& request, Dependencies& dependencies, const Lookup& lookup) {
  const auto is_unset = [&](const Node& name) {
    return lookup(Node::map({{"ask", "environment"}, {"name", name}})).value_or(Node())["value"].is_null();
  };
  auto reply = (dependencies.is_private ? std::nullopt : session.cache.find(to_json(request)))
                   .transform([](const std::string& stored) { return parse_json(stored); })
                   .value_or(Node());
  const bool is_stored = !reply.is_null() && std::ranges::all_of(reply["unset"].items(), is_unset);
  if (!is_stored) {
    // An answer may take the rendering of another model, whose queries are not about these rows.
    const Swapped set_aside(template_rows_, {});
    const auto answer = [&](const Node& question) -> Message {
      const auto own = lookup(question);
      return {.body = own ? *own : answer_template(question, set_aside.original)};
    };
    reply = call_user_python({.body = request}, lookup ? PythonWorker::Answerer(answer) : nullptr).body;
  }
  const auto files = reply["files"].expect_texts("files");
  dependencies.add({.files = files, .is_private = reply["is_private"].to_boolean() == true});
  if (!is_stored && !dependencies.is_private) remember(request, reply, files);
  return reply;
}

Node Workspace::answer_template(const Node& question, const TemplateRows& rows) {
  const auto kind = question["ask"].text();
  const auto table = question["table"].text();
  const auto no_rows = [&] { return rows.of(formatted("SELECT * FROM {} WHERE 1 = 0", table)); };
  const auto name = kind == "rows" || table.starts_with('(') ? std::nullopt : std::optional(TableName::parse(table));
  if (kind == "exists") {
    bool exists = rows.of || (name && session.project.find(*name) != nullptr);
    try {
      if (rows.of) no_rows();
    } catch (const Error& error) {
      // A fixture with a fault is there all the same.
      if (rows.are_fixtures && error.cause != Error::Cause::no_input) throw;
      exists = false;
    }
    return Node::map({{"exists", Node::boolean(exists)}});
  }
  const auto known = name ? schema_of(*this, *name) : Schema();
  if (!rows.of && known.complete) return described(known.columns);
  if (!rows.of) throw Error("the template runs a query, which takes the inputs of a test");
  if (kind == "rows") return as_texts(rows.of(question["sql"].text()));

  if (rows.are_fixtures && name && !known.complete) {
    approximations.push_back(
        {.message = formatted("a template read the columns of {}, and the project does not know them all", table),
         .hint = "it saw those of the test's rows and of the table's YAML"});
  }
  const auto result = no_rows();
  std::vector<Schema::Column> columns;
  for (const auto& own : result.names) {
    const auto* declared = column_named(known.columns, own);
    columns.push_back(
        {.name = own, .type = result.types[columns.size()], .declared = declared != nullptr ? declared->declared : ""});
  }
  return described(columns);
}

}  // namespace veritable
