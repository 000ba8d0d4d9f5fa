// The only file that includes CLI11, which is slow to compile.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <ranges>

#include "base/format.hpp"
#include "cli/usage.hpp"

namespace veritable {
namespace {

void add_flag(CLI::App& app, const Flag& flag) {
  auto* option = flag.arity() == 0 ? app.add_flag(flag.names) : app.add_option(flag.names)->type_size(flag.arity());
  if (flag.is_positional() ? flag.repeats() : flag.takes_several()) {
    option->expected(flag.is_positional() ? 0 : 1, CLI::detail::expected_max_vector_size)->allow_extra_args();
  }
  option->take_all()->type_name(flag.value)->required(flag.required);
}

Error refusal(const CLI::ParseError& error, const CLI::App& app) {
  const auto unknown = app.remaining();
  if (unknown.empty()) return Error(error.what());
  Strings known;
  for (const auto* option : app.get_options()) {
    for (const auto& name : option->get_lnames()) known.push_back("--" + name);
  }
  return Error("unknown argument " + unknown[0], {}, did_you_mean(unknown[0].substr(0, unknown[0].find('=')), known));
}

bool parse(const Usage& usage, const Strings& arguments) {
  CLI::App app;
  for (const auto& flag : usage.flags) add_flag(app, flag);
  try {
    app.parse(Strings(arguments.rbegin(), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    return false;
  } catch (const CLI::ParseError& error) {
    throw refusal(error, app);
  }
  // From the right, so that each flag is seen once, and the later of two opposites is applied last.
  std::vector<const CLI::Option*> given;
  for (const auto* option : app.parse_order() | std::views::reverse) {
    if (!std::ranges::contains(given, option)) given.push_back(option);
  }
  for (const auto* option : given | std::views::reverse) {
    const auto& flag = *std::ranges::find_if(
        usage.flags, [&](const Flag& candidate) { return app.get_option(candidate.spellings()[0]) == option; });
    try {
      if (flag.arity() == 0 && option->results().back() != "true") throw Error("it takes no value");
      flag.assign(option->results());
    } catch (const Error& error) {
      throw Error((flag.is_positional() ? flag.value : option->get_name()) + ": " + error.what(), {},
                  error.diagnostic.hint);
    }
  }
  return true;
}

}  // namespace

bool parse_arguments(const Usage& usage, const Strings& arguments) {
  try {
    return parse(usage, arguments);
  } catch (Error& error) {
    if (error.diagnostic.hint.empty()) error.diagnostic.hint = formatted("see veritable {} --help", usage.name);
    throw;
  }
}

}  // namespace veritable
