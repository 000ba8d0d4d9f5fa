#include "report/rendering.hpp"

#include <algorithm>
#include <array>

#include "base/format.hpp"

namespace veritable {
namespace {

std::size_t width_of(char32_t character) {
  const auto within = [&](char32_t first, char32_t last) { return character >= first && character <= last; };
  if (within(0x300, 0x36F) || within(0x200B, 0x200F) || within(0xFE00, 0xFE0F)) return 0;
  const bool wide = within(0x1100, 0x115F) || within(0x2E80, 0xA4CF) || within(0xAC00, 0xD7A3) ||
                    within(0xF900, 0xFAFF) || within(0xFE30, 0xFE6F) || within(0xFF00, 0xFF60) ||
                    within(0x1F300, 0x1FAFF) || within(0x20000, 0x3FFFD);
  return wide ? 2 : 1;
}

/// Whether XML allows the character, and these bytes are its one spelling in UTF-8.
bool is_valid(char32_t character, std::string_view bytes) {
  if ((character >= 0xD800 && character <= 0xDFFF) || character == 0xFFFE || character == 0xFFFF ||
      character > 0x10FFFF)
    return false;
  std::string spelling;
  append_character(spelling, character);
  return spelling == bytes;
}

std::string indented(std::string_view text, std::string_view indent) {
  std::string result;
  const auto end = text.find_last_not_of('\n');
  for (const auto& line : split(printable(text.substr(0, end + 1)), '\n'))
    result.append(indent).append(line).append("\n");
  return result;
}

std::string excerpt(const Location& where, std::string line, const Style& style) {
  auto place = printable(where.file);
  if (where.line > 0) place += formatted(":{}", where.line);
  if (where.line > 0 && where.column > 0) place += formatted(":{}", where.column);
  auto text = formatted("  {} {}\n", style.paint("-->", Ink::cyan), place);
  if (line.empty()) return text;
  auto start = byte_offset(line, static_cast<std::size_t>(std::max(where.column, 1) - 1));
  const auto room = std::max<std::size_t>(style.width, 50) - 10;
  if (const auto column = character_count(line.substr(0, start)); column + 15 > room) {
    const auto dropped = byte_offset(line, column - (room / 2));
    line.replace(0, dropped, "...");
    start = start - dropped + 3;
  }
  text += formatted("{} {}\n", style.paint(formatted("{:>5} |", where.line), Ink::cyan), truncated(line, room));
  if (where.column == 0 || start >= line.size()) return text;
  auto end = start + 1;
  while (end < line.size() && (is_word_character(line[end]) || line[end] == '.' || line[end] == '-')) ++end;
  return text + formatted("{} {}{}\n", style.paint("      |", Ink::cyan),
                          std::string(display_width(line.substr(0, start)), ' '),
                          style.paint(std::string(display_width(line.substr(start, end - start)), '^'), Ink::red));
}

std::string render_load(const LoadSummary& load, const Style& style) {
  auto text = style.paint(formatted("{} read: {} accepted, {} rejected, {} filtered", count_of(load.read, "record"),
                                    load.accepted, load.rejected, load.filtered),
                          Ink::dim) +
              "\n";
  const auto shown = std::span(load.rejections)
                         .first(std::min<std::size_t>(load.rejections.size(), style.verbose ? load.rejected : 10));
  for (const auto& rejection : shown) {
    text += formatted("  {} {}:{}: {}\n", style.paint("rejected", Ink::yellow),
                      printable(split(rejection.where.file, '/').back()), rejection.where.line,
                      printable(rejection.describe()));
  }
  return shown.size() < load.rejected
             ? text + style.paint(formatted("  ... and {} more", load.rejected - shown.size()), Ink::dim) + "\n"
             : text;
}

}  // namespace

std::string group_of(const TestResult& test) {
  const auto& path = test.where.file;
  if (!test.suite.empty()) return test.suite;
  return test.where.line == 0 && path.ends_with("/" + test.name) ? path.substr(0, path.rfind('/')) : path;
}

std::string Style::paint(std::string_view text, Ink ink) const {
  constexpr std::array codes{"1", "2", "31", "32", "33", "36", "1;4;31", "1;4;32"};
  return colour ? formatted("\x1b[{}m{}\x1b[0m", codes.at(static_cast<std::size_t>(ink)), text) : std::string(text);
}

std::string printable(std::string_view text) {
  std::string result;
  for (std::size_t position = 0; position < text.size();) {
    const auto start = position;
    const char32_t character = next_character(text, position);
    const auto bytes = text.substr(start, position - start);
    const bool is_control =
        (character < 0x20 && character != '\n' && character != '\t') || (character >= 0x7F && character <= 0x9F);
    if (is_control || !is_valid(character, bytes)) {
      result += formatted("\\u{:04x}", static_cast<unsigned>(character));
    } else {
      result += bytes;
    }
  }
  return result;
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  for (std::size_t position = 0; position < text.size();) width += width_of(next_character(text, position));
  return width;
}

std::string truncated(std::string_view text, std::size_t width) {
  if (display_width(text) <= width) return std::string(text);
  std::size_t end = 0;
  for (std::size_t used = 1, position = 0; position < text.size(); end = position) {
    used += width_of(next_character(text, position));
    if (used > width) break;
  }
  return std::string(text.substr(0, end)) + "…";
}

std::string render(const Diagnostic& diagnostic, std::string_view label, const Style& style) {
  auto text = formatted("{} {}\n", style.paint(std::string(label) + ":", label == "error" ? Ink::red : Ink::yellow),
                        printable(diagnostic.message));
  if (!diagnostic.where.file.empty()) text += excerpt(diagnostic.where, diagnostic.excerpt, style);
  if (!trim(diagnostic.detail).empty()) text += indented(diagnostic.detail, "    ");
  if (!diagnostic.hint.empty())
    text += formatted("  {} {}\n", style.paint("hint:", Ink::cyan), printable(diagnostic.hint));
  return text;
}

std::string render(const Failure& failure, const Style& style) {
  auto text =
      formatted("{} {}\n", style.paint(printable(failure.subject) + ":", Ink::bold), printable(failure.summary));
  if (!failure.where.file.empty()) text += excerpt(failure.where, "", style);
  if (!failure.differences.empty()) text += "\n" + render_table(failure, style);
  if (!failure.notes.empty()) text += "\n";
  for (const auto& note : failure.notes)
    text += formatted("  {} {}\n", style.paint("note:", Ink::cyan), replace_all(printable(note), "\n", "\n    "));
  return text;
}

std::string render_details(const TestResult& test, const Style& style) {
  Strings parts;
  if (test.error) parts.push_back(render(*test.error, "error", style));
  for (const auto& failure : test.failures) parts.push_back(render(failure, style));
  if (test.load) parts.push_back(render_load(*test.load, style));
  if (!trim(test.output).empty())
    parts.push_back(style.paint("Python printed:", Ink::dim) + "\n" + indented(test.output, "    "));
  return join(parts, "\n");
}

std::string render_sql(const TestResult& test, const Style& style) {
  std::string text;
  for (const auto& run : test.sql) {
    if (run.is_from_template || test.status != Status::passed)
      text += style.paint(printable(formatted("    SQL of {}:", run.label)), Ink::dim) + "\n" +
              indented(std::string(trim(run.text)), "        ");
  }
  return text;
}

std::string badge(Status status, const Style& style) {
  constexpr std::array<std::pair<std::string_view, Ink>, 4> badges{
      {{"PASS ", Ink::green}, {"FAIL ", Ink::red}, {"ERROR", Ink::red}, {"SKIP ", Ink::yellow}}};
  const auto [word, ink] = badges.at(static_cast<std::size_t>(status));
  return style.paint(word, ink);
}

std::string render(const TestResult& test, const Style& style) {
  auto text = formatted("{} {}\n", badge(test.status, style), style.paint(printable(test.id), Ink::bold));
  if (!test.description.empty()) text += style.paint(printable(test.description), Ink::dim) + "\n";
  return text + render_details(test, style);
}

}  // namespace veritable
