#include "cli/commands.hpp"
#include "cli/reports.hpp"
#include "cli/write_file.hpp"

namespace rabbet::cli {

void explain(const ExplainArguments& arguments) {
  const Model model = Model::load(arguments.call.model, arguments.call.options);
  for (const NamedTensors& sample : gather_samples(model, arguments.call)) model.run(sample);
  model.wait();
  const Explanation explanation = model.explain();
  if (!arguments.html.empty() && model.rank() == 0)
    write_file(arguments.html, as_page(arguments.call.model, explanation, nullptr));
  if (arguments.json) return print_json(as_json(explanation));
  fmt::print("{}", to_string(explanation));
}

}  // namespace rabbet::cli
