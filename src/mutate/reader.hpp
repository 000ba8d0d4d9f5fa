#pragma once

#include "mutate/structure.hpp"

namespace veritable::mutate {

/// Divides tokens into parts. It refuses nothing.
class Reader {
 public:
  explicit Reader(TokenSpan tokens);

  [[nodiscard]] Part statements(Range range) const;
  [[nodiscard]] Part expression(Range range) const;

 private:
  using Kind = Part::Kind;
  using Words = std::initializer_list<std::string_view>;
  using Fits = std::function<bool(std::size_t)>;

  /// Whether the token is one of these keywords or symbols, and not a name that is spelt like one.
  [[nodiscard]] bool is(std::size_t index, Words words) const;
  [[nodiscard]] bool ends_operand(std::size_t index) const;
  [[nodiscard]] bool is_unit(std::size_t index) const;
  [[nodiscard]] bool is_bracketed(Range range) const;
  [[nodiscard]] bool is_query(Range range) const;
  [[nodiscard]] std::string word_at(std::size_t index) const { return upper(tokens_[index].value()); }
  /// These three look only outside brackets and CASEs. `find` gives the range's end if there is nothing.
  [[nodiscard]] std::vector<std::size_t> find_all(Range range, const Fits& fits) const;
  [[nodiscard]] std::size_t find(Range range, Words words) const;
  [[nodiscard]] std::vector<Range> split(Range range, Words separators = {","}) const;

  [[nodiscard]] Part query(Range range) const;
  [[nodiscard]] std::size_t read_ctes(Range range, Part& query) const;
  [[nodiscard]] Part select(Range range) const;
  [[nodiscard]] bool starts_clause(std::size_t index) const;
  [[nodiscard]] Part clause(Range range) const;
  void read_items(Range range, Part& clause) const;
  [[nodiscard]] Part item(Range range) const;
  void read_tables(Range range, Part& clause) const;
  [[nodiscard]] Part table(Range range) const;
  [[nodiscard]] Part sort_key(Range range) const;
  [[nodiscard]] Part window(Range range) const;

  [[nodiscard]] bool is_operator(std::size_t index, Words words) const;
  [[nodiscard]] std::optional<Part> logic(Range range) const;
  [[nodiscard]] std::optional<Part> predicate(Range range) const;
  [[nodiscard]] std::optional<Part> arithmetic(Range range) const;
  [[nodiscard]] std::optional<Part> constant(Range range) const;
  [[nodiscard]] std::optional<Part> interval(Range range) const;
  [[nodiscard]] Part operand(Range range) const;
  [[nodiscard]] Part bracket(Range range) const;
  [[nodiscard]] Part choice(Range range) const;
  [[nodiscard]] Part call(Range range, std::size_t open) const;
  void read_arguments(Range range, Part& call) const;

  TokenSpan tokens_;
  /// For each token, the index after it and all that it opens: a bracket, a CASE or the `<` of a type.
  std::vector<std::size_t> after_;
};

}  // namespace veritable::mutate
