#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "base/diagnostic.hpp"
#include "base/text.hpp"
#include "bridge/installation.hpp"
#include "files/secrets.hpp"

namespace veritable {

enum class ExitCode : std::uint8_t { passed = 0, failed = 1, discovery = 2, interrupted = 130 };

/// One flag or positional argument. The parser, the help and the shells' completions are all made from these.
struct Flag {
  using Pairs = std::vector<std::pair<std::string, std::string>>;
  /// A flag with no value.
  using Switch = std::function<void()>;
  /// Reads one value, or throws an Error that says what it must be.
  using Reader = std::function<void(const std::string&)>;

  /// Spellings, as in `-t,--tag`; the first long one is the usual one. A name with no dash is a positional argument's.
  std::string names;
  /// A flag may be given many times if its target is `Strings` or `Pairs`, or if `value` ends in `,...`.
  std::variant<bool*, Switch, std::string*, Strings*, Pairs*, Reader> target;
  /// The help's placeholder for the value or values. A shell completes `DIR`, `FILE`, `PATH` and `SET` as paths.
  std::string value;
  /// A flag with no help is hidden.
  std::string help;
  /// The heading under which the help lists the flag.
  std::string group = "Options";
  /// The only values that the flag accepts; empty if it accepts any.
  Strings choices;
  bool required = false;

  [[nodiscard]] Strings spellings() const { return split(names, ','); }
  [[nodiscard]] bool is_positional() const { return !names.starts_with('-'); }
  [[nodiscard]] bool repeats() const;
  /// Whether the flag takes every value up to the next flag, as its placeholder shows by ending in `...`.
  [[nodiscard]] bool takes_several() const { return value.ends_with("...") && !value.ends_with(",..."); }
  /// How many values follow the flag: 0, 1 or 2.
  [[nodiscard]] int arity() const;
  /// Passes all the values that were given for the flag to its target. Throws if they are not valid.
  void assign(const Strings& values) const;
};

using Flags = std::vector<Flag>;

Flag::Reader whole_number(std::optional<std::size_t>& target, std::size_t least, std::size_t most);
Flag::Reader seconds(std::optional<double>& target);
Flag::Reader comma_separated(Strings& target);

struct Usage {
  struct Example {
    /// What follows `veritable`.
    std::string line;
    std::string effect;
  };

  std::string name;
  /// One line, with no full stop.
  std::string summary;
  Flags flags;
  std::vector<Example> examples;
  /// The help's last paragraph, for exit codes and the like.
  std::string notes;
};

struct Context {
  Installation installation;
  /// A stop is requested by Ctrl-C, a hang-up or SIGTERM.
  std::stop_token stop;
  /// The working directory at the start, which opening a project changes. Paths in flags are relative to it.
  std::filesystem::path origin;
  /// The values to mask in output. It starts with those found in the environment and the arguments.
  Secrets& secrets;

  /// Makes a source's address absolute if it names an existing file relative to `origin`. Leaves any other as typed.
  [[nodiscard]] std::string anchored(const std::string& source) const;
};

class Command {
 public:
  Command() = default;
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  virtual ~Command() = default;

  /// The returned flags point into this object.
  virtual Usage usage() = 0;
  /// A thrown Error is printed, also as JSON under `--format json`, and the exit code is 2.
  virtual ExitCode run(const Context& context) = 0;
};

}  // namespace veritable
