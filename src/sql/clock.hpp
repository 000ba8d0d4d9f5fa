#pragma once

#include <string_view>

#include "sql/tokens.hpp"
#include "suite/moment.hpp"

namespace veritable {

/// Replaces the calls that read the clock, for an engine on which no macro can hide them.
void freeze_clock_in(Tokens& tokens, const Moment& now, std::string_view dialect);

}  // namespace veritable
