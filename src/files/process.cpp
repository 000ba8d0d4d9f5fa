#include "files/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <map>
#include <system_error>
#include <thread>

#include "suite/format.hpp"

namespace veritable {
namespace {

constexpr std::size_t kept_bytes = std::size_t{1} << 20U;
constexpr int tick_ms = 10;
constexpr int ticks_to_tidy_up = 100;

std::array<int, 2> make_pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw Error("cannot make a pipe: " + std::generic_category().message(errno));
  return ends;
}

Strings environment_with(const Settings& variables) {
  std::map<std::string, std::string> entries;
  auto settings = whole_environment();
  settings.append_range(variables);
  for (const auto& [name, value] : settings) entries[name] = formatted("{}={}", name, value);
  Strings all;
  for (auto& [name, entry] : entries) all.push_back(std::move(entry));
  return all;
}

std::vector<char*> pointers_to(Strings& texts) {
  std::vector<char*> pointers;
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Reads what is waiting, up to a bound, so that a program that never stops writing cannot hold us.
bool read_some(int descriptor, std::string& output) {
  std::string buffer(kept_bytes, '\0');
  const auto size = read(descriptor, buffer.data(), buffer.size());
  if (size > 0) output.append(buffer, 0, static_cast<std::size_t>(size));
  if (output.size() > 3 * kept_bytes) output.replace(kept_bytes, output.size() - (2 * kept_bytes), "\n...\n");
  return size != 0;
}

std::string as_utf8(std::string_view bytes) {
  constexpr char32_t replacement = 0xFFFD;
  std::string text;
  for (std::size_t position = 0; position < bytes.size();) {
    const auto character = next_character(bytes, position);
    append_character(text,
                     (character >= 0xD800 && character < 0xE000) || character > 0x10FFFF ? replacement : character);
  }
  return text;
}

}  // namespace

Settings whole_environment() {
  Settings variables;
  for (char** next = environ; *next != nullptr; ++next) {
    const std::string_view entry = *next;
    variables.emplace_back(entry.substr(0, entry.find('=')), entry.substr(entry.find('=') + 1));
  }
  return variables;
}

ProcessGroup::ProcessGroup() {
  const auto [input, ours] = make_pipe();
  pipes_ = {input, ours};
  guardian_ = spawn({"/bin/sh", "-c", "trap '' TERM INT HUP; read -r _; kill -KILL 0"}, {}, input, -1);
}

ProcessGroup::~ProcessGroup() {
  kill(-guardian_, SIGTERM);
  for (int tick = 0; running_ != 0 && tick < ticks_to_tidy_up; ++tick) {
    if (waitpid(running_, nullptr, WNOHANG) != 0) running_ = 0;
    std::this_thread::sleep_for(std::chrono::milliseconds(tick_ms));
  }
  kill(-guardian_, SIGKILL);
  if (running_ != 0 && kill(running_, SIGKILL) == 0) waitpid(running_, nullptr, 0);
  waitpid(guardian_, nullptr, 0);
  for (const int end : pipes_) close(end);
}

pid_t ProcessGroup::spawn(Strings command, const Settings& variables, int input, int output) const {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const auto& [own, standard] :
       {std::pair{input, STDIN_FILENO}, {output, STDOUT_FILENO}, {output, STDERR_FILENO}}) {
    if (own >= 0) {
      posix_spawn_file_actions_adddup2(&files, own, standard);
    } else {
      posix_spawn_file_actions_addopen(&files, standard, "/dev/null", O_RDWR, 0);
    }
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setpgroup(&attributes, guardian_);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);

  auto environment = environment_with(variables);
  pid_t process = 0;
  const int failure = posix_spawnp(&process, command[0].c_str(), &files, &attributes, pointers_to(command).data(),
                                   pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) throw Error(formatted("cannot start {}: {}", command[0], std::generic_category().message(failure)));
  return process;
}

ProcessGroup::Outcome ProcessGroup::run(Strings command, const Settings& variables, const Deadline& deadline) {
  const auto [ours, output] = make_pipe();
  pipes_.append_range(std::array{ours, output});
  running_ = spawn(std::move(command), variables, -1, output);
  close(output);
  pipes_.pop_back();
  fcntl(ours, F_SETFL, O_NONBLOCK);

  std::string bytes;
  int status = 0;
  pollfd waiting{.fd = ours, .events = POLLIN};
  while (waitpid(running_, &status, WNOHANG) == 0) {
    deadline.check();
    // Once the pipe has closed, the program is about to end.
    if (poll(&waiting, 1, waiting.fd < 0 ? 1 : tick_ms) > 0 && !read_some(ours, bytes)) waiting.fd = -1;
  }
  running_ = 0;
  read_some(ours, bytes);
  return {.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
          .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0,
          .output = as_utf8(bytes)};
}

}  // namespace veritable
