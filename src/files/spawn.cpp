#include "files/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>

#include <csignal>
#include <map>
#include <system_error>

#include "files/environment.hpp"
#include "suite/diagnostic.hpp"
#include "suite/format.hpp"

namespace veritable {
namespace {

Strings environment_with(const Settings& variables) {
  std::map<std::string, std::string> values;
  for (const auto& settings : {whole_environment(), variables}) {
    for (const auto& [name, value] : settings) values[name] = value;
  }
  Strings entries;
  for (const auto& [name, value] : values) entries.push_back(formatted("{}={}", name, value));
  return entries;
}

std::vector<char*> pointers_to(Strings& texts) {
  std::vector<char*> pointers;
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

pid_t spawn(Launch launch) {
  auto variables = environment_with(launch.variables);
  const auto entries = pointers_to(variables);
  const auto arguments = pointers_to(launch.command);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (int number = 0; const int ours : launch.descriptors) {
    if (ours >= 0) {
      posix_spawn_file_actions_adddup2(&files, ours, number++);
    } else {
      posix_spawn_file_actions_addopen(&files, number++, "/dev/null", O_RDWR, 0);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setpgroup(&attributes, launch.group);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  pid_t process = 0;
  const int failure = posix_spawnp(&process, arguments[0], &files, &attributes, arguments.data(), entries.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0)
    throw Error(formatted("cannot start {}: {}", launch.command[0], std::generic_category().message(failure)));
  return process;
}

}  // namespace veritable
