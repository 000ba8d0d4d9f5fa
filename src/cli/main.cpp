#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <iostream>

#include "cli/commands.hpp"
#include "cli/help.hpp"
#include "cli/interrupts.hpp"
#include "cli/parser.hpp"
#include "files/secrets.hpp"
#include "python/installed.hpp"
#include "report/github.hpp"
#include "report/json_report.hpp"
#include "report/terminal.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

/// Each query takes and frees the same few megabytes, which glibc would hand back to the kernel and ask for again.
void keep_freed_memory() {
  constexpr int megabyte = 1 << 20;
  for (const auto& [setting, megabytes] : {std::pair{M_TOP_PAD, 4}, {M_MMAP_THRESHOLD, 32}, {M_TRIM_THRESHOLD, 64}})
    mallopt(setting, megabytes * megabyte);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet.
}

bool asks_for_json(const Strings& arguments) {
  const auto line = " " + join(arguments, " ") + " ";
  return std::ranges::any_of(Strings{" --format json ", " --format=json ", " -f json ", " -fjson "},
                             [&](const auto& flag) { return line.contains(flag); });
}

/// Anyone can read a process's arguments.
void hide_secrets(std::span<char*> arguments) {
  for (char* argument : arguments) {
    if (without_secrets(argument) != argument) std::fill_n(argument, std::strlen(argument), '*');
  }
}

ExitCode answer(const std::string& text) {
  write_output(text);
  return ExitCode::passed;
}

/// As to a full disk. A reader that has left a pipe wanted no more.
bool has_lost_output() {
  struct stat output{};
  return std::ferror(stdout) != 0 && fstat(STDOUT_FILENO, &output) == 0 && !S_ISFIFO(output.st_mode) &&
         !S_ISSOCK(output.st_mode) && isatty(STDOUT_FILENO) == 0;
}

bool parse(const Usage& usage, const Strings& arguments) {
  try {
    return parse_arguments(usage, arguments);
  } catch (Error& error) {
    if (error.diagnostic.hint.empty()) error.diagnostic.hint = formatted("see veritable {} --help", usage.name);
    throw;
  }
}

ExitCode dispatch(Strings arguments, const std::stop_token& stop) {
  if (arguments.size() > 1 && arguments[0] == "help") arguments = {arguments[1], "--help"};
  const auto name = arguments.empty() ? "" : arguments[0];
  if (name == "--version") return answer("veritable " VERITABLE_VERSION "\n");
  std::vector<Usage> usages;
  Strings names;
  for (const auto make : commands) {
    const auto command = make();
    const auto& usage = usages.emplace_back(command->usage());
    names.push_back(usage.name);
    if (usage.name != name) continue;
    if (!parse(usage, {arguments.begin() + 1, arguments.end()})) return answer(help_for(usage));
    const Installation of_the_checkout({.duckdb_library = VERITABLE_DUCKDB,
                                        .python = VERITABLE_PYTHON,
                                        .python_packages = VERITABLE_PYTHON_PACKAGES,
                                        .bridge = VERITABLE_BRIDGE});
    return command->run({.installation = installed_parts().value_or(of_the_checkout),
                         .stop = stop,
                         .origin = std::filesystem::current_path()});
  }
  if (name == "-h" || name == "--help" || name == "help") return answer(overview_of(usages));
  if (!arguments.empty())
    throw Error("unknown argument " + without_secrets(name), {}, did_you_mean(name, names, "the commands are"));
  std::cerr << overview_of(usages);
  return ExitCode::discovery;
}

ExitCode run(std::span<char*> given) {
  const Strings arguments(given.begin(), given.end());
  hide_secrets(given);
  // The toolchain's unixODBC would look for drivers in its own folder, and not where the system's packages list them.
  setenv("ODBCSYSINI", "/etc", 0);  // NOLINT(concurrency-mt-unsafe): there is no other thread yet.
  keep_freed_memory();
  const Interrupts interrupts;
  RunResult failure;
  try {
    return dispatch(arguments, interrupts.token());
  } catch (const Error& error) {
    failure.errors.push_back(error.diagnostic);
  } catch (const std::exception& error) {
    failure.errors.push_back({.message = error.what()});
  }
  failure.interrupted = interrupts.token().stop_requested();
  if (!failure.interrupted) std::cerr << without_workflow_commands(render(failure.errors[0], "error", {}));
  if (asks_for_json(arguments)) JsonReport().run_finished(failure);
  return failure.interrupted ? ExitCode::interrupted : ExitCode::discovery;
}

}  // namespace
}  // namespace veritable

int main(int argc, char** argv) {
  try {
    const auto code = veritable::run({argv + 1, argv + argc});
    if (code != veritable::ExitCode::interrupted && veritable::has_lost_output())
      throw veritable::Error("cannot write to standard output");
    return static_cast<int>(code);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return static_cast<int>(veritable::ExitCode::discovery);
  }
}
