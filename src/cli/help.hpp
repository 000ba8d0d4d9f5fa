#pragma once

#include <span>

#include "cli/command.hpp"

namespace veritable {

std::string help_for(const Usage& usage);
/// For `veritable --help`.
std::string overview_of(std::span<const Usage> usages);

}  // namespace veritable
