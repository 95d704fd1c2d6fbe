// The ARGs of a launch: what they say, and the arrays that they name.

#ifndef KJIT_TOOLS_KJIT_ARGUMENTS_H
#define KJIT_TOOLS_KJIT_ARGUMENTS_H

#include "Npy.h"
#include "OutputFiles.h"

namespace kjit::command {

/// `in:PATH`, `inout:PATH` or `out:PATH:TYPE[SHAPE]`.
struct ArraySpec {
  enum class Mode : uint8_t { In, InOut, Out };

  Mode mode = Mode::In;
  std::string path;
  /// Only `Out` has these two.
  ScalarType element;
  std::vector<int64_t> shape;
};

/// A number without a type, which is weak as Python's own are.
struct PlainNumber {
  Scalar value;
};

using ArgumentSpec = std::variant<Scalar, PlainNumber, ArraySpec>;

/// Throws `UsageError` for text that is no ARG, and `Error` for a number that
/// its type cannot hold.
ArgumentSpec parseArgument(std::string_view text);

/// The values of ARGs, on their way from files to a device and back.
class ArgumentSet {
public:
  /// Reads the inputs. ARGs that read one file share one array.
  explicit ArgumentSet(std::span<const ArgumentSpec> specs);

  /// The arrays have no address before `moveTo`.
  const std::vector<Argument> &values() const { return arguments; }
  const WeakLeaves &weakLeaves() const { return weak; }
  std::vector<std::string> outputPaths() const;

  void moveTo(const std::shared_ptr<Device> &device);
  /// Converts the scalars to their parameters' types, which must hold them.
  void convertTo(const Signature &signature);

  /// Waits for the device, and gives the files of `out:` and `inout:` ARGs.
  std::vector<OutputFile> outputs() const;

private:
  struct Array {
    std::variant<HostArray, DeviceArray> data;
    std::endian byteOrder = std::endian::native;
    std::optional<std::string> outputPath;
    /// The positions of the arguments that are this array.
    std::vector<size_t> uses;
  };

  std::vector<Array> arrays;
  std::vector<Argument> arguments;
  WeakLeaves weak;
};

} // namespace kjit::command

#endif // KJIT_TOOLS_KJIT_ARGUMENTS_H
