#include "mutate/structure.hpp"

#include <algorithm>

#include "mutate/reader.hpp"

namespace veritable::mutate {
namespace {

void link(Part& part) {
  for (auto& inner : part.parts) {
    inner.parent = &part;
    link(inner);
  }
}

bool only_groups(const Part& part) {
  return part.is(Part::Kind::bracket, {"("}) && part.parts.size() == 1 && !part.parts[0].is(Part::Kind::query);
}

}  // namespace

bool Part::is(Kind wanted, std::initializer_list<std::string_view> words) const {
  return kind == wanted && (words.size() == 0 || std::ranges::contains(words, word));
}

const Part* Part::find(Kind wanted, std::initializer_list<std::string_view> words) const {
  const auto found = std::ranges::find_if(parts, [&](const Part& part) { return part.is(wanted, words); });
  return found == parts.end() ? nullptr : &*found;
}

const Part* Part::enclosing(Kind wanted) const {
  const auto* outer = parent;
  while (outer != nullptr && outer->kind != wanted) outer = outer->parent;
  return outer;
}

bool Part::has(const std::function<bool(const Part&)>& fits) const {
  return fits(*this) || std::ranges::any_of(parts, [&](const Part& part) { return part.has(fits); });
}

const Part& Part::bare() const { return only_groups(*this) ? parts[0].bare() : *this; }

const Part& Part::bracketed() const { return parent != nullptr && only_groups(*parent) ? parent->bracketed() : *this; }

std::vector<const Part*> Part::arguments() const {
  std::vector<const Part*> found;
  for (const auto& part : parts) {
    if (!part.is(Kind::distinct) && !part.is(Kind::clause) && !part.is(Kind::window)) found.push_back(&part);
  }
  return found;
}

std::vector<const Part*> Part::find_all(Kind wanted) const {
  std::vector<const Part*> found;
  for (const auto& part : parts) {
    if (part.is(wanted)) found.push_back(&part);
  }
  return found;
}

std::vector<const Part*> Part::items() const {
  const auto* list = clause("SELECT");
  return list != nullptr ? list->find_all(Kind::item) : std::vector<const Part*>();
}

const Part* Part::distinct() const {
  const auto* list = clause("SELECT");
  return list != nullptr ? list->find(Kind::distinct) : nullptr;
}

bool Part::is_filter() const {
  if (parent == nullptr || this != parent->parts.data()) return false;
  const bool is_searched = parent->is(Kind::branch, {"WHEN"}) && parent->parent->parts[0].is(Kind::branch);
  return is_searched || parent->is_if() || parent->is(Kind::clause, {"WHERE", "HAVING", "QUALIFY", "ON"});
}

Structure::Structure(Tokens tokens, Holds holds) : tokens_(std::move(tokens)) {
  const Reader reader(tokens_);
  const Range all{0, tokens_.size()};
  root_ = holds == Holds::statements ? reader.statements(all) : reader.expression(all);
  link(root_);
}

std::string Structure::spelling(Range range) const {
  std::string text;
  for (const auto& token : tokens(range)) text.append(token.is_name() ? upper(token.value()) : token.text).append(" ");
  return text;
}

bool Structure::alike(const Part& left, const Part& right) const {
  return spelling(left.bare().range) == spelling(right.bare().range);
}

bool Structure::mentions(Range range, std::string_view keyword) const {
  return std::ranges::any_of(tokens(range), [&](const Token& token) { return token.is(keyword); });
}

const Part* Structure::where_before(const Part& part) const {
  const auto& select = *part.enclosing(Part::Kind::select);
  const auto* list = select.clause("SELECT");
  const auto* group = select.clause("GROUP");
  // Subtotals have NULL for their keys.
  for (const auto* keyword : {"ROLLUP", "CUBE", "GROUPING"}) {
    if (group != nullptr && mentions(group->range, keyword)) return nullptr;
  }
  return list != nullptr && list->range.contains(part.range) ? select.clause("WHERE") : nullptr;
}

std::optional<Decimal> Structure::number(const Part& part) const {
  const auto& bare = part.bare();
  if (!bare.is(Part::Kind::constant, {""}) || tokens_[bare.mark.begin].kind != Token::Kind::number) return std::nullopt;
  return Decimal::parse((bare.range.size() > 1 ? "-" : "") + tokens_[bare.mark.begin].text);
}

}  // namespace veritable::mutate
