#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "bridge/installation.hpp"

namespace veritable {

/// A hash of 128 bits, in hexadecimal.
std::string digest(std::string_view bytes);

/// The bridge's replies, on disk, under a hash of the request, of the bridge's source and of SQLGlot's version. Each
/// file carries a checksum and is replaced atomically. Whatever is wrong with the cache is only a miss.
class ReplyCache {
 public:
  explicit ReplyCache(const Installation& installation);

  [[nodiscard]] std::optional<std::string> find(const std::string& request);
  /// The reply is found again only while `files`, and all below those that are folders, are as they are now.
  void store(const std::string& request, const std::string& reply, const Strings& files = {});
  /// Makes `store` do nothing from now on, for requests that will not come again.
  void stop_storing() { stores_ = false; }

 private:
  std::string key_of(const std::string& request);
  std::string state_of(const Strings& files);

  const Installation& installation_;
  /// Empty if there is nowhere to keep the cache.
  std::filesystem::path folder_;
  std::once_flag versions_hashed_;
  std::string versions_;
  bool stores_ = true;
  std::mutex mutex_;
  /// The digest of each file or folder, by path. Each file is read once in a run.
  std::map<std::string, std::string> digests_;
};

}  // namespace veritable
