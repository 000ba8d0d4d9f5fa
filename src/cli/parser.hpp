#pragma once

#include "cli/command.hpp"

namespace veritable {

/// Hands a command's arguments to the targets of its flags. Returns false if they ask for help instead.
bool parse_arguments(const Usage& usage, const Strings& arguments);

}  // namespace veritable
