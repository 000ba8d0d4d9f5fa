#include "compile/model_runner.hpp"

#include <algorithm>

#include "base/format.hpp"
#include "compile/model_graph.hpp"
#include "sql/clock.hpp"

namespace veritable {

Error TableProvider::no_rows_for(const TableName& name, const TableName& reader, const Location& where) const {
  return Error(formatted("there is no table `{}`, which {} reads", name.to_string(), reader.to_string()), where,
               "make it in an earlier step, with `given`, `sql` or `build`");
}

ModelRunner::ModelRunner(Workspace& workspace, TypeChoices& choices, TableProvider& tables, Options options)
    : workspace_(workspace),
      choices_(choices),
      tables_(tables),
      options_(std::move(options)),
      catalog_(workspace, choices, std::bind_front(&ModelRunner::provide, this), options_.catalog) {}

const Relation* ModelRunner::provide(const TableName& name, const ModelQuery& reader, const Location& where) {
  if (const auto* placed = catalog_.placed(name)) return placed;
  if (const auto rows = tables_.rows_for(name, reader, where, catalog_)) return &catalog_.place(name, *rows);
  const auto* upstream = workspace_.session.project.find(name, where);
  if (upstream != nullptr && upstream->name.key() == reader.model.key()) {
    // A model that reads itself starts with no rows.
    if (!schema_of(workspace_, name).columns.empty()) return &catalog_.place(name, no_rows_of(*upstream, where));
  } else if (upstream != nullptr && (options_.chains || results_.contains(upstream)) && upstream->enabled &&
             !std::holds_alternative<Model::External>(upstream->body)) {
    return &catalog_.place(name, build(*upstream));
  } else if (is_provided_by_duckdb(name)) {
    return nullptr;
  }
  throw tables_.no_rows_for(name, reader.model, where);
}

Relation ModelRunner::no_rows_of(const Model& model, const Location& where) {
  return make_fixture(WrittenRows(),
                      {.table = model.name.to_string(), .known = schema_of(workspace_, model.name), .where = where},
                      choices_, workspace_);
}

const CompiledModel& ModelRunner::prepare(const Model& model) {
  if (const auto found = prepared_.find(&model); found != prepared_.end()) return found->second;
  enter(model);
  const auto& varied = options_.catalog.variation.queries;
  const auto given = std::ranges::find(varied, model.name.key(), [](const ModelQuery& one) { return one.model.key(); });
  const auto rows_of = [&](const std::string& sql) { return catalog_.run(prepare_asked(model, sql)); };
  const auto render = [&] { return workspace_.render(model, options_.vars); };
  auto query = given != varied.end()
                   ? *given
                   : ModelQuery{model.name, workspace_.render_with({rows_of, true}, render), model.dialect};
  attempted_.push_back(query);
  const auto name = model.name.to_string();
  const auto& rendered = query.rendered;
  if (rendered.is_from_template) log_.push_back({name + ", as rendered", rendered.sql.text, true});
  auto prepared = options_.engine ? prepare_for_engine(query) : catalog_.prepare(query);
  preparing_.pop_back();
  if (auto text = to_text(prepared.tokens); !rendered.is_from_template || trim(text) != trim(rendered.sql.text))
    log_.push_back({.label = name, .text = std::move(text)});
  queries_.push_back(std::move(query));
  return prepared_[&model] = std::move(prepared);
}

CompiledModel ModelRunner::prepare_asked(const Model& model, const std::string& sql) {
  auto asked = ModelQuery::of(sql, model.dialect, model.where);
  asked.model = model.name;
  return catalog_.prepare(std::move(asked)).exact();
}

CompiledModel ModelRunner::prepare_for_engine(const ModelQuery& query) {
  const std::string dialect(workspace_.connections.to(options_.engine).dialect().name);
  if (dialect.empty())
    throw Error(formatted("the SQL of {} is not known, so fixtures cannot be written for it", options_.engine->name));
  auto tokens = with_rows_inlined(query, std::bind_front(&ModelRunner::provide, this), dialect, workspace_);
  for (const auto& token : tokens) {
    if (token.is_name()) choices_.note_name(token.value());
  }
  if (options_.catalog.now) freeze_clock_in(tokens, *options_.catalog.now, dialect, query.rendered.sql.file);
  return {.tokens = std::move(tokens), .file = query.rendered.sql.file};
}

RowSet ModelRunner::run(const CompiledModel& query) {
  if (!options_.engine) return catalog_.run(query);
  try {
    return workspace_.rows_of(
        {.source = options_.engine, .text = to_text(query.tokens), .where = query.tokens.at(0).in(query.file)});
  } catch (Error& error) {
    // Other types for the fixtures may suit the engine better.
    if (error.cause == Error::Cause::source && workspace_.connections.to(options_.engine).is_open())
      error.cause = Error::Cause::query;
    throw;
  }
}

const Relation& ModelRunner::build(const Model& model) {
  if (const auto found = results_.find(&model); found != results_.end()) return found->second;
  const auto name = model.name.to_string();
  auto rows = std::visit(
      Overloaded{
          [&](const Model::Query&) {
            return options_.engine ? to_temp_table(catalog_, run(prepare(model)))
                                   : catalog_.to_temp_table(prepare(model));
          },
          [&](const Model::Python& python) { return run_python(model, python); },
          [&](const Data& seed) {
            return catalog_.fixture(
                seed, {.table = name, .known = schema_of(workspace_, model.name), .where = seed.where}, model.dialect);
          },
          [&](const Model::External&) {
            const auto given = tables_.rows_for(model.name, {.dialect = model.dialect}, options_.where, catalog_);
            if (!given) throw tables_.no_rows_for(model.name, model.name, options_.where);
            return catalog_.place(model.name, *given);
          },
          [&](const Model::LoadTarget&) -> Relation {
            throw Error(formatted("{} is written by a load or a task, which a unit test cannot run", name),
                        options_.where);
          },
          [](const Model::Broken& broken) -> Relation { throw Error(broken.fault); },
      },
      model.body);
  // If the model read itself, later readers must see its result instead.
  if (!tables_.overrides(model.name)) catalog_.forget(model.name);
  built_.push_back(&model);
  return results_[&model] = std::move(rows);
}

Message ModelRunner::call_python(const Node& request, const std::vector<Relation>& tables, const Model& model) {
  Message message;
  std::vector<Node> layouts;
  for (const auto& table : tables) {
    const auto rows = workspace_.sandbox().query_arrow({.text = table.select});
    layouts.push_back(rows.layout.merged_with(Node::map({{"start", Node::number(std::ssize(message.bytes))}})));
    message.bytes += rows.bytes;
  }
  const auto& now = options_.catalog.now;
  message.body =
      request.merged_with(Node::map({{"tables", Node::list(std::move(layouts))},
                                     {"now", now ? Node(now->as(Timestamp::Form::timestamp).to_string()) : Node()}}));
  const auto answer = [&](const Node& question) -> Message {
    auto rows = workspace_.sandbox().query_arrow(prepare_asked(model, question["sql"].text()).sql());
    return {.body = Node::map({{"table", rows.layout}}), .bytes = std::move(rows.bytes)};
  };
  return with_location(model.where, [&] { return workspace_.call_user_python(message, answer); });
}

Relation ModelRunner::run_python(const Model& model, const Model::Python& python) {
  enter(model);
  std::vector<Relation> arguments;
  for (const auto& name : python.arguments) {
    const auto* rows = provide(name, {.model = model.name, .dialect = model.dialect}, model.where);
    if (rows == nullptr) throw tables_.no_rows_for(name, model.name, model.where);
    arguments.push_back(*rows);
  }
  auto reply = call_python(python.request(options_.vars), arguments, model);
  preparing_.pop_back();
  if (reply.body["table"].is_null()) return no_rows_of(model, model.where);
  return catalog_.to_temp_table(PackedArrow{.layout = reply.body["table"], .bytes = std::move(reply.bytes)});
}

void ModelRunner::enter(const Model& model) {
  if (model.foreign_engine && !options_.overrides_engine && !options_.engine) throw Error(*model.foreign_engine);
  if (const auto start = std::ranges::find(preparing_, &model); start != preparing_.end()) {
    Strings cycle;
    for (const auto* member : std::span(start, preparing_.end())) cycle.push_back(member->name.to_string());
    throw Error(formatted("models depend on each other in a cycle: {} -> {}", join(cycle, " -> "), cycle.front()),
                model.where);
  }
  if (constexpr std::size_t longest_chain = 500; preparing_.size() == longest_chain)
    throw Error(formatted("the chain is more than {} models deep", longest_chain), model.where,
                "give the rows of a model in between under `inputs`");
  preparing_.push_back(&model);
}

}  // namespace veritable
