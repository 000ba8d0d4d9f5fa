#pragma once

#include "cli/command.hpp"

namespace veritable {

/// Hands what follows a command's name to the targets of its flags. Returns false if that asks for help instead.
bool parse_arguments(const Usage& usage, const Strings& arguments);

}  // namespace veritable
