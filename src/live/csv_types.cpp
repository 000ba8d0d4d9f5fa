#include "live/csv_types.hpp"

#include <algorithm>

#include "sql/syntax.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

using Kind = Type::Kind;

constexpr std::size_t most_digits = 38;
constexpr std::size_t digits_of_a_double = 15;

/// How a column's cells are spelt, as the results of some aggregates over the column `{0}`.
using Survey = std::span<const Value>;

// Of a number `{0}` that has no exponent.
constexpr auto whole_digits = R"(length(regexp_extract({0}, '\d+|\.')))";
constexpr auto decimals = "length(rtrim(split_part({0}, '.', 2)))";
constexpr auto significant_digits = "length(trim(replace({0}, '.', ''), ' +-0'))";
// 15 to 17 digits, ten or more of them after the point, are what a program makes of a float.
constexpr auto seems_printed =
    "max(length(trim(replace({0}, '.', ''), ' +-0'))) FILTER (length(split_part({0}, '.', 2)) >= 10) BETWEEN 15 AND 17";

std::string most(std::string_view number) { return formatted("max({})", number); }

Strings survey_for(Kind kind) {
  const std::string is_odd = R"(bool_or(regexp_matches({0}, '_|0[xXbB]|^ *\+\d{7}\d* *$')))";
  if (kind == Kind::integer) return {is_odd};
  if (kind == Kind::floating)
    return {is_odd, "bool_or(regexp_matches({0}, '[a-zA-Z]'))", most(whole_digits), most(decimals), seems_printed};
  if (kind != Kind::date && kind != Kind::timestamp) return {};
  return {R"(bool_or(regexp_matches({0}, '^ *\d\d?[-/]')))",
          R"(bool_or(regexp_matches({0}, '^ *\d\d?[-/]\d\d?[-/]\d\d\b')))",
          R"(bool_or(regexp_matches({0}, ':\d\d\.\d{6}0*[1-9]')))"};
}

bool is_true(const Value& value) { return to_text(value) == "true"; }

/// How the numbers of a column are written.
struct Spelling {
  std::size_t whole = 0;
  std::size_t scale = 0;
  bool is_printed = false;

  explicit Spelling(Survey three)
      : whole(Node(to_text(three[0])).to_size()),
        scale(Node(to_text(three[1])).to_size()),
        is_printed(is_true(three[2])) {}
  // Past a trillion a float no longer keeps every cent.
  [[nodiscard]] bool is_of_floats() const { return is_printed && whole <= 12; }
  [[nodiscard]] bool fits_a_decimal() const { return whole + scale <= most_digits; }
};

class Corrections {
 public:
  Corrections(Connection& database, const std::string& table, CsvReader reader)
      : database_(database),
        table_(table),
        reader_(std::move(reader)),
        as_text_(reader_.sql("all_varchar = true")),
        types_before_(reader_.types.size()) {}

  /// `0x10`, `1_000` and telephone numbers are text, and fractions are exact.
  void of_numbers(const std::string& name, Survey survey) {
    if (is_true(survey[0])) {
      reader_.read_as(name, "VARCHAR");
      return;
    }
    if (survey.size() == 1) return;
    if (const Spelling spelling(survey.subspan(2)); is_true(survey[1]) || !spelling.fits_a_decimal()) {
      of_unusual_numbers(name);
    } else if (!spelling.is_of_floats()) {
      make_exact(name, spelling);
    }
  }

  /// 01/02/2024 is text unless another row tells the month, and nanoseconds are kept.
  void of_dates(const std::string& name, const Type& type, Survey survey) {
    const auto days_tell = [&] {
      const auto late_day = formatted("FROM {} WHERE day({}) > 12 LIMIT 1", table_, quote_name(name));
      return !database_.stream(late_day)->take_all().rows.empty();
    };
    if (is_true(survey[0]) && (is_true(survey[1]) || !days_tell())) {
      reader_.read_as(name, "VARCHAR");
    } else if (is_true(survey[2])) {
      reader_.read_as(name, type.zoned ? "VARCHAR" : "TIMESTAMP_NS");
    }
  }

  void apply() {
    if (reader_.types.size() > types_before_) read_with_guesses(database_, table_, reader_);
    for (const auto& change : changes_) database_.execute(change);
  }

 private:
  /// For exponents, NaN, infinities and very long numbers, which take longer to look at. What is no decimal is a float
  /// only if that changes none of its values, so the codes `12E345` and `13E999` are not both infinity.
  void of_unusual_numbers(const std::string& name) {
    const auto of_mantissa = [](std::string_view pattern) { return replace_all(pattern, "{0}", "mantissa"); };
    const auto cells = formatted(
        "SELECT split_part(upper({0}), 'E', 1) AS mantissa, TRY_CAST({0} AS DOUBLE) AS nearest, "
        "coalesce(TRY_CAST(split_part(upper({0}), 'E', 2) AS INTEGER), 0) AS power, "
        "regexp_matches(upper({0}), 'NAN|INF') AS is_special FROM {1}",
        quote_name(name), as_text_);
    const auto query = formatted(
        "SELECT max({0} + power), max({1} - power), {2}, bool_or(is_special), bool_and(is_special OR {3} = 0 OR "
        "(isfinite(nearest) AND nearest <> 0 AND {0} <= 38 AND {3} <= CASE WHEN {0} <= 12 THEN 17 ELSE 15 END)) FROM "
        "({4})",
        of_mantissa(whole_digits), of_mantissa(decimals), of_mantissa(seems_printed), of_mantissa(significant_digits),
        cells);
    const auto found = database_.stream(query)->take_all().rows.at(0);
    const Spelling spelling(found);
    const bool has_specials = is_true(found[3]);
    const bool floats_keep_all = is_true(found[4]);
    if (has_specials || !spelling.fits_a_decimal()) {
      if (!floats_keep_all) reader_.read_as(name, "VARCHAR");
    } else if (!spelling.is_of_floats()) {
      make_exact(name, spelling);
    }
  }

  void make_exact(const std::string& name, const Spelling& spelling) {
    const auto digits = spelling.whole + spelling.scale;
    // The widest leaves room for products, but DuckDB is fifty times slower to parse it.
    constexpr std::size_t quick_digits = 18;
    const auto quick = formatted("DECIMAL({},{})", digits <= quick_digits ? quick_digits : most_digits, spelling.scale);
    if (digits > digits_of_a_double) reader_.read_as(name, quick);
    changes_.push_back(formatted("ALTER TABLE {0} ALTER {1} TYPE DECIMAL({2},{3}) USING CAST({1} AS {4})", table_,
                                 quote_name(name), most_digits, spelling.scale, quick));
  }

  Connection& database_;
  const std::string& table_;
  CsvReader reader_;
  std::string as_text_;
  std::size_t types_before_;
  Strings changes_;
};

}  // namespace

bool CsvReader::states(const Strings& names) const {
  return std::ranges::any_of(names, [&](const auto& name) { return find_ignoring_case(stated, name).has_value(); });
}

void CsvReader::read_as(const std::string& column, const std::string& type) {
  types.push_back(quote_string(column) + ": " + quote_string(type));
}

std::string CsvReader::sql(const std::string& more_options) const {
  auto all = arguments;
  if (!types.empty()) all.push_back("types = {" + join(types, ", ") + "}");
  if (!more_options.empty()) all.push_back(more_options);
  return "read_csv(" + join(all, ", ") + ")";
}

void read_with_guesses(Connection& database, const std::string& table, CsvReader& reader) {
  try {
    database.execute(formatted("CREATE OR REPLACE TABLE {} AS FROM {}", table, reader.sql()));
  } catch (const Error& error) {
    // It takes `0x10` for an integer and then `1.5` for a float, and does not look back.
    constexpr std::string_view before = "\nColumn ";
    const auto& message = error.diagnostic.message;
    const auto end = message.rfind(" is being converted as type ");
    const auto start = message.rfind(before, end);
    if (!message.contains("This type was auto-detected") || end == std::string::npos || start == std::string::npos ||
        reader.states({"types", "dtypes", "column_types"}))
      throw;
    reader.read_as(message.substr(start + before.size(), end - start - before.size()), "VARCHAR");
    if (std::ranges::count(reader.types, reader.types.back()) > 1) throw;
    read_with_guesses(database, table, reader);
  }
}

void correct_csv_types(Connection& database, const std::string& table, const CsvReader& reader) {
  if (reader.states({"types", "dtypes", "column_types", "columns", "all_varchar", "auto_type_candidates",
                     "decimal_separator", "thousands"}))
    return;
  const auto guessed = database.stream(formatted("FROM {} LIMIT 0", table))->take_all();
  Strings aggregates;
  for (std::size_t column = 0; column < guessed.names.size(); ++column) {
    for (const auto& aggregate : survey_for(guessed.types[column].kind))
      aggregates.push_back(replace_all(aggregate, "{0}", quote_name(guessed.names[column])));
  }
  if (aggregates.empty()) return;
  const auto surveys =
      database.stream(formatted("SELECT {} FROM {}", join(aggregates, ", "), reader.sql("all_varchar = true")))
          ->take_all();

  Corrections corrections(database, table, reader);
  Survey left = surveys.rows.at(0);
  for (std::size_t column = 0; column < guessed.names.size(); ++column) {
    const auto& type = guessed.types[column];
    const auto survey = left.first(survey_for(type.kind).size());
    left = left.subspan(survey.size());
    if (type.kind == Kind::integer || type.kind == Kind::floating) {
      corrections.of_numbers(guessed.names[column], survey);
    } else if (!survey.empty() && !reader.states({"dateformat", "timestampformat"})) {
      corrections.of_dates(guessed.names[column], type, survey);
    }
  }
  corrections.apply();
}

}  // namespace veritable
