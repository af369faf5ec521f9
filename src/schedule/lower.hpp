#pragma once

#include "schedule/layout.hpp"
#include "schedule/stage.hpp"

namespace rabbet::schedule {

/// Gives each stored node a buffer, and the stages that fill it. The stages have no strategy yet.
Plan lower_to_stages(const ir::Program& program, std::vector<bool> stored,
                     const std::vector<Layout>& layouts);

}  // namespace rabbet::schedule
