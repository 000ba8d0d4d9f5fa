#pragma once

#include <functional>

#include "formats/dbt/packages.hpp"
#include "formats/format.hpp"

namespace veritable::dbt {

/// The warehouse that the project is written for.
struct Target {
  /// dbt's name for it, and our own for its SQL.
  std::string adapter;
  std::string dialect;
  /// The names of the profile and of its target.
  std::string profile;
  std::string name = "dev";
  /// The target's settings as they are written, with their Jinja. Null without a profile.
  Node connection;

  /// What templates see as `target`, which is no credential.
  [[nodiscard]] Node public_fields() const;
};

/// Evaluates the Jinja in a setting.
using Evaluate = std::function<Node(const Node& written)>;

/// `chosen` is empty, or names a target or a profile. The dialect is empty if nothing in the project tells it.
Target find_target(const Package& root, const std::string& chosen, const Evaluate& evaluate);
/// Returns null if there is no profile.
std::shared_ptr<const Source> source_of(const Target& target, const Evaluate& evaluate);

}  // namespace veritable::dbt
