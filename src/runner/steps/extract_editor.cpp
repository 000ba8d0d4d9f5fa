#include "runner/steps/extract_editor.hpp"

#include <algorithm>
#include <format>
#include <ranges>

#include "checks/key_text.hpp"
#include "checks/other_values.hpp"
#include "compare/equality.hpp"
#include "runner/steps/steps.hpp"

namespace veritable {
namespace {

constexpr std::size_t keys_to_try = 8;
constexpr std::size_t values_to_borrow = 8;
constexpr std::size_t values_to_invent = 40;
constexpr auto null = "NULL";

bool mentions(const std::string& message, const std::string& name) {
  const auto text = " " + lower(message) + " ";
  for (auto at = text.find(lower(name)); at != std::string::npos; at = text.find(lower(name), at + 1)) {
    if (!is_word_character(text[at - 1]) && !is_word_character(text[at + name.size()])) return true;
  }
  return false;
}

std::optional<std::string> text_in(const std::string& literal, const Syntax& syntax) {
  if (literal == null) return std::nullopt;
  return literal.starts_with('\'') ? tokenize(literal, syntax).at(0).value(syntax) : literal;
}

}  // namespace

ExtractEditor::ExtractEditor(StepRun& run, const DimensionTables& tables)
    : run_(run),
      declared_(tables.declared),
      table_(tables.table),
      from_(tables.from),
      target_(run.site.name_of(std::get<Set::Table>(declared_.from.origin).name, declared_.from.where)),
      condition_(run.filled(declared_.from.condition, StepRun::Context::sql)) {
  for (const auto& name : declared_.key) key_.push_back(tables.source_name(name));
}

std::optional<std::string> ExtractEditor::edit(const std::string& sql) {
  auto refusal = run_.site.live().refusal_of(sql);
  if (!refusal) run_.result.sql.push_back({.label = "the edit of " + from_.label, .text = sql});
  return refusal;
}

void ExtractEditor::cannot(const std::string& what) const {
  throw Error({.message = std::format("cannot {} in {}", what, from_.label),
               .where = declared_.from.where,
               .hint = last_refusal_.empty() ? "each value that was tried took the row out of the extract" : "",
               .detail = last_refusal_});
}

// A value's text, read back by its column, is that value, whatever its type.
std::vector<Strings> ExtractEditor::read(const Strings& expressions, const std::string& rest) {
  const bool quotes_itself = run_.site.dialect() == "sqlite";
  Strings texts;
  for (const auto& expression : expressions) {
    texts.push_back(std::format("{} AS vt_{}",
                                quotes_itself ? std::format("quote({})", expression)
                                              : std::format("CAST({} AS {})", expression, from_.syntax.text_type),
                                texts.size()));
  }
  auto& source = run_.site.live();
  std::vector<Strings> rows;
  for (const auto& row :
       source.first_rows(source.plan(from_.select(join(texts, ", "), rest).text), values_to_borrow).rows) {
    auto& literals = rows.emplace_back();
    for (const auto& text : row)
      literals.push_back(quotes_itself || text.is_null() ? to_text(text) : quote_string(to_text(text), from_.syntax));
  }
  return rows;
}

std::string ExtractEditor::key_in_extract(const Literals& row) const {
  Strings conditions;
  for (const auto& name : key_) conditions.push_back(from_.column(name) + " = " + value(row, name));
  return join(conditions, " AND ");
}

std::string ExtractEditor::key_in_dimension(const Literals& row) const {
  Strings conditions;
  for (const auto& name : declared_.key)
    conditions.push_back(table_.column(name) + " = " + value(row, key_[conditions.size()]));
  return join(conditions, " AND ");
}

std::string ExtractEditor::describe_key(const Literals& row) const {
  Strings values;
  for (const auto& name : key_) values.push_back(text_in(value(row, name), from_.syntax).value_or(null));
  return key_text(declared_.key, values);
}

std::optional<ExtractEditor::Literals> ExtractEditor::find(const Literals& row) {
  Strings columns;
  for (const auto& name : from_.columns.names) columns.push_back(from_.column(name));
  const auto found = read(columns, "WHERE " + key_in_extract(row));
  return found.empty() ? std::nullopt : std::optional(found[0]);
}

std::vector<ExtractEditor::Literals> ExtractEditor::live_rows(DimensionTables& tables) {
  const auto key = table_.list(declared_.key);
  const auto keys = run_.site.query(std::format("SELECT {0} FROM (SELECT {0}, ROW_NUMBER() OVER (ORDER BY COUNT(*) "
                                                "DESC, {0}) AS vt_place FROM ({1}) vt_versions GROUP BY {0} "
                                                "HAVING MAX(vt_current - vt_deleted) = 1 AND MAX(vt_in_source) = 1) "
                                                "vt_keys WHERE vt_place <= {2} ORDER BY vt_place",
                                                key, tables.versions("").text, keys_to_try),
                                    declared_.where);
  std::vector<Literals> rows;
  for (const auto& values : keys.rows) {
    Literals row(from_.columns.names.size());
    for (std::size_t part = 0; part < key_.size(); ++part) {
      const bool is_bare = values[part].get<Number>() != nullptr && run_.site.dialect() == "sqlite";
      row[from_.place_of(key_[part])] =
          is_bare ? to_text(values[part]) : quote_string(to_text(values[part]), from_.syntax);
    }
    if (auto found = find(row)) rows.push_back(std::move(*found));
  }
  if (rows.empty())
    throw Error(
        std::format("no key is both in {} and live in {}, so there is none to edit", from_.label, table_.label));
  return rows;
}

void ExtractEditor::stamp(Literals& row) const {
  if (declared_.changed_at.empty()) return;
  const auto place = from_.place_of(declared_.changed_at);
  const auto& type = from_.columns.types[place];
  const auto old = text_in(row[place], from_.syntax).value_or("");
  const auto day = run_.now.as(Moment::Form::date).to_string();
  auto text = run_.now.as(type.zoned ? Moment::Form::zoned : Moment::Form::timestamp).to_string();
  // It keeps the spelling that the column's values have.
  constexpr std::size_t digits_of_seconds = 10;
  if (!old.empty() && std::ranges::all_of(old, is_digit)) {
    text = old.size() == 8 ? replace_all(day, "-", "")
                           : std::to_string(run_.now.seconds) +
                                 std::string(std::max(old.size(), digits_of_seconds) - digits_of_seconds, '0');
  } else if (type.kind == Type::Kind::date || old.size() == day.size()) {
    text = day;
  } else if (old.contains('T')) {
    text = replace_all(text, " ", "T");
  }
  row[place] = quote_string(text);
}

Strings ExtractEditor::other_values(const Literals& row, const std::string& column, bool borrows) {
  const auto name = from_.column(column);
  const auto& own = value(row, column);
  const auto& type = from_.columns.types[from_.place_of(column)];
  const auto text = std::format("CAST({} AS {})", name, from_.syntax.text_type);
  Strings values;
  if (borrows) {
    const auto differs = own == null ? ""
                                     : std::format(" AND {} <> {}", text,
                                                   quote_string(text_in(own, from_.syntax).value_or(""), from_.syntax));
    for (const auto& other : read({name}, std::format("WHERE {} IS NOT NULL{}", name, differs))) {
      // A job may well take these for the same value.
      const auto plain = [&](const std::string& literal) {
        return folded(trim(text_in(literal, from_.syntax).value_or("")));
      };
      const auto number = [&](const std::string& literal) { return Decimal::parse(plain(literal)); };
      const bool is_alike =
          plain(other[0]).empty() || plain(other[0]) == plain(own) ||
          (number(own) && number(other[0]) &&
           matches(Float{.value = number(own)->to_double()}, Float{.value = number(other[0])->to_double()}, {}));
      if (!is_alike && !std::ranges::contains(values, other[0])) values.push_back(other[0]);
    }
  }
  for (const auto& near : values_near(text_in(own, from_.syntax), type, values_to_invent))
    values.push_back(quote_string(near, from_.syntax));
  return values;
}

std::optional<ExtractEditor::Literals> ExtractEditor::set(const Literals& row, const std::string& column,
                                                          const std::string& literal) {
  auto wanted = row;
  wanted[from_.place_of(column)] = literal;
  stamp(wanted);
  Strings changed{column};
  if (!declared_.changed_at.empty() && !equal_ignoring_case(declared_.changed_at, column))
    changed.push_back(declared_.changed_at);
  if (!would_stay(row, wanted)) return std::nullopt;
  Strings assignments;
  for (const auto& name : changed) assignments.push_back(from_.column(name) + " = " + value(wanted, name));
  if (const auto refusal =
          edit(std::format("UPDATE {} SET {} WHERE {}", target_, join(assignments, ", "), key_in_table(row)))) {
    last_refusal_ = *refusal;
    return std::nullopt;
  }
  if (!original_) original_ = row;
  auto stored = find(row);
  if (!stored) cannot(std::format("change `{}` and keep the row", column));
  return value(*stored, column) == value(row, column) ? std::nullopt : stored;
}

std::string ExtractEditor::key_in_table(const Literals& row) const {
  return condition_.empty() ? key_in_extract(row) : std::format("{} AND ({}\n)", key_in_extract(row), condition_);
}

bool ExtractEditor::would_stay(const Literals& row, const Literals& wanted) {
  if (condition_.empty()) return true;
  Strings columns;
  for (const auto& name : from_.columns.names) {
    const auto column = from_.column(name);
    // The CASE gives a literal its column's type.
    columns.push_back(value(wanted, name) == value(row, name)
                          ? column
                          : std::format("CASE WHEN 1 = 0 THEN {0} ELSE {1} END AS {0}", column, value(wanted, name)));
  }
  const auto sql = std::format("SELECT 1 AS vt_found FROM ({}) {} WHERE ({}\n)",
                               from_.select(join(columns, ", "), "WHERE " + key_in_extract(row)).text,
                               quote_name(TableName::parse(target_).parts.back(), from_.syntax), condition_);
  // What the engine refuses here, it refuses again with a reason.
  return run_.site.live().refusal_of(sql) || has_rows({.source = run_.site.source(), .text = sql}, run_);
}

ExtractEditor::Literals ExtractEditor::change(const Literals& row, const std::string& column) {
  last_refusal_.clear();
  auto values = other_values(row, column, true);
  const auto name = from_.column(column);
  // An enum's values are known only to the engine.
  if (run_.site.dialect() == "duckdb" || run_.site.dialect() == "postgres")
    values.push_back(
        std::format("(SELECT vt_label FROM unnest(enum_range({0})) vt_labels (vt_label) WHERE CAST(vt_label AS TEXT) "
                    "IS DISTINCT FROM CAST({0} AS TEXT) LIMIT 1)",
                    name));
  std::string first_refusal;
  for (const auto& literal : values) {
    if (auto changed = set(row, column, literal)) return *changed;
    if (first_refusal.empty()) first_refusal = last_refusal_;
  }
  last_refusal_ = first_refusal;
  cannot(std::format("give `{}` another value", column));
}

bool ExtractEditor::dimension_allows_null(const Literals& row, const std::string& column) {
  // Only these are sure to take a statement back.
  if (!find_ignoring_case({"duckdb", "postgres", "sqlite"}, run_.site.dialect())) return true;
  run_.site.execute("BEGIN", declared_.where);
  const auto table = run_.site.name_of(std::get<Set::Table>(declared_.table.origin).name, declared_.table.where);
  const auto refusal = run_.site.live().refusal_of(
      std::format("UPDATE {} SET {} = NULL WHERE {}", table, table_.column(column), key_in_dimension(row)));
  run_.site.execute("ROLLBACK", declared_.where);
  return !refusal || !(mentions(*refusal, "constraint") || lower(*refusal).contains("be null") ||
                       lower(*refusal).contains("null value"));
}

bool ExtractEditor::is_known_key(const Literals& row) {
  const auto table = run_.site.name_of(std::get<Set::Table>(declared_.table.origin).name, declared_.table.where);
  const auto is_in = [&](const std::string& name, const std::string& condition) {
    const auto sql = std::format("SELECT 1 AS vt_found FROM {} WHERE {}", name, condition);
    // A value that the column cannot hold is of no use either.
    return run_.site.live().refusal_of(sql) || has_rows({.source = run_.site.source(), .text = sql}, run_);
  };
  return is_in(table, key_in_dimension(row)) || is_in(target_, key_in_extract(row));
}

std::optional<std::string> ExtractEditor::insert(Literals row) {
  auto& source = run_.site.live();
  const auto is_key = [&](const std::string& name) { return find_ignoring_case(key_, name).has_value(); };
  auto names = from_.columns.names;
  std::erase_if(names, [&](const std::string& name) {
    const auto refusal =
        is_key(name)
            ? std::nullopt
            : source.refusal_of(std::format("UPDATE {0} SET {1} = {1} WHERE 1 = 0", target_, from_.column(name)));
    return refusal && lower(*refusal).contains("generated");
  });
  stamp(row);
  std::map<std::string, Strings> spare_values;
  while (true) {
    Strings values;
    for (const auto& name : names) values.push_back(value(row, name));
    auto refusal =
        edit(std::format("INSERT INTO {} ({}) {}VALUES ({})", target_, from_.list(names),
                         run_.site.dialect() == "postgres" ? "OVERRIDING SYSTEM VALUE " : "", join(values, ", ")));
    if (!refusal || !(mentions(*refusal, "unique") || mentions(*refusal, "duplicate"))) return refusal;
    // A column that must be unique cannot be copied. The engine names it after its own words.
    const auto named = refusal->substr(std::min(
        {refusal->find("Key ("), refusal->find("Duplicate key \""), refusal->find("failed:"), refusal->size()}));
    const auto unique = std::ranges::find_if(names, [&](const std::string& name) {
      return !is_key(name) && mentions(named.substr(0, named.find(" violates")), name);
    });
    if (unique == names.end()) return refusal;
    const auto [spare, is_new] = spare_values.try_emplace(*unique);
    if (is_new) spare->second = fresh_values(row, *unique);
    if (spare->second.empty()) return refusal;
    row[from_.place_of(*unique)] = spare->second.front();
    spare->second.erase(spare->second.begin());
  }
}

Strings ExtractEditor::fresh_values(Literals row, const std::string& column) {
  const auto near = other_values(row, column, false);
  const auto kind = from_.columns.types[from_.place_of(column)].kind;
  if (kind == Type::Kind::uuid || kind == Type::Kind::boolean) return near;
  row[from_.place_of(column)] = read({std::format("MAX({})", from_.column(column))}, "").at(0).at(0);
  auto values = other_values(row, column, false);
  values.append_range(near);
  return values;
}

ExtractEditor::Literals ExtractEditor::add_like(const Literals& row, std::size_t part) {
  for (std::size_t turn = 0; turn < key_.size(); ++turn) {
    const auto& column = key_[(part + turn) % key_.size()];
    // Of a composite key, a new pairing of known values is the likeliest to be accepted.
    auto values = key_.size() > 1 ? other_values(row, column, true) : Strings();
    values.append_range(fresh_values(row, column));
    // Keys that have left the extract may follow its last.
    if (const auto& name = declared_.key[(part + turn) % key_.size()];
        table_.columns.types[table_.place_of(name)].kind != Type::Kind::uuid) {
      auto last = row;
      const auto found =
          run_.site.query(table_.select(std::format("MAX({})", table_.column(name))).text, declared_.where);
      last[from_.place_of(column)] = quote_string(to_text(found.rows.at(0).at(0)), from_.syntax);
      values.append_range(other_values(last, column, false));
    }
    for (const auto& literal : values) {
      auto copy = row;
      copy[from_.place_of(column)] = literal;
      if (is_known_key(copy) || !would_stay(row, copy)) continue;
      const auto refusal = insert(copy);
      if (!refusal) return added_.emplace_back(std::move(copy));
      last_refusal_ = *refusal;
    }
  }
  cannot("add a new key");
}

ExtractEditor::Literals ExtractEditor::remove(const std::vector<Literals>& rows) {
  for (const auto& row : rows) {
    if (const auto refusal = edit(std::format("DELETE FROM {} WHERE {}", target_, key_in_table(row)))) {
      last_refusal_ = *refusal;
      continue;
    }
    original_ = row;
    if (!find(row)) return row;
    last_refusal_ = "once its row is gone, `where` picks an older one";
    break;
  }
  cannot("remove a key");
}

void ExtractEditor::put_back(const Literals& row) {
  last_refusal_ = insert(row).value_or("");
  if (!find(row)) cannot("put the row back");
}

void ExtractEditor::undo() noexcept {
  try {
    for (const auto& row : added_)
      run_.site.execute(std::format("DELETE FROM {} WHERE {}", target_, key_in_table(row)), {});
    if (!original_) return;
    const auto row = find(*original_);
    if (!row) put_back(*original_);
    for (const auto& name : row ? from_.columns.names : Strings()) {
      if (value(*row, name) != value(*original_, name)) set(*row, name, value(*original_, name));
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the source is one that tests may change.
  }
}

std::string ExtractEditor::shown(const Literals& row, const std::string& column) const {
  const auto& literal = value(row, column);
  return from_.columns.types[from_.place_of(column)].kind == Type::Kind::text || run_.site.dialect() == "sqlite"
             ? literal
             : text_in(literal, from_.syntax).value_or(null);
}

}  // namespace veritable
