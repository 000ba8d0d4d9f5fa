#include "bridge/reply_cache.hpp"

#include <xxhash.h>

#include "base/format.hpp"
#include "files/file.hpp"
#include "platform/environment.hpp"
#include "platform/replacing.hpp"

namespace veritable {
namespace fs = std::filesystem;
namespace {

fs::path cache_folder() {
  if (const auto chosen = environment("VERITABLE_CACHE"); !chosen.empty()) return fs::absolute(chosen);
  if (const auto usual = environment("XDG_CACHE_HOME"); !usual.empty()) return fs::absolute(usual) / "veritable";
  const auto home = environment("HOME");
  return home.empty() ? fs::path() : fs::absolute(home) / ".cache" / "veritable";
}

}  // namespace

std::string digest(std::string_view bytes) {
  const auto hash = XXH3_128bits(bytes.data(), bytes.size());
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

ReplyCache::ReplyCache(const Installation& installation) : installation_(installation), folder_(cache_folder()) {}

std::string ReplyCache::key_of(const std::string& request) {
  std::call_once(versions_hashed_, [&] {
    auto sources = read_bytes(installation_.python_packages + "/sqlglot/_version.py");
    for (const auto& file :
         files_below(installation_.bridge, [](const fs::path& folder) { return folder.filename() != "__pycache__"; })) {
      sources += digest(read_bytes(file));
    }
    versions_ = digest(sources);
  });
  return digest(versions_ + request);
}

std::string ReplyCache::state_of(const Strings& files) {
  const std::scoped_lock lock(mutex_);
  std::string state;
  for (const auto& path : files) {
    if (!digests_.contains(path)) {
      std::string contents;
      for (const auto& file : is_file(path) ? Strings{path} : files_below(path)) {
        if (!file.contains("__pycache__")) contents += file + digest(read_bytes(file));
      }
      digests_[path] = digest(contents);
    }
    state += digests_[path];
  }
  return state;
}

std::optional<std::string> ReplyCache::find(const std::string& request) {
  try {
    const auto key = key_of(request);
    if (folder_.empty() || !is_file(folder_ / key)) return std::nullopt;
    const auto stored = read_bytes(folder_ / key);
    // A cache file holds the checksum, a line with the files' names, and the reply.
    const auto entry = stored.substr(std::min(key.size(), stored.size()));
    const auto line = entry.substr(0, entry.find('\n'));
    if (!stored.starts_with(digest(key + state_of(line.empty() ? Strings() : split(line, '\t')) + entry)))
      return std::nullopt;
    return entry.substr(line.size() + 1);
  } catch (const Error&) {
    return std::nullopt;
  }
}

void ReplyCache::store(const std::string& request, const std::string& reply, const Strings& files) {
  if (folder_.empty() || !stores_) return;
  try {
    std::error_code ignored;
    if (fs::create_directories(folder_, ignored)) fs::permissions(folder_, fs::perms::owner_all, ignored);
    const auto key = key_of(request);
    const auto entry = join(files, "\t") + '\n' + reply;
    write_atomically(folder_ / key, digest(key + state_of(files) + entry) + entry);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a cache that cannot be written is only slower.
  }
}

}  // namespace veritable
