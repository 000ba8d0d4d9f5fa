#include "formats/rivet/joints.hpp"
#include "fuzzing.hpp"

void veritable::fuzz(std::string_view input) {
  Project project;
  rivet::add_joints({.joints = {file_with(input, input.starts_with('#') ? "joint.py" : "joint.sql")}}, {}, project);
}
