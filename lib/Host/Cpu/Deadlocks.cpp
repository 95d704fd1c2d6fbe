#include "Deadlocks.h"

#include "kjit/Support/Text.h"

#include <algorithm>

using namespace kjit;
using namespace kjit::runtime;

void Waiters::add(const CpuThread &thread, U32 site, bool polls) {
  auto orderOf = [](const Group &group) {
    return std::tie(group.block.z, group.block.y, group.block.x, group.thread.z,
                    group.thread.y, group.thread.x);
  };
  Group &group = groups[site];
  Group added{group.count, toDim3(thread.blockIdx), toDim3(thread.threadIdx),
              group.polls};
  if (group.count == 0 || orderOf(added) < orderOf(group))
    group = added;
  ++group.count;
  group.polls |= polls;
}

void Waiters::addNotes(Diagnostic &fault, const CpuKernel &kernel) const {
  for (const auto &[site, group] : groups)
    fault.notes.push_back(
        {kernel.locationOf(site),
         concat(
             "thread ", group.thread, " of block ", group.block,
             group.count == 1
                 ? " waits"
                 : concat(" and ", counted(group.count - 1, "other"), " wait"),
             " here")});
}

Diagnostic Waiters::describePolling(const CpuKernel &kernel) const {
  // The grid's barrier polls too, but is seldom the cause. Few threads poll
  // where many wait for them.
  auto first = std::ranges::min_element(groups, {}, [](const auto &entry) {
    return std::pair(!entry.second.polls, entry.second.count);
  });
  const auto &[site, group] = *first;
  Diagnostic fault = Diagnostic::error(
      "deadlock"_diag, kernel.locationOf(site),
      concat("deadlock: thread ", group.thread, " of block ", group.block,
             " waits for memory to change, but every thread that could change "
             "it has ended, waits too, or has no room to start"));
  Waiters others = *this;
  others.groups.erase(site);
  others.addNotes(fault, kernel);
  return fault;
}

StallWatch::Member::Member(StallWatch &watch) : watch(watch) {
  std::scoped_lock lock(watch.mutex);
  ++watch.members;
}

StallWatch::Member::~Member() {
  std::scoped_lock lock(watch.mutex);
  --watch.members;
  watch.noteProgress();
}

std::optional<std::pair<StallWatch::Clock::time_point, Waiters>>
StallWatch::Member::reportStuck(
    Era era, const std::function<void(Waiters &)> &addWaiters) {
  std::scoped_lock lock(watch.mutex);
  if (era != watch.current)
    return std::nullopt;
  auto &stuck = watch.stuck;
  if (stuck.era != era)
    stuck = {.era = era};
  if (reported != era) {
    reported = era;
    ++stuck.members;
    stuck.since = Clock::now();
    addWaiters(stuck.waiters);
  }
  if (stuck.members < watch.members)
    return std::nullopt;
  return std::pair(stuck.since, stuck.waiters);
}
