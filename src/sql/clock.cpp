#include "sql/clock.hpp"

#include "suite/format.hpp"

namespace veritable {

void freeze_clock_in(Tokens& tokens, const Moment& now, std::string_view dialect) {
  const auto syntax = syntax_of(dialect);
  for (std::size_t index = 0; index < tokens.size(); ++index) {
    auto& token = tokens[index];
    const bool is_call = index + 1 < tokens.size() && tokens[index + 1].is("(");
    const bool is_date = token.is("CURRENT_DATE") || (is_call && token.is_any({"CURDATE", "TODAY"}));
    const bool is_time =
        token.is_any({"CURRENT_TIMESTAMP", "LOCALTIMESTAMP", "SYSDATE"}) ||
        (is_call && token.is_any({"NOW", "GETDATE", "UTC_TIMESTAMP", "TRANSACTION_TIMESTAMP", "STATEMENT_TIMESTAMP"}));
    if ((!is_date && !is_time) || (index > 0 && tokens[index - 1].is_any({".", "AS"}))) continue;
    const bool is_zoned = !is_date && !syntax.zoned_type.empty() && !token.is("LOCALTIMESTAMP");
    const auto text = now.as(is_zoned ? Moment::Form::zoned : Moment::Form::timestamp).to_string();
    const auto value = quote_string(is_date ? text.substr(0, text.find(' ')) : text);
    const auto time_type = is_zoned ? syntax.zoned_type : syntax.timestamp_type;
    token.text = dialect == "sqlite" ? value : formatted("CAST({} AS {})", value, is_date ? "DATE" : time_type);
    const auto after = tokens.begin() + static_cast<std::ptrdiff_t>(index) + 1;
    if (is_call) tokens.erase(after, tokens.begin() + static_cast<std::ptrdiff_t>(step_over(tokens, index + 1)));
  }
}

}  // namespace veritable
