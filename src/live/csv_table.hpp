#pragma once

#include <filesystem>
#include <string>

#include "engine/connection.hpp"
#include "suite/source.hpp"

namespace veritable {

/// A path in which DuckDB takes no character for a wildcard.
std::string literal_pattern(const std::string& path);

/// Makes a DuckDB table of all of a CSV file. If the file must be recoded first, the copy goes in `scratch`.
void load_csv(Connection& database, const Source::Files::File& file, const std::string& table,
              const std::filesystem::path& scratch);

}  // namespace veritable
