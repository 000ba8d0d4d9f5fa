#include "runner/steps/model_statements.hpp"

#include <algorithm>

#include "runner/steps/interpreter.hpp"
#include "runner/steps/steps.hpp"
#include "sql/clock.hpp"
#include "sql/macro_variables.hpp"
#include "sql/names.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

bool changes_no_row(TokenSpan statement) {
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(statement, [&](const Token& token) { return token.is_any(words); });
  };
  const auto& verb = statement[0];
  const bool is_index =
      statement.size() > 2 && (statement[1].is("INDEX") || (statement[2].is("INDEX") && !statement[1].is("TABLE")));
  return verb.is_any({"ANALYZE", "GRANT", "REVOKE", "COMMENT", "VACUUM", "OPTIMIZE", "CACHE", "UNCACHE", "REINDEX",
                      "CLUSTER"}) ||
         (verb.is_any({"CREATE", "DROP"}) && is_index) ||
         (verb.is("ALTER") && has({"CLUSTER", "OWNER", "TAG", "TBLPROPERTIES", "OPTIONS", "COMMENT", "SEARCH"}) &&
          !has({"DROP", "RENAME", "TYPE"}) && (!has({"ADD"}) || has({"SEARCH"})));
}

std::string land(const Rendered& query, const std::string& dialect, const Node& vars, StepRun& run) {
  const Model speaker{.name = {{"this statement"}}, .where = query.sql.locate(0), .dialect = dialect};
  Interpreter interpreter(run.site, speaker, vars, run.choices);
  return interpreter.land(interpreter.prepare(query));
}

/// An INSERT, an UPDATE or a DELETE in another dialect. What it computes is translated as a query; the worksite then
/// makes the change.
class ForeignChange {
 public:
  ForeignChange(const Rendered& statement, const std::string& dialect, const Node& vars, StepRun& run)
      : statement_(statement),
        dialect_(dialect),
        vars_(vars),
        run_(run),
        tokens_(tokenize(statement.sql, syntax_of(dialect))),
        rest_(tokens_),
        where_(statement.sql.locate(0)),
        site_(write_site(run, dialect, vars, where_)) {}

  void run() {
    if (take("INSERT")) {
      insert();
    } else if (take("TRUNCATE") || take("DELETE")) {
      remove();
    } else if (take("UPDATE")) {
      update();
    } else {
      refuse();
    }
  }

 private:
  [[noreturn]] void refuse() const {
    throw Error(
        formatted("this {} statement of the model cannot be translated from {}", upper(tokens_[0].text), dialect_),
        where_,
        "only an INSERT, and an UPDATE or a DELETE of one table, can; @IF(@runtime_stage <> 'testing', ...) and "
        "`vars: {runtime_stage: testing}` leave it out");
  }

  bool take(std::string_view word) {
    if (rest_.empty() || !rest_[0].is(word)) return false;
    rest_ = rest_.subspan(1);
    return true;
  }

  /// Sets the table, its columns and the name that it goes by.
  void take_table(bool may_have_alias) {
    const auto end = end_of_name(rest_, 0);
    if (rest_.empty() || !rest_[0].is_name()) refuse();
    const auto name = TableName::parse(to_text(rest_.first(end)), where_);
    table_ = run_.site.name_of(name);
    alias_ = name.parts.back() == rest_[end - 1].value() ? rest_[end - 1].text : name.parts.back();
    rest_ = rest_.subspan(end);
    if (may_have_alias && (take("AS") || (!rest_.empty() && starts_alias(rest_[0]) && !rest_[0].is("SET"))) &&
        !rest_.empty()) {
      alias_ = rest_[0].text;
      rest_ = rest_.subspan(1);
    }
    auto columns = site_.columns_of(table_);
    if (!columns) throw Error(formatted("there is no table `{}`", name.to_string()), where_);
    columns_ = std::move(*columns);
  }

  [[nodiscard]] std::size_t place_of(const Token& column) const {
    const auto place = columns_.find(column.value());
    if (!place)
      throw Error(formatted("the table has no column `{}`", column.value()), where_,
                  did_you_mean(column.value(), columns_.names));
    return *place;
  }

  [[nodiscard]] std::string evaluate(const std::string& select) const {
    auto query = statement_;
    query.sql = to_sql(generated(select, syntax_of(dialect_), {.line = where_.line}), where_.file);
    return land(query, dialect_, vars_, run_);
  }

  /// The places of the rows that the WHERE chooses, with `values`.
  std::string chosen(const std::string& values) {
    if (!rest_.empty() && !rest_[0].is("WHERE")) refuse();
    return evaluate(formatted("SELECT {}.vt_place{} FROM {} AS {} {}", alias_, values, site_.snapshot(table_), alias_,
                              to_text(rest_)));
  }

  void insert() {
    if (!rest_.empty() && rest_[0].is_any({"OVERWRITE", "OR", "IGNORE", "ALL", "FIRST"})) refuse();
    take("INTO");
    take("TABLE");
    take_table(false);
    std::vector<std::size_t> places;
    if (rest_.size() > 1 && rest_[0].is("(") && !rest_[1].is_any({"SELECT", "WITH"})) {
      for (const auto column : list_items(rest_.first(step_over(rest_, 0)))) places.push_back(place_of(column.back()));
      rest_ = rest_.subspan(step_over(rest_, 0));
    }
    if (rest_.empty() || !rest_[0].is_any({"SELECT", "WITH", "VALUES", "("})) refuse();
    Strings selects;
    for (const auto row : take("VALUES") ? split_outside_brackets(rest_) : std::vector<TokenSpan>()) {
      if (!is_bracketed(row)) refuse();
      Strings cells;
      for (const auto cell : list_items(row)) cells.push_back(formatted("{} AS value_{}", to_text(cell), cells.size()));
      selects.push_back("SELECT " + join(cells, ", "));
    }
    const auto rows = evaluate(selects.empty() ? to_text(rest_) : join(selects, " UNION ALL "));
    const auto given = site_.columns_of(rows).value_or(Columns());
    if (given.names.size() != (places.empty() ? columns_.names.size() : places.size()))
      throw Error("this INSERT has more or fewer values than columns", where_);
    Strings names;
    Strings values;
    for (std::size_t index = 0; index < given.names.size(); ++index) {
      const auto place = places.empty() ? index : places[index];
      names.push_back(site_.quote(columns_.names[place]));
      values.push_back(site_.assignable(site_.quote(given.names[index]), given.types[index], columns_, place));
    }
    site_.apply(
        {formatted("INSERT INTO {} ({}) SELECT {} FROM {}", table_, join(names, ", "), join(values, ", "), rows)});
  }

  void remove() {
    if (!take("FROM")) take("TABLE");
    take_table(true);
    site_.apply({rest_.empty() ? "DELETE FROM " + table_
                               : formatted("DELETE FROM {} AS stored WHERE {} IN (SELECT vt_place FROM {})", table_,
                                           site_.place_of("stored"), chosen(""))});
  }

  void update() {
    take_table(true);
    const auto end = find_outside_brackets(rest_, "WHERE");
    if (!take("SET")) refuse();
    const auto assignments = rest_.first(end - 1);
    if (const auto from = find_outside_brackets(assignments, "FROM");
        from < assignments.size() && (from == 0 || !assignments[from - 1].is("DISTINCT")))
      refuse();
    rest_ = rest_.subspan(end - 1);
    Strings values;
    std::vector<std::size_t> places;
    for (const auto assignment : split_outside_brackets(assignments)) {
      const auto equals = find_outside_brackets(assignment, "=");
      if (equals == 0 || equals + 1 >= assignment.size() || !assignment[equals - 1].is_name()) refuse();
      places.push_back(place_of(assignment[equals - 1]));
      values.push_back(formatted(", {} AS vt_value_{}", to_text(assignment.subspan(equals + 1)), values.size()));
    }
    const auto rows = chosen(join(values, ""));
    const auto given = site_.columns_of(rows).value_or(Columns());
    for (std::size_t index = 0; index < places.size(); ++index) {
      values[index] = formatted("{} = {}", site_.quote(columns_.names[places[index]]),
                                site_.assignable(formatted("changes.vt_value_{}", index), given.types.at(index + 1),
                                                 columns_, places[index]));
    }
    site_.apply({formatted("UPDATE {} AS stored SET {} FROM {} AS changes WHERE {} = changes.vt_place", table_,
                           join(values, ", "), rows, site_.place_of("stored"))});
  }

  const Rendered& statement_;
  const std::string& dialect_;
  const Node& vars_;
  StepRun& run_;
  Tokens tokens_;
  TokenSpan rest_;
  Location where_;
  WriteSite site_;
  std::string table_;
  std::string alias_;
  Columns columns_;
};

}  // namespace

WriteSite write_site(StepRun& run, const std::string& dialect, const Node& vars, const Location& where) {
  auto& site = run.site;
  const auto apply = [&run, &site, where](const Strings& statements) {
    for (const auto& statement : statements) run.result.sql.push_back({.label = "build", .text = statement});
    if (statements.size() == 1) {
      site.execute(statements[0], where);
      return;
    }
    site.execute("BEGIN", where);
    try {
      for (const auto& statement : statements) site.execute(statement, where);
    } catch (const Error& error) {
      error.rethrow_if_stopped();
      std::ignore = site.live().refusal_of("ROLLBACK");
      throw;
    }
    site.execute("COMMIT", where);
  };
  return {.dialect = std::string(site.dialect()),
          .apply = apply,
          .query = [&site, where](const std::string& sql) { return site.query(sql, where); },
          .describe = [&site](const std::string& table) { return site.columns_of(table); },
          .keep = [&site, where](const std::string& select) { return site.keep(select, where); },
          .evaluate =
              [&run, &vars, dialect, where](const std::string& select) {
                const auto tokens = generated(select, syntax_of(dialect), {.line = where.line});
                return land({.sql = to_sql(tokens, where.file), .cacheable = false}, dialect, vars, run);
              }};
}

void run_model_statement(const Rendered& statement, const std::string& dialect, const Node& vars, StepRun& run) {
  auto tokens = tokenize(statement.sql, syntax_of(dialect));
  const auto where = statement.sql.locate(0);
  // Each step's changes are committed as they are made.
  if (tokens[0].is_any({"BEGIN", "COMMIT"}) && tokens.size() <= 2) return;
  if (run.site.dialect() == dialect) {
    if (const auto now = frozen_time(vars); now && tokens[0].is_any({"INSERT", "UPDATE", "DELETE", "MERGE", "WITH"}))
      freeze_clock_in(tokens, *now, dialect);
    // A role belongs to the whole server, and may not exist on this one.
    const bool is_about_access = tokens[0].is_any({"GRANT", "REVOKE"});
    if (!is_about_access) {
      perform(Step::RunSql{.text = to_text(tokens), .where = where}, run);
      return;
    }
  }
  if (changes_no_row(tokens)) {
    run.result.notes.push_back(
        formatted("{}:{}: this {} changes no row, and was left out", where.file, where.line, upper(tokens[0].text)));
  } else {
    ForeignChange(statement, dialect, vars, run).run();
  }
}

}  // namespace veritable
