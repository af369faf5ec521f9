// Stands for a PyTorch extension. Prints what each phase of an operator returns.

#include <cstdio>

#include "rabbet/aclnn.hpp"

int main(int, char** words) try {
  rabbet::AclnnOperator kept;
  {
    const rabbet::AclnnResolver resolver;
    const rabbet::AclnnOperator* found = resolver.find(words[1]);
    if (found == nullptr) return std::puts("none") < 0;
    if (found != resolver.find(words[1])) return 1;
    kept = *found;
  }
  using Phase = int (*)();
  std::printf("%d %d\n", reinterpret_cast<Phase>(kept.get_workspace_size)(),
              reinterpret_cast<Phase>(kept.launch)());
} catch (const rabbet::Error& error) {
  std::puts(error.what());
}
