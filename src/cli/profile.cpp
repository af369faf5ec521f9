#include "cli/commands.hpp"
#include "cli/reports.hpp"
#include "cli/write_file.hpp"

namespace rabbet::cli {

void profile(const ProfileArguments& arguments) {
  const Model model = Model::load(arguments.call.model, arguments.call.options);
  NamedTensors named = gather_inputs(model, arguments.call);
  add_fixed_inputs(model, named);
  model.run(named);
  const Profile report = model.profile(in_order(model, named));
  if (model.rank() == 0) {
    if (!arguments.trace.empty()) write_file(arguments.trace, to_text(as_trace(report)));
    if (!arguments.html.empty())
      write_file(arguments.html, as_page(arguments.call.model, model.explain(), &report));
  }
  if (arguments.json) return print_json(as_json(report));
  fmt::print("{}", to_string(report));
}

}  // namespace rabbet::cli
