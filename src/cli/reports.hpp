#pragma once

// Explanations and profiles, in the forms that other programs read.

#include "cli/json.hpp"
#include "rabbet/profile.hpp"

namespace rabbet::cli {

Json as_json(const Explanation& explanation);
Json as_json(const Profile& profile);

/// In Chrome's Trace Event Format.
Json as_trace(const Profile& profile);

/// One page of HTML that needs no other file. The profile may be null.
std::string as_page(const std::string& model, const Explanation& explanation, const Profile* profile);

}  // namespace rabbet::cli
