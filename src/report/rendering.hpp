#pragma once

#include <string>
#include <string_view>

#include "model/result.hpp"

namespace veritable {

enum class Ink : std::uint8_t { bold, dim, red, green, yellow, cyan, marked_red, marked_green };

/// How text for people is laid out. The defaults suit a file.
struct Style {
  bool colour = false;
  std::size_t width = 160;
  /// Whether to show all the rows that a failure kept.
  bool verbose = false;
  /// Shows all rows as `verbose` does, but still cuts wide rows to fit.
  bool shows_all_rows = false;

  [[nodiscard]] std::string paint(std::string_view text, Ink ink) const;
};

/// Text that cannot steer a terminal or break XML: control characters, but for line breaks and tabs, become escapes,
/// and so does what is not UTF-8.
std::string printable(std::string_view text);
/// How many cells of a terminal the text takes.
std::size_t display_width(std::string_view text);
/// The text, cut to fit with an ellipsis.
std::string truncated(std::string_view text, std::size_t width);

/// The test's suite; else the file that holds it or, if the test is a folder, the folder around it.
std::string group_of(const TestResult& test);

/// `label: message`, then the place, the line of the file with a caret, the detail and the hint.
std::string render(const Diagnostic& diagnostic, std::string_view label, const Style& style);
/// The summary, the table of expected against actual, and the notes.
std::string render(const Failure& failure, const Style& style);
/// All that explains a test's verdict.
std::string render_details(const TestResult& test, const Style& style);
/// The SQL that the test ran. For one that passed, it is only what templates wrote.
std::string render_sql(const TestResult& test, const Style& style);
/// `PASS`, `FAIL`, `ERROR` or `SKIP`, all of one width.
std::string badge(Status status, const Style& style);
/// The badge, the test's id and description, and the details.
std::string render(const TestResult& test, const Style& style);

/// A failure's rows, expected above actual, in aligned columns that fit the style's width. Columns that differ are the
/// last to be left out, and a long cell is cut around the place where it differs.
std::string render_table(const Failure& failure, const Style& style);

}  // namespace veritable
