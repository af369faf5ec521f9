#include "rabbet/aclnn.hpp"

#include "packages/library.hpp"
#include "packages/loader.hpp"

namespace rabbet {

using namespace packages;

struct AclnnResolver::State {
  std::optional<AclnnOperator> load(const std::string& name) const {
    const Package* winner = loader.resolve(name).winner;
    if (winner == nullptr) return std::nullopt;
    const std::filesystem::path& path = *winner->library;
    const std::shared_ptr<void>& library = libraries.get(path.native(), [&] { return open_library(path); });
    return AclnnOperator{find_symbol(library, name + std::string(first_phase_suffix)),
                         find_symbol(library, name), path, library};
  }

  Loader loader{Installation::Cann};
  Memo<std::shared_ptr<void>> libraries;
  Memo<std::optional<AclnnOperator>> operators;
};

AclnnResolver::AclnnResolver() : state_(std::make_unique<State>()) {}
AclnnResolver::~AclnnResolver() = default;

const AclnnOperator* AclnnResolver::find(std::string_view name) const {
  const std::optional<AclnnOperator>& found =
      state_->operators.get(name, [&] { return state_->load(std::string(name)); });
  return found ? &*found : nullptr;
}

}  // namespace rabbet
