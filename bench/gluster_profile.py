"""The requests that the servers of test/testbeds/on-gluster receive, by GlusterFS's own counters."""
import os
import subprocess
from collections import Counter
from typing import NamedTuple
from xml.etree import ElementTree

# A server counts these when it frees an object. The application does not wait for them.
ASYNCHRONOUS_OPERATIONS = ("FORGET", "RELEASE", "RELEASEDIR")


class Traffic(NamedTuple):
    requests: Counter[str]
    bytes_read: int
    bytes_written: int

    @property
    def request_count(self) -> int:
        return sum(self.requests.values())

    @property
    def byte_count(self) -> int:
        return self.bytes_read + self.bytes_written


def is_available() -> bool:
    return "GLUSTER_OPTIONS" in os.environ


def run_profile_command(*words: str) -> ElementTree.Element:
    """Process 1 of the testbed is in the servers' namespaces."""
    command = ["nsenter", "-t", "1", "-m", "-n", "-u", "gluster", "--mode=script", "--xml",
               "volume", "profile", "test", *words]
    return ElementTree.fromstring(subprocess.run(command, capture_output=True, check=True).stdout)


def start_counting() -> None:
    run_profile_command("start")


def collect_traffic() -> Traffic:
    """Summed over the bricks, since the previous call."""
    requests: Counter[str] = Counter()
    bytes_read = bytes_written = 0
    for interval in run_profile_command("info", "incremental").iter("intervalStats"):
        bytes_read += int(interval.findtext("totalRead", "0"))
        bytes_written += int(interval.findtext("totalWrite", "0"))
        for operation in interval.iter("fop"):
            if (name := operation.findtext("name", "")) not in ASYNCHRONOUS_OPERATIONS:
                requests[name] += int(operation.findtext("hits", "0"))
    return Traffic(requests, bytes_read, bytes_written)
