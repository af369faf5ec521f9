// Operators in C++ that show what they are given.

#include <array>

#include "rabbet/plugin.hpp"

namespace {

using namespace rabbet::plugin;

template <class T>
void print(std::ostream& text, const T& value) {
  if constexpr (std::ranges::range<T> && !std::is_convertible_v<T, std::string_view>) {
    text << "[ ";
    for (const auto& element : value) print(text, element);
    text << "] ";
  } else {
    text << value << ' ';
  }
}

template <class... T>
void print_attributes(std::ostream& text, const NodeContext& node,
                      std::array<const char*, sizeof...(T)> names) {
  auto* name = names.begin();
  (print(text, node.attribute<T>(*name++, T{})), ...);
}

void print_argument(std::ostream& text, const Argument& argument) {
  text << argument.dtype() << ' ' << argument.format() << ' ' << argument.stored_format() << ' ';
  print(text, argument.shape());
  print(text, argument.stored_shape());
}

constexpr std::array echo_attributes{"i", "b", "f", "s", "is", "bs", "fs", "ss", "iss"};

void parse(const ParseContext& context) {
  context.set_compile_info(std::stoll(std::string(context.text())) * context.platform().cores);
}

/// Its tiling data is a description of its context.
void echo(const TilingContext& context) {
  using std::vector, std::int64_t, std::string;
  std::ostringstream text;
  text << context.name() << ' ' << context.type() << ' ' << context.opset() << ' ' << context.platform().name;
  for (std::size_t index = 0; index < 3; ++index) {
    text << '\n';
    for (std::size_t i = 0; i < context.input_instances(index); ++i)
      print_argument(text, context.input(index, i));
  }
  text << '\n';
  print_argument(text, context.output(0));
  text << '\n';
  if (context.input_instances(1) == 1) print(text, context.input(1).values<float>());
  text << '\n';
  print_attributes<int64_t, bool, double, string, vector<int64_t>, vector<bool>, vector<double>,
                   vector<string>, vector<vector<int64_t>>>(text, context, echo_attributes);
  for (const char letter : text.str()) context.append_data(letter);
  context.set_key(context.compile_info<int64_t>());
  context.add_workspace(10);
  context.add_workspace<float>(10);
}

void throw_in(std::string_view phase, const NodeContext& node) {
  const auto where = node.attribute<std::string>("throw_in", "");
  if (where == phase) throw std::out_of_range("thrown in " + where);
  if (where == "anything") throw 42;
}

/// Gives each repeated input back, times an optional factor that the tiling reads, plus the compile info.
void each_shape(const ShapeContext& context) {
  throw_in("shape", context);
  for (std::size_t i = 0; i < context.input_instances(1); ++i)
    context.set_output(i, RABBET_F32, context.input(1, i).shape);
}

void each_tile(const TilingContext& context) {
  throw_in("tiling", context);
  const float factor = context.input_instances(0) == 1 ? context.input(0).values<float>()[0] : 1;
  context.append_data(std::array{factor, static_cast<float>(context.compile_info<std::int64_t>())});
  context.set_block_count(static_cast<std::int64_t>(context.input_instances(1)));
}

void each_run(const KernelContext& context) {
  throw_in("kernel", context);
  const auto [factor, added] = context.data<std::array<float, 2>>();
  for (std::int64_t i = 0; i < context.input(1, context.block()).element_count(); ++i)
    context.write<float>(0, context.block())[i] = factor * context.read<float>(1, context.block())[i] + added;
}

void each_parse(const ParseContext& context) {
  context.warn("parsed");
  parse(context);
}

constexpr std::array each_inputs{port("factor", RABBET_OPTIONAL | RABBET_NEEDED), port("x", RABBET_REPEATED)};
constexpr std::array each_outputs{port("y", RABBET_REPEATED)};
constexpr std::array each_attributes{"throw_in"};
constexpr std::array each_kernels{kernel<each_run>()};

constexpr RabbetOperator echo_operator =
    define({.name = "local.Echo", .parse = phase<parse>, .compile_text = "1", .tile = phase<echo>});
constexpr RabbetOperator each_operator = define({.name = "local.Each",
                                                 .inputs = each_inputs,
                                                 .outputs = each_outputs,
                                                 .attributes = each_attributes,
                                                 .shape = phase<each_shape>,
                                                 .parse = phase<each_parse>,
                                                 .compile_text = "100",
                                                 .tile = phase<each_tile>,
                                                 .kernels = each_kernels});

}  // namespace

RABBET_PACKAGE(RABBET_TILES("local.Echo", 1) RABBET_SERVES("local.Each", 1), &echo_operator, &each_operator);
