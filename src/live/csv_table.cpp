#include "live/csv_table.hpp"

#include <algorithm>

#include "engine/sandbox.hpp"
#include "files/byte_order_mark.hpp"
#include "files/csv.hpp"
#include "files/file.hpp"
#include "files/glob.hpp"
#include "files/replacing.hpp"
#include "live/csv_types.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

CsvReader reader_of(const std::string& path, const std::string& options) {
  auto stated = tokenize(options, syntax_of("duckdb"));
  if (!stated.empty() && stated.back().is(",")) stated.pop_back();
  Sandbox::admit(stated, "");
  CsvReader reader{.arguments = {quote_string(literal_pattern(path))}};
  if (!stated.empty()) reader.arguments.push_back(to_text(stated));
  for (const auto option : split_outside_brackets(stated)) reader.stated.push_back(option[0].text);

  // A first line of `sep=;` is how Excel is told the separator.
  const auto start = replace_all(first_bytes(path), utf8_mark, "");
  const bool names_separator = lower(start).starts_with("sep=") && start.find_first_of("\r\n") == 5;
  if (names_separator && !reader.states({"delim", "sep"})) {
    reader.arguments.push_back("delim = " + quote_string(start.substr(4, 1)));
    reader.stated.emplace_back("delim");
  }
  auto skipped = std::ranges::count(start.substr(0, start.find_first_not_of("\r\n")), '\n');
  if (reader.states({"header"}) || names_separator) skipped = names_separator ? 1 : 0;
  // Left to itself DuckDB guesses types from a sample, and skips lines that would spoil its guess of the layout.
  for (const auto& usual :
       Strings{"header = true", formatted("skip = {}", skipped), "sample_size = -1", "allow_quoted_nulls = false",
               "hive_partitioning = false", "comment = ''", R"(quote = '"')"}) {
    if (!reader.states({usual.substr(0, usual.find(' '))})) reader.arguments.push_back(usual);
  }
  return reader;
}

/// Rows of unequal length make DuckDB give up on the separator. With the layout stated, it names the line.
void reject_ragged_rows(Connection& database, const std::string& table, const CsvReader& reader) {
  const auto names = database.stream(formatted("FROM {} LIMIT 0", table))->take_all().names;
  const auto mark = names[0].find_first_of(",;\t|");
  if (names.size() > 1 || mark == std::string::npos || reader.states({"delim", "sep"})) return;
  Strings columns;
  for (auto count = std::ranges::count(names[0], names[0][mark]); count >= 0; --count)
    columns.push_back(formatted("'c{}': 'VARCHAR'", count));
  database
      .stream(formatted(
          "SELECT count(*) FROM read_csv({}, header = true, auto_detect = false, delim = {}, columns = {{{}}})",
          reader.arguments[0], quote_string(names[0].substr(mark, 1)), join(columns, ", ")))
      ->take_all();
}

void load_with(Connection& database, const std::string& table, CsvReader reader) {
  read_with_guesses(database, table, reader);
  reject_ragged_rows(database, table, reader);
  correct_csv_types(database, table, reader);
}

/// DuckDB says only that no layout fits. Our own reader names the line.
void name_the_fault(std::string_view text, const std::string& path) {
  const auto count = [start = text.substr(0, 4096)](char mark) { return std::ranges::count(start, mark); };
  parse_csv(text, {.file = path, .line = 1}, {.separator = {std::ranges::max(std::string(",;\t|"), {}, count)}});
}

}  // namespace

void load_csv(Connection& database, const Source::Files::File& file, const std::string& table,
              const std::filesystem::path& scratch) {
  const auto text = [&] { return read_text(file.path, {}, file.encoding); };
  const auto copy_of = [&](std::string_view content) {
    std::string copy = scratch / "recoded.csv";
    write_atomically(copy, content);
    return copy;
  };
  const auto size = std::filesystem::file_size(file.path);
  if (size == first_bytes(file.path).size() && trim(text()).empty())
    throw Error("the file is empty, and has not even a header");
  const bool is_recoded =
      !file.encoding.empty() || (is_utf16(first_bytes(file.path)) && !lower(file.options).contains("encoding"));
  try {
    load_with(database, table, reader_of(is_recoded ? copy_of(text()) : file.path, file.options));
  } catch (const Error& error) {
    constexpr std::size_t largest_to_examine = std::size_t{64} << 20U;
    const bool has_no_layout = error.diagnostic.message.contains("Error when sniffing") ||
                               error.diagnostic.message.contains("state machine reached an invalid state");
    if (!has_no_layout || !file.options.empty() || size > largest_to_examine || extension_of(file.path) == ".gz") throw;
    const auto whole = text();
    name_the_fault(whole, file.path);
    if (!whole.contains('\r')) throw;
    // Files that were joined, or edited on two systems, have both kinds of line end.
    load_with(database, table, reader_of(copy_of(replace_all(whole, "\r\n", "\n")), ""));
  }
}

}  // namespace veritable
