"""The groups of workloads, by the names of their rows."""

from workloads.assorted_cases import ASSORTED
from workloads.cases import WORKLOADS
from workloads.everyday_cases import EVERYDAY
from workloads.habits_cases import HABITS

GROUPS = {"kernels": WORKLOADS, "assorted": ASSORTED, "everyday": EVERYDAY, "habits": HABITS}
EVERY = {name: workload for group in GROUPS.values() for name, workload in group.items()}
