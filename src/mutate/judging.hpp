#pragma once

#include <functional>
#include <span>

#include "runner/runner.hpp"
#include "suite/mutation.hpp"

namespace veritable::mutate {

/// Is told from the calling thread what is being done: "12/80 mutants".
using Activity = std::function<void(const std::string&)>;

/// Runs the tests as they are and then, for each of `models` whose tests pass, on each of its mutants until one test
/// catches it. Fills in the result's tests and models.
void judge_mutants(const Session& session, std::span<const Test* const> tests, std::span<const Model* const> models,
                   const RunOptions& options, const Activity& activity, MutationResult& result);

}  // namespace veritable::mutate
