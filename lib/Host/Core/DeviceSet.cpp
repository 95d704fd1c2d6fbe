#include "kjit/Host/Core/DeviceSet.h"

#include "kjit/Support/Text.h"

using namespace kjit;

void DeviceSet::checkOrdinal(int ordinal) const {
  if (ordinal < 0 || ordinal >= count())
    throw Error("no-such-device"_diag,
                concat("there is no device ", ordinal, ": this process has ",
                       counted(count(), "device"), ", counted from 0"));
}

std::shared_ptr<Device> DeviceSet::current() {
  std::shared_ptr<Device> device = active();
  if (!device) {
    device = open(0);
    activate(device.get());
  }
  return device;
}
