#pragma once

#include <string>

#include "suite/deadline.hpp"

namespace veritable {

/// Throws if the file is damaged or cut short. DuckDB would give the rows up to there, as if they were all.
void check_gzip(const std::string& path, const Deadline& deadline);

}  // namespace veritable
