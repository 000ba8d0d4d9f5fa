#pragma once

#include <memory>

#include "engine/connection.hpp"
#include "suite/deadline.hpp"

namespace veritable {

/// The connection, but with calls that end soon after the deadline even if cancelling does nothing, as with SQLite's
/// driver or a server that has frozen. Such a call is left to itself on a thread of its own.
std::unique_ptr<Connection> abandoning(std::unique_ptr<Connection> connection, const Deadline& deadline);

}  // namespace veritable
