#pragma once

#include "jit/graph_index.hpp"
#include "jit/settings.hpp"
#include "rabbet/profile.hpp"
#include "runtime/timeline.hpp"

namespace rabbet::jit {

struct TimedCall {
  runtime::Timeline timeline;
  std::vector<std::shared_ptr<const void>> code;  ///< What the timeline points into.
};

/// Makes the call again and again for about a second, and reports on the one that took the median time.
Profile profile_of(const GraphIndex& graph, const Settings& settings,
                   const std::function<void(TimedCall&)>& call);

}  // namespace rabbet::jit
