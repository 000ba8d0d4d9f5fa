#include "mutate/advice.hpp"

#include <algorithm>

#include "suite/format.hpp"

namespace veritable::mutate {
namespace {

using Kind = Part::Kind;
using Fault = Mutation::Kind;

class Adviser {
 public:
  Adviser(const Structure& query, const Mutation& mutation, const Quote& quote)
      : query_(query), mutation_(mutation), part_(*mutation.part), quote_(quote) {}

  [[nodiscard]] std::string advice() const {
    switch (mutation_.kind) {
      case Fault::boundary: return on_bound(part_, part_.parts[moves_upper_bound() ? 2 : 1]);
      case Fault::negation: return formatted("{} whose outcome depends on {}", a_row(), code(part_));
      case Fault::logic:
        return formatted("{} where only one of {} and {} holds", a_row(), code(part_.before().back()), code(part_));
      case Fault::predicate: return for_predicate();
      case Fault::join_type: return for_join();
      case Fault::join_condition: return for_join_condition();
      case Fault::distinct: return for_distinct();
      case Fault::aggregate: return for_aggregate();
      case Fault::function: return for_function();
      case Fault::arithmetic: return for_arithmetic();
      case Fault::coalesce: return for_coalesce();
      case Fault::rounding: return for_rounding();
      case Fault::branch: return for_branch();
      case Fault::partition:
        return formatted("rows with different values of {}{}", code(part_),
                         part_.parent->parts.size() > 1 ? ", and the partition's other keys the same" : "");
      case Fault::order: return for_order();
      case Fault::set_operation: return "a row that comes twice, from one side of the UNION or from both";
      case Fault::constant: return for_constant();
    }
    return {};
  }

 private:
  [[nodiscard]] std::string code(const Part& part) const { return "`" + quote_(part.bare().range) + "`"; }
  [[nodiscard]] std::string value(const Part& part) const {
    return part.bare().is(Kind::constant) ? quote_(part.bare().range) : code(part);
  }
  [[nodiscard]] std::string a_row() const {
    const auto* clause = part_.enclosing(Kind::clause);
    return clause != nullptr && clause->word == "HAVING" && part_.enclosing(Kind::call) == nullptr ? "a group"
                                                                                                   : "a row";
  }
  [[nodiscard]] bool moves_upper_bound() const {
    if (!part_.is(Kind::between)) return false;
    return std::ranges::contains(Strings{" >= ", " < "}, std::get<std::string>(mutation_.replacement[2]));
  }

  /// `bound` is one of the test's operands.
  [[nodiscard]] std::string on_bound(const Part& test, const Part& bound) const {
    const auto& first = test.parts[0];
    const bool is_reversed = test.is(Kind::comparison) && first.bare().is(Kind::constant);
    const auto& other = test.is(Kind::comparison) ? test.parts[1] : bound;
    return formatted("{} where {} is exactly {}", a_row(), code(is_reversed ? other : first),
                     value(is_reversed ? first : other));
  }

  [[nodiscard]] std::string for_predicate() const {
    const auto& run = *part_.bracketed().parent;
    if (run.is(Kind::either)) return formatted("{} where only {} holds", a_row(), code(part_));
    const auto* others = run.is(Kind::both) ? ", and the other conditions hold" : "";
    if (const auto& test = part_.bare(); test.is(Kind::null_test))
      return formatted("{} where {} is {}NULL{}", a_row(), code(test.parts[0]), test.mark.size() > 1 ? "" : "not ",
                       others);
    return formatted("{} where {} is false{}", a_row(), code(part_), others);
  }

  [[nodiscard]] std::string table() const {
    const auto& joined = (part_.is(Kind::join) ? part_ : *part_.enclosing(Kind::join)).parts[0];
    if (!joined.mark.empty() && joined.parts.empty()) return "`" + quote_(joined.mark) + "`";
    return joined.word.empty() ? "the subquery" : "`" + lower(joined.word) + "`";
  }

  [[nodiscard]] std::string for_join() const {
    const bool loses_right = part_.word == "RIGHT" || (part_.word == "FULL" && mutation_.writes("LEFT JOIN"));
    return loses_right ? formatted("a row of {} that matches nothing", table())
                       : formatted("a row with no match in {}", table());
  }

  [[nodiscard]] std::string for_join_condition() const {
    const auto& run = *part_.bracketed().parent;
    if (run.word == "USING") return formatted("a row of {} that matches in all but {}", table(), code(part_));
    if (run.is(Kind::both))
      return formatted("a pair of rows that meets all of the join's conditions but {}", code(part_));
    return formatted("a row of {} that must not be joined, as {} is false", table(), code(part_));
  }

  [[nodiscard]] std::string for_distinct() const {
    if (part_.parent->is(Kind::call) && !part_.after().empty())
      return formatted("a group in which a value of {} repeats", code(part_.after()[0]));
    return part_.word == "ON" ? "two rows with the same key of DISTINCT ON"
                              : "two rows that give the same selected values";
  }

  [[nodiscard]] std::string for_aggregate() const {
    const auto arguments = part_.arguments();
    if (arguments.empty()) return "a group of several rows";
    const auto& first = *arguments[0];
    if (part_.word == "COUNT")
      return mutation_.caps_count() ? "a group of several rows" : formatted("a row where {} is NULL", code(first));
    if (part_.word == "SUM") return formatted("a group with several rows where {} is not 0", code(first));
    if (part_.word == "MEDIAN") return formatted("a group with three unevenly spaced values of {}", code(first));
    return formatted("a group with different values of {}", code(*arguments.back()));
  }

  [[nodiscard]] std::string for_function() const {
    if (part_.is(Kind::call, {"RANK", "DENSE_RANK"})) return "two rows that tie in the window's order";
    if (part_.parts.empty() || part_.is(Kind::call, {"GREATEST", "LEAST"}))
      return formatted("a row where the arguments of {} differ", code(part_));
    const auto first = code(part_.parts[0]);
    if (part_.word == "NULLIF") return formatted("{} where {} is {}", a_row(), first, value(part_.parts.back()));
    if (part_.word == "ABS") return formatted("{} where {} is negative", a_row(), first);
    if (part_.word == "TRIM") return formatted("a row where {} starts or ends with a blank", first);
    if (part_.is(Kind::call, {"UPPER", "LOWER"}))
      return formatted("a row where {} has letters in {} case", first, part_.word == "UPPER" ? "lower" : "upper");
    return formatted("a partition with different values of {}", first);
  }

  [[nodiscard]] std::string for_arithmetic() const {
    const auto& operand = part_.parts.empty() ? part_ : part_.parts.back();
    if (operand.bare().is(Kind::constant)) return formatted("{} whose outcome depends on {}", a_row(), code(part_));
    return formatted("{} where {} is {}, and decides the outcome", a_row(), code(operand),
                     part_.is(Kind::arithmetic, {"+", "-"}) ? "not 0" : "neither 0 nor 1");
  }

  [[nodiscard]] std::string where_null(const Part& fallback) const {
    Strings earlier;
    for (const auto& argument : fallback.before()) earlier.push_back(code(argument));
    return formatted("{} where {} {} NULL", a_row(), join(earlier, " and "), earlier.size() > 1 ? "are" : "is");
  }

  [[nodiscard]] std::string for_coalesce() const {
    if (part_.word == "ZEROIFNULL" && !mutation_.replacement.empty())
      return formatted("{} where {} is NULL", a_row(), code(part_.parts[0]));
    const auto& fallback = mutation_.replacement.empty() ? part_ : part_.parts.back();
    const bool is_known = fallback.bare().is(Kind::constant);
    return where_null(fallback) + (is_known ? "" : formatted(", and {} is not", code(fallback)));
  }

  [[nodiscard]] std::string for_rounding() const {
    const auto decimals = part_.parts.size() > 1 ? query_.number(part_.parts[1]) : Decimal();
    const auto rounded = code(part_.parts[0]);
    if (!decimals || decimals->negative()) return formatted("{} where {} is not round already", a_row(), rounded);
    if (decimals->is_zero()) return formatted("{} where {} has a fraction", a_row(), rounded);
    return formatted("{} where {} has more than {}", a_row(), rounded,
                     count_of(static_cast<std::size_t>(decimals->to_double()), "decimal"));
  }

  [[nodiscard]] std::string taking(const Part& branch) const {
    const auto& subject = branch.parent->parts[0];
    if (branch.word == "ELSE") {
      const auto& user = *branch.parent->bracketed().parent;
      return user.is(Kind::call, {"SUM"}) && query_.number(branch.parts[0]) == Decimal()
                 ? "a group in which no row fits a WHEN"
                 : "a row that fits no WHEN";
    }
    if (!subject.is(Kind::branch)) return formatted("a row where {} is {}", code(subject), value(branch.parts[0]));
    return formatted("a row where {} holds{}", code(branch.parts[0]),
                     branch.before().empty() ? "" : ", and no WHEN before it");
  }

  [[nodiscard]] std::string for_branch() const {
    if (part_.is(Kind::branch)) return taking(part_);
    if (part_.parent->is(Kind::branch)) return taking(*part_.parent);
    return formatted("a row where {} {}", code(part_), mutation_.writes("TRUE") ? "is false" : "holds");
  }

  [[nodiscard]] std::string for_order() const {
    const auto& owner = *part_.parent->parent;
    const std::string rows = owner.is_limited() ? "more rows than the LIMIT" : "two rows";
    return formatted("{}{} with different values of {}{}", rows,
                     owner.clause("PARTITION") != nullptr ? " of one partition" : "", code(part_.parts[0]),
                     part_.before().empty() ? "" : ", that tie on the keys before it");
  }

  [[nodiscard]] std::string for_constant() const {
    const auto* own = &part_.bracketed();
    while (own->parent->is(Kind::cast)) own = &own->parent->bracketed();
    const auto& parent = *own->parent;
    const bool is_first = own->before().empty();
    if (parent.is(Kind::comparison, {"<", "<=", ">", ">="}) || (parent.is(Kind::between) && !is_first))
      return on_bound(parent, *own);
    if (parent.is(Kind::comparison) || parent.is(Kind::membership))
      return formatted("{} where {} is {}", a_row(), code(is_first ? parent.parts.back() : parent.parts[0]),
                       value(part_));

    if (parent.is(Kind::clause, {"LIMIT", "OFFSET"})) return formatted("more rows than the {}", parent.word);
    if (parent.is(Kind::clause, {"FRAME"})) return "a partition with more rows than the frame holds";
    if (parent.is(Kind::item)) return "a row in whose result this column is checked";
    const auto* test = part_.enclosing(Kind::comparison);
    if (test == nullptr) test = part_.enclosing(Kind::between);
    if (test != nullptr && !test->is(Kind::comparison, {"=", "<>", "!="}) &&
        test->enclosing(Kind::select) == part_.enclosing(Kind::select))
      return formatted("{} on each side of the bound in {}, as close to it as can be", a_row(), code(*test));
    return formatted("{} whose outcome depends on the {} in {}", a_row(), value(part_), code(parent));
  }

  const Structure& query_;
  const Mutation& mutation_;
  const Part& part_;
  const Quote& quote_;
};

}  // namespace

std::string advice_for(const Structure& query, const Mutation& mutation, const Quote& quote) {
  return Adviser(query, mutation, quote).advice();
}

}  // namespace veritable::mutate
