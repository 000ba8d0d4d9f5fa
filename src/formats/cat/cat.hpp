#pragma once

#include <filesystem>

#include "formats/formats.hpp"

namespace veritable::cat {

bool marks(const std::filesystem::path& folder);
/// Each `*.cat.yaml` in the folder is a project of its own, with its own sources.
void read(Project& project, const ReadOptions& options, Host& host);

}  // namespace veritable::cat
