#include "watch/file_watcher.hpp"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "files/file.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

using Clock = std::chrono::steady_clock;

// An editor saves in several steps, and a checkout writes many files.
constexpr auto rest = std::chrono::milliseconds(60);
constexpr auto longest_unrest = std::chrono::seconds(1);
constexpr auto polling_interval = std::chrono::milliseconds(500);
constexpr off_t largest_hashed = 65'536;

/// Editors' drafts, backups and locks, and files that change by being read or by our printing.
bool is_noise(const std::string& name) {
  constexpr std::array patterns{".*", "*~", "#*#", "~$*", "4913", "*___jb_*___", "*.swp", "*.tmp", "*.log", "*-shm"};
  return name != ".env" && std::ranges::any_of(patterns, [&](const char* noise) { return matches_glob(noise, name); });
}

bool holds_no_work(const fs::path& folder) {
  const auto name = folder.filename().string();
  return name.starts_with('.') || name == "__pycache__" || name == "node_modules" || is_file(folder / "pyvenv.cfg");
}

bool is_our_output(const struct stat& file) {
  return std::ranges::any_of(std::array{STDOUT_FILENO, STDERR_FILENO}, [&](int descriptor) {
    struct stat output{};
    return fstat(descriptor, &output) == 0 && output.st_ino == file.st_ino && output.st_dev == file.st_dev;
  });
}

}  // namespace

std::string bytes_if_readable(const std::string& path) {
  try {
    return read_bytes(path);
  } catch (const Error&) {
    return "";
  }
}

FileWatcher::FileWatcher() : inotify_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)), polls_(!inotify_.is_open()) {
  Listing first;
  list_folder(".", {}, first);
  listing_ = std::move(first);
}

void FileWatcher::watch(const fs::path& folder) {
  constexpr std::uint32_t events = IN_MODIFY | IN_ATTRIB | IN_CREATE | IN_DELETE | IN_MOVE | IN_MOVE_SELF;
  if (inotify_add_watch(inotify_.get(), folder.c_str(), events) < 0 && (errno == ENOSPC || errno == ENOMEM))
    polls_ = true;
}

void FileWatcher::list_file(const std::string& path, Listing& listing) {
  std::error_code failure;
  if (included_.contains(path) || fs::is_symlink(path, failure)) {
    const auto target =
        fs::is_symlink(path, failure) ? fs::path(path).parent_path() / fs::read_symlink(path, failure) : fs::path(path);
    auto folder = fs::weakly_canonical(fs::absolute(target, failure), failure).parent_path();
    while (folder.has_relative_path() && !fs::is_directory(folder, failure)) folder = folder.parent_path();
    watch(folder);
  }
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode) || is_our_output(file)) return;
  const Stamp stamp{.inode = file.st_ino,
                    .size = file.st_size,
                    .changed_ns = (file.st_ctim.tv_sec * 1'000'000'000) + file.st_ctim.tv_nsec};
  if (const auto known = listing_.find(path); known != listing_.end() && known->second.stamp == stamp) {
    listing[path] = known->second;
  } else {
    listing[path] = {.stamp = stamp,
                     .content = file.st_size <= largest_hashed ? std::hash<std::string>()(bytes_if_readable(path)) : 0};
  }
}

void FileWatcher::list_folder(const fs::path& folder, std::set<fs::path> above, Listing& listing) {
  std::error_code failure;
  // A link may lead back to a folder above it.
  if (!above.insert(fs::canonical(folder, failure)).second) return;
  // Before it is listed, so that nothing is made in between unseen.
  watch(folder);
  for (fs::directory_iterator next(folder, failure); next != fs::directory_iterator(); next.increment(failure)) {
    if (std::error_code gone; !next->is_directory(gone)) {
      if (!is_noise(next->path().filename())) list_file(next->path().lexically_normal(), listing);
    } else if (!holds_no_work(next->path())) {
      list_folder(next->path(), above, listing);
    }
  }
}

void FileWatcher::include(const std::string& path) {
  if (listing_.contains(path) || !included_.insert(path).second) return;
  list_file(path, listing_);
}

bool FileWatcher::has_events(std::chrono::milliseconds patience) const {
  pollfd watched{.fd = inotify_.get(), .events = POLLIN, .revents = 0};
  if (poll(&watched, 1, static_cast<int>(patience.count())) <= 0) return false;
  std::array<char, 65'536> events{};
  return read(inotify_.get(), events.data(), events.size()) > 0;
}

void FileWatcher::wait(const std::stop_token& stop) {
  const auto next_poll = Clock::now() + polling_interval;
  pollfd watched{.fd = inotify_.get(), .events = POLLIN, .revents = 0};
  while (!stop.stop_requested() && poll(&watched, 1, static_cast<int>(rest.count())) <= 0) {
    if (polls_ && Clock::now() > next_poll) return;
  }
}

std::vector<FileChange> FileWatcher::changes() {
  const auto limit = Clock::now() + longest_unrest;
  for (bool is_busy = has_events({}); is_busy && Clock::now() < limit;) is_busy = has_events(rest);
  Listing fresh;
  list_folder(".", {}, fresh);
  for (const auto& path : included_) list_file(path, fresh);

  std::vector<FileChange> found;
  for (const auto& [path, entry] : fresh) {
    if (const auto old = listing_.find(path); old == listing_.end()) {
      found.push_back({.path = path, .is_new = true});
    } else if (old->second.stamp != entry.stamp) {
      found.push_back({.path = path, .is_rewritten = entry.content != 0 && entry.content == old->second.content});
    }
  }
  for (const auto& path : std::views::keys(listing_)) {
    if (!fresh.contains(path)) found.push_back({.path = path});
  }
  listing_ = std::move(fresh);
  return found;
}

Strings FileWatcher::files() const { return {std::from_range, std::views::keys(listing_)}; }

}  // namespace veritable
