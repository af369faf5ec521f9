#include "base/algorithm.hpp"
#include "cli/commands.hpp"
#include "cli/json.hpp"

namespace rabbet::cli {
namespace {

Json variant_as_json(const Explanation::Variant& variant) {
  return {{"guard", variant.guard},
          {"ends", variant.ends},
          {"kernels", map_to_vector(variant.kernels, as_json)},
          {"specializations", variant.specializations},
          {"hits", variant.hits},
          {"code_bytes", variant.code_bytes},
          {"arena_bytes", variant.arena_bytes}};
}

Json slice_as_json(const Explanation::Slice& slice) {
  return {{"start", slice.start},
          {"variants", map_to_vector(slice.variants, variant_as_json)},
          {"misses", slice.misses}};
}

}  // namespace

void explain(const SamplesArguments& arguments) {
  const Model model = Model::load(arguments.call.model, arguments.call.options);
  for (const NamedTensors& sample : gather_samples(model, arguments.call)) model.run(sample);
  model.wait();
  const Explanation explanation = model.explain();
  if (arguments.json) {
    print_json({{"slices", map_to_vector(explanation.slices, slice_as_json)}});
    return;
  }
  fmt::print("{}", to_string(explanation));
}

}  // namespace rabbet::cli
