#include "generate/create_test.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "base/format.hpp"
#include "base/timestamp.hpp"
#include "compile/model_graph.hpp"
#include "compile/model_runner.hpp"
#include "files/file.hpp"
#include "files/spelling.hpp"
#include "generate/inputs.hpp"
#include "generate/rewriting.hpp"
#include "generate/text_file.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

using Results = std::vector<std::shared_ptr<const ComparedRows>>;

constexpr auto placeholder = "TODO";

Node vars_from(const Settings& given) {
  Node vars = Node::map({});
  for (const auto& [name, text] : given) {
    const auto value = Node::plain(text);
    const bool is_time = find_ignoring_case({"start", "end", "execution_time", "latest"}, name).has_value();
    const bool is_as_typed = value.kind() == Node::Kind::boolean ||
                             (is_time && value.kind() == Node::Kind::timestamp) ||
                             value.to_decimal().transform(&Decimal::to_string) == text;
    vars = vars.merged_with(Node::map({{lower(name), is_as_typed ? value : Node(text)}}));
  }
  return vars;
}

std::vector<TableName> tables_in(const Settings& queries, const Naming& naming) {
  std::vector<TableName> tables;
  for (const auto& [name, query] : queries) {
    const auto table = TableName::parse(name);
    if (naming.is_among(table, tables)) throw Error(formatted("--query is given twice for {}", name));
    tables.push_back(table);
  }
  return tables;
}

class Author {
 public:
  Author(const TestRequest& request, const Model& model, const Trial& trial)
      : request_(request),
        trial_(trial),
        project_(trial.project()),
        destination_(model, request.destination, project_),
        draft_{.style = destination_.style,
               .name = destination_.name,
               .model = &model,
               .project = &project_,
               .vars = vars_from(request.vars)},
        given_(tables_in(request.queries, project_.naming)),
        lineage_(model, draft_.vars, given_, draft_.style->chains, trial.workspace()),
        test_{.id = destination_.file + "::" + destination_.name} {
    if (!draft_.style->has_variables_and_ctes && (!request.vars.empty() || request.includes_ctes))
      throw Error(formatted("a {} test has no variables and checks no CTE", draft_.style->name), {},
                  "a --path that ends in .vt.yaml can");
    draft_.chain = lineage_.is_chained();
  }

  NewTest write(const ReadProject& read) && {
    const bool invents = request_.queries.empty() && (!lineage_.tables().empty() || !lineage_.knows_all_tables());
    test_.is_skeleton = invents && request_.invented == TestRequest::Invented::skeleton;
    invents ? invent_inputs() : read_inputs();
    fix_times(invents);
    if (test_.is_skeleton) {
      expect_placeholders();
    } else {
      if (request_.includes_ctes) add_ctes();
      if (!invents) narrow_inputs();
      expect_results();
    }
    const auto& secrets = trial_.workspace().secrets();
    refuse_secrets(draft_.vars, "--var", secrets);
    for (const auto& input : draft_.inputs) refuse_secrets(input.rows, secrets);
    for (const auto& output : draft_.outputs) refuse_secrets(output.rows, secrets);
    changes_.write(destination_.file, destination_.bytes_with(draft_.style->text_of(draft_)));
    check(read());
    changes_.keep();
    return std::move(test_);
  }

 private:
  void invent_inputs() {
    const auto source = request_.source.empty()
                            ? std::nullopt
                            : std::optional(RowSource(request_.source, request_.reading, trial_.workspace()));
    draft_.inputs = sample_inputs(draft_, lineage_, source ? &*source : nullptr, trial_.workspace());
  }

  void read_inputs() {
    Strings read;
    Strings lacking;
    const auto& tables = lineage_.knows_all_tables() ? lineage_.tables() : given_;
    for (const auto& table : tables) {
      read.push_back(table.to_string());
      if (!query_for(table) && seed_named(table) == nullptr)
        lacking.push_back(formatted("--query {0} \"SELECT * FROM {0} LIMIT 10\"", table.to_string()));
    }
    for (const auto& table : given_) {
      if (project_.naming.is_among(table, tables)) continue;
      throw Error(formatted("{} does not read `{}`", draft_.model->name.to_string(), table.to_string()), {},
                  did_you_mean(table.to_string(), read, "it reads"));
    }
    if (!lacking.empty()) {
      throw Error(
          formatted("{} reads {} with no --query", draft_.model->name.to_string(), count_of(lacking.size(), "table")),
          {}, "add " + join(lacking, " "));
    }
    if (tables.empty()) return;
    const RowSource source(request_.source, request_.reading, trial_.workspace());
    for (const auto& table : tables) {
      auto& workspace = trial_.workspace();
      const auto query = query_for(table);
      const auto rows = query ? source.rows_of(*query, table.to_string()) : rows_of_seed(*seed_named(table));
      draft_.inputs.push_back(input_from(rows, table, draft_, lineage_, workspace));
      columns_read_.push_back(rows.names.size());
    }
  }

  [[nodiscard]] std::optional<std::string> query_for(const TableName& table) const {
    for (const auto& [name, query] : std::views::zip(given_, request_.queries)) {
      if (project_.naming.same(name, table)) return query.second;
    }
    return std::nullopt;
  }

  [[nodiscard]] const Model* seed_named(const TableName& table) const {
    const auto* model = project_.find(table);
    return model != nullptr && std::holds_alternative<Data>(model->body) ? model : nullptr;
  }

  [[nodiscard]] RowSet rows_of_seed(const Model& seed) const {
    TableProvider none;
    TypeChoices choices;
    auto& workspace = trial_.workspace();
    ModelRunner runner(workspace, choices, none, {});
    return workspace.sandbox().query({.text = runner.build(seed).select});
  }

  void set_var(const std::string& name, const Node& value, std::string_view reason) {
    if (draft_.vars.has(name) || !draft_.style->has_variables_and_ctes) return;
    draft_.vars = draft_.vars.merged_with(Node::map({{name, value}}));
    test_.notes.push_back(formatted("`{}` is {}, {}", name, value.text(), reason));
  }

  /// Sets the time variables. Left unset, the clock would move and the window would be a day of 1970.
  void fix_times(bool is_invented) {
    if (lineage_.reads_clock() && !draft_.vars.has("latest")) {
      set_var("execution_time", is_invented ? Node::plain(formatted("{} 12:00:00", sample_day)) : time_now(),
              "since the model reads the clock");
    }
    if (!lineage_.reads_window()) return;
    std::vector<std::int64_t> times;
    for (const auto& input : draft_.inputs) {
      const auto named = input.narrowed([&](const std::string& name) { return lineage_.names(input.table, name); });
      for (const auto& row : named.rows.rows) {
        for (const auto& cell : row.cells) {
          const auto moment = Timestamp::parse(cell.text());
          if (moment && !moment->is_infinite()) times.push_back(moment->seconds);
        }
      }
    }
    if (times.empty()) return;
    const auto day = [](std::int64_t seconds) {
      return Node::plain(Timestamp{.seconds = seconds, .form = Timestamp::Form::date}.to_string());
    };
    set_var("start", day(std::ranges::min(times)), "the first day in the rows");
    set_var("end", day(std::ranges::max(times)), "the last day in the rows");
  }

  /// Returns a result for each output. Throws if the model does not run.
  [[nodiscard]] Results run(const UnitTest& unit) const {
    const Test test{.name = draft_.name, .where = draft_.model->where, .body = unit};
    auto result = trial_.run({&test}).at(0);
    if (result.error) {
      if (result.cause == Error::Cause::no_input) result.error->hint = "give it a --query";
      throw Error(*result.error);
    }
    return std::move(result.compared);
  }

  void add_ctes() {
    for (const auto& name : lineage_.ctes()) {
      auto alone = draft_;
      alone.outputs = {{.cte = name}};
      const auto names = run(alone.unit()).at(0)->actual.names;
      if (std::ranges::to<std::set>(names | std::views::transform(lower)).size() == names.size()) {
        draft_.outputs.insert(draft_.outputs.end() - 1, {.cte = name});
      } else {
        test_.notes.push_back(formatted("the CTE {} is left out, since two of its columns have one name", name));
      }
    }
  }

  /// Drops each input column that the model does not name, if the result is the same without it.
  void narrow_inputs() {
    const auto whole = run(draft_.unit()).back();
    const auto unsteady = differing_columns(whole->actual, run(draft_.unit()).back()->actual);
    for (std::size_t index = 0; index < draft_.inputs.size(); ++index) {
      auto& input = draft_.inputs[index];
      const auto try_without = [&](const Strings& names) {
        const auto before = std::exchange(
            input, input.narrowed([&](const std::string& name) { return !std::ranges::contains(names, name); }));
        try {
          const auto result = run(draft_.unit()).back();
          if (result->actual.names == whole->actual.names &&
              std::ranges::includes(unsteady, differing_columns(whole->actual, result->actual)))
            return true;
        } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the column is needed, then.
        }
        input = before;
        return false;
      };
      auto spare = input.rows.names();
      std::erase_if(spare, [&](const std::string& name) { return lineage_.names(input.table, name); });
      if (!spare.empty() && !try_without(spare)) {
        // A column that is in the result under its own name, and in no other input, must come from this input.
        std::erase_if(spare, [&](const std::string& name) {
          const auto has_it = [&](const Draft::Input& any) {
            return find_ignoring_case(any.rows.names(), name).has_value();
          };
          return find_ignoring_case(whole->actual.names, name) && std::ranges::count_if(draft_.inputs, has_it) == 1;
        });
        for (const auto& name : spare.empty() || try_without(spare) ? Strings() : spare) try_without({name});
      }
      test_.notes.insert(test_.notes.begin() + static_cast<std::ptrdiff_t>(index),
                         formatted("{}: {}, {} of {}", input.table.to_string(), count_of(input.rows.rows.size(), "row"),
                                   input.types.size(), count_of(columns_read_[index], "column")));
      store_if_unwritable(input);
    }
  }

  void store_if_unwritable(Draft::Input& input) {
    if (draft_.style->type_name == nullptr || !input.declares_types() || !input.type_names(*draft_.style).empty())
      return;
    // Parquet's intervals are whole milliseconds, and never negative.
    const bool is_arrow =
        std::ranges::any_of(input.types, [](const Type& type) { return type.sql.contains("INTERVAL"); });
    const auto name = formatted("{}.{}.{}", draft_.name, input.table.parts.back(), is_arrow ? "arrow" : "parquet");
    input.file = {.path = fs::path(destination_.file).parent_path() / "data" / replace_all(name, "/", "_"),
                  .format = is_arrow ? Data::TypedFile::Format::arrow : Data::TypedFile::Format::parquet};
    const auto& [path, format] = input.file;
    if (is_file(path) && !destination_.overwrite)
      throw Error(formatted("{} already exists", path), {}, "replace it with --overwrite");
    changes_.write(path, typed_file_bytes(input.rows, input.types, format, trial_.workspace()));
    test_.notes.push_back(formatted("{} is in {}, since {} has no name for one of its types", input.table.to_string(),
                                    path, draft_.style->name));
  }

  void expect_results() {
    auto unit = draft_.unit();
    const auto first = run(unit);
    // With the clock not frozen, the test must pass on another day too.
    constexpr std::int64_t later = (400 * seconds_per_day) + 3723;
    if (!unit.now && lineage_.reads_clock()) unit.now = Timestamp{.seconds = wall_clock().seconds + later};
    const auto second = run(unit);
    for (std::size_t index = 0; index < first.size(); ++index) {
      auto rows = first[index]->actual;
      leave_out(differing_columns(rows, second[index]->actual), rows, first[index]->subject);
      draft_.outputs[index].rows = to_written(first[index]->ties ? rows : sorted_rows(rows));
    }
    const auto& result = *first.back();
    draft_.is_sorted = result.ties.has_value();
    test_.notes.push_back(formatted("expected: {}", count_of(result.actual.rows.size(), "row")));
    if (result.actual.rows.empty() && request_.invented == TestRequest::Invented::passing)
      throw Error("the model gives no rows for invented ones", draft_.model->where);
    if (result.actual.rows.empty())
      test_.warnings.push_back({.message = "the model gives no rows for these inputs, so the test checks little"});
    if (result.ties && result.ties->cut)
      test_.warnings.push_back({.message = "a LIMIT cuts a tie, so these rows are one of several right answers"});
  }

  void leave_out(const std::vector<std::size_t>& unsteady, RowSet& rows, const std::string& subject) {
    if (unsteady.empty()) return;
    if (unsteady.size() == rows.names.size()) {
      throw Error(formatted("{} gives other rows on each run", subject), draft_.model->where,
                  !draft_.style->has_variables_and_ctes && lineage_.reads_clock()
                      ? formatted("a {} test cannot freeze the clock; one with a --path that ends in .vt.yaml can",
                                  draft_.style->name)
                      : "");
    }
    draft_.is_partial = true;
    for (const auto column : unsteady | std::views::reverse) {
      test_.notes.push_back(
          formatted("`{}` of {} is not checked, since it differs from run to run", rows.names[column], subject));
      const auto place = static_cast<std::ptrdiff_t>(column);
      rows.names.erase(rows.names.begin() + place);
      rows.types.erase(rows.types.begin() + place);
      for (auto& row : rows.rows) row.erase(row.begin() + place);
    }
  }

  void expect_placeholders() {
    draft_.description = formatted("{} say what this test shows", placeholder);
    if (request_.includes_ctes) {
      for (const auto& name : lineage_.ctes()) draft_.outputs.insert(draft_.outputs.end() - 1, {.cte = name});
    }
    std::vector<Schema> shapes;
    try {
      for (const auto& result : run(draft_.unit())) {
        auto& shape = shapes.emplace_back();
        for (const auto& [name, type] : std::views::zip(result->actual.names, result->actual.types))
          shape.columns.push_back({.name = name, .type = type});
        draft_.is_sorted = result->ties.has_value();
      }
    } catch (Error& error) {
      error.diagnostic.message.insert(0, "the model does not run on the invented rows yet: ");
      test_.warnings.push_back(error.diagnostic);
      draft_.outputs = {{}};
      shapes = {schema_of(trial_.workspace(), draft_.model->name)};
      if (shapes[0].columns.empty()) shapes[0].columns.push_back({.name = "column"});
    }
    for (const auto& [output, shape] : std::views::zip(draft_.outputs, shapes)) {
      Strings types;
      for (const auto& column : shape.columns) {
        output.rows.columns.emplace_back(column.name);
        if (column.type) types.push_back(formatted("{} {}", column.name, column.type->sql));
      }
      output.rows.rows = {{.cells = std::vector<Node>(shape.columns.size(), placeholder)}};
      output.comment = join(types, ", ");
    }
  }

  void check(const Trial& after) const {
    if (const auto& errors = after.project().errors; errors.size() > project_.errors.size()) {
      const auto own =
          std::ranges::find(errors, destination_.file, [](const Diagnostic& error) { return error.where.file; });
      throw Error("the new test was not kept, since its file could then not be read: " +
                  (own != errors.end() ? *own : errors.back()).message);
    }
    if (!test_.is_skeleton) {
      after.require_pass(test_.id);
    } else if (after.find(test_.id) == nullptr) {
      throw Error(formatted("{} would not be read as a test", destination_.file));
    }
  }

  const TestRequest& request_;
  const Trial& trial_;
  const Project& project_;
  Destination destination_;
  Draft draft_;
  std::vector<TableName> given_;
  Lineage lineage_;
  NewTest test_;
  /// For each input, how many columns its query gave.
  std::vector<std::size_t> columns_read_;
  FileChanges changes_;
};

}  // namespace

NewTest create_test(const TestRequest& request, const Trial& trial, const ReadProject& read) {
  const auto& project = trial.project();
  const auto named = std::ranges::find(project.models(), fs::path(request.model).lexically_normal().native(),
                                       [](const Model& model) { return model.where.file; });
  if (project.models().empty() && !project.errors.empty()) throw Error(project.errors[0]);
  const auto& model = named != project.models().end() ? *named : project.get(TableName::parse(request.model), {});
  model.throw_if_broken();
  if (!model.enabled) throw Error(formatted("the model {} is disabled", model.name.to_string()), model.where);
  if (std::holds_alternative<Model::LoadTarget>(model.body)) return create_folder_test(request, model, trial, read);
  if (!std::holds_alternative<Model::Query>(model.body) && !std::holds_alternative<Model::Python>(model.body))
    throw Error(formatted("{} is a seed or a source, and has no query to test", model.name.to_string()), model.where);
  return Author(request, model, trial).write(read);
}

}  // namespace veritable
