#pragma once

// Runs a package's parse and tiling functions without a model or the hardware. Link librabbet_packages.so.

#include <filesystem>

#include "rabbet/tiling.hpp"

namespace rabbet::packages {
struct Implementation;
class Registry;
}  // namespace rabbet::packages

namespace rabbet::tiling {

/// One of platform_names(), or else the path of a CANN .ini file.
RABBET_API Platform platform(std::string_view name = "host");
RABBET_API std::vector<std::string> platform_names();

/// From NumPy's name, such as "float32".
RABBET_API DType dtype_named(std::string_view name);

/// An input whose elements the tiling may read. They are copied.
RABBET_API Argument constant(const Tensor& tensor);
/// The same from a file that holds the elements and nothing else.
RABBET_API Argument constant(DType dtype, const Dims& shape, const std::filesystem::path& file);

class ParseContextBuilder {
 public:
  ParseContextBuilder& text(std::string text) { return set(context_.text, std::move(text)); }
  ParseContextBuilder& platform(Platform platform) { return set(context_.platform, std::move(platform)); }

  ParseContext build() const { return context_; }

 private:
  ParseContextBuilder& set(auto& field, auto value) {
    field = std::move(value);
    return *this;
  }

  ParseContext context_{.text = {}, .platform = tiling::platform()};
};

/// Add inputs and outputs in the order in which the operator declares them.
class ContextBuilder {
 public:
  ContextBuilder() { context_.platform = tiling::platform(); }

  ContextBuilder& node_name(std::string name) { return set(context_.node_name, std::move(name)); }
  ContextBuilder& opset(std::int64_t opset) { return set(context_.opset, opset); }

  ContextBuilder& input(Argument input) { return repeated_input({std::move(input)}); }
  ContextBuilder& no_input() { return repeated_input({}); }
  ContextBuilder& repeated_input(std::vector<Argument> all) {
    return set(context_.inputs.emplace_back(), std::move(all));
  }
  ContextBuilder& output(Argument output) { return repeated_output({std::move(output)}); }
  ContextBuilder& no_output() { return repeated_output({}); }
  ContextBuilder& repeated_output(std::vector<Argument> all) {
    return set(context_.outputs.emplace_back(), std::move(all));
  }

  ContextBuilder& attribute(const std::string& name, Attribute value) {
    return set(context_.attributes[name], std::move(value));
  }
  ContextBuilder& compile_info(Bytes parsed) { return set(context_.compile_info, std::move(parsed)); }
  ContextBuilder& platform(Platform platform) { return set(context_.platform, std::move(platform)); }
  ContextBuilder& data_capacity(std::size_t bytes) { return set(context_.data_capacity, bytes); }
  ContextBuilder& workspace_capacity(std::size_t count) { return set(context_.workspace_capacity, count); }

  Context build() const { return context_; }

 private:
  ContextBuilder& set(auto& field, auto value) {
    field = std::move(value);
    return *this;
  }

  Context context_;
};

/// An operator's parse and tiling functions. It keeps their library open.
class RABBET_API Function {
 public:
  const std::string& package() const;

  /// The compile info, which is empty if the operator has no parse function.
  Bytes parse(const ParseContext& context) const;
  Result tile(const Context& context) const;

 private:
  friend class Registry;
  explicit Function(const packages::Implementation& tiler);

  std::shared_ptr<const packages::Implementation> tiler_;
};

class RABBET_API Registry {
 public:
  /// The functions that a model would use, if it were loaded now.
  Registry();
  /// Those of one library: a package's, or a tiling library.
  explicit Registry(const std::filesystem::path& library);

  /// `name` is such as "TopK" or "com.example.Scale". Throws if there is none.
  Function find(std::string_view name) const;

 private:
  std::shared_ptr<const packages::Registry> installed_;
  std::map<std::string, Function, std::less<>> of_library_;
};

}  // namespace rabbet::tiling
