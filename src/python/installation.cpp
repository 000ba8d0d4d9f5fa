#include "python/installation.hpp"

#include "files/environment.hpp"

namespace veritable {

Strings Installation::user_command() const {
  auto interpreter = environment("VERITABLE_PYTHON");
  if (const auto active = environment("VIRTUAL_ENV"); interpreter.empty() && !active.empty())
    interpreter = active + "/bin/python";
  return {interpreter.empty() ? python : interpreter, bridge + "/bridge.py", python_packages};
}

}  // namespace veritable
