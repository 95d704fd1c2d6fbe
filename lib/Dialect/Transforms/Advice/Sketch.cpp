#include "kjit/Dialect/Transforms/Sketch.h"

using namespace mlir;
using namespace kjit;

/// A list of pairs of a name and numbers: the kernel with its grid, its block
/// and the resident blocks; then each argument with its value, shape and
/// strides.
static constexpr StringLiteral sketchAttribute = "kj.sketch";
static constexpr size_t launchNumbers = 7;

void kj::setSketch(ModuleOp module, const LaunchSketch &launch) {
  MLIRContext *context = module.getContext();
  SmallVector<Attribute> items;
  auto add = [&](StringRef name, const auto &...lists) {
    SmallVector<int64_t> numbers;
    (llvm::append_range(numbers, lists), ...);
    items.append({StringAttr::get(context, name),
                  DenseI64ArrayAttr::get(context, numbers)});
  };
  add(launch.entry, launch.grid, launch.block,
      std::array{launch.residentBlocks});
  for (const LaunchSketch::Argument &argument : launch.arguments)
    add(argument.name, std::array{argument.value}, argument.shape,
        argument.strides);
  module->setAttr(sketchAttribute, ArrayAttr::get(context, items));
}

std::optional<LaunchSketch> kj::sketchOf(ModuleOp module) {
  auto items = module->getAttrOfType<ArrayAttr>(sketchAttribute);
  if (!items || items.empty() || items.size() % 2)
    return std::nullopt;
  LaunchSketch launch;
  for (unsigned index = 0; index < items.size(); index += 2) {
    auto name = dyn_cast<StringAttr>(items[index]);
    auto list = dyn_cast<DenseI64ArrayAttr>(items[index + 1]);
    ArrayRef<int64_t> numbers = list ? list.asArrayRef() : ArrayRef<int64_t>();
    if (!name || numbers.size() % 2 == 0)
      return std::nullopt;
    if (index > 0) {
      size_t rank = numbers.size() / 2;
      launch.arguments.push_back({name.str(), numbers[0],
                                  numbers.slice(1, rank).vec(),
                                  numbers.take_back(rank).vec()});
      continue;
    }
    if (numbers.size() != launchNumbers ||
        std::ranges::min(numbers.drop_back()) < 1)
      return std::nullopt;
    launch.entry = name.str();
    launch.grid = {numbers[0], numbers[1], numbers[2]};
    launch.block = {numbers[3], numbers[4], numbers[5]};
    launch.residentBlocks = numbers.back();
  }
  return launch;
}
