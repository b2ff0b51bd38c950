"""What brio run --report forwards to the application: signals, the terminal and a spool's name."""

import os
import pty
import signal
import subprocess
import sys
import time
import unittest

# Each delivery leaves a byte in the pipe, even if Python runs its handler once for two.
COUNTER = """
import os, signal, sys
seen, wakeup = os.pipe2(os.O_NONBLOCK)
signal.set_wakeup_fd(wakeup)
for number in signal.SIGINT, signal.SIGTERM:
    signal.signal(number, lambda *_: None)
print(os.environ["BRIO_REPORT_SPOOL"], flush=True)
while sys.stdin.readline():
    print(len(os.read(seen, 99)), flush=True)
"""
RUN = [os.environ["BRIO"], "run", "--report"]
PROGRAM = [sys.executable, "-c", COUNTER]


class Run(unittest.TestCase):
    def start(self, *wrapper, **variables):
        job = subprocess.Popen(
            [*RUN, *wrapper, *PROGRAM],
            env=dict(os.environ, **variables),
            start_new_session=True,
            text=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )
        self.addCleanup(lambda: job.stdin.closed or job.communicate())
        return job, job.stdout.readline()

    def count_deliveries(self, job, send):
        """While brio is stopped, the application receives its own copy, so that two cannot merge."""
        os.kill(job.pid, signal.SIGSTOP)
        send(job.pid, signal.SIGTERM)
        time.sleep(0.1)
        os.kill(job.pid, signal.SIGCONT)
        time.sleep(0.7)
        print(file=job.stdin, flush=True)
        return job.stdout.readline()

    def test_each_signal_arrives_once(self):
        job, _ = self.start()
        for send in os.killpg, os.kill, os.killpg:
            self.assertEqual(self.count_deliveries(job, send), "1\n")

    def test_program_that_left_the_group(self):
        job, _ = self.start("setsid")
        self.assertEqual(self.count_deliveries(job, os.killpg), "1\n")

    def test_group_is_killed(self):
        job, spool = self.start()
        os.killpg(job.pid, signal.SIGKILL)
        self.assertIn("terminated by a signal (Killed)", job.communicate()[1])
        self.assertFalse(os.path.exists(spool.strip()))

    def test_terminal(self):
        child, master = pty.fork()
        if child == 0:
            os.execv(RUN[0], RUN + PROGRAM)
        with open(master, "rb", buffering=0) as terminal:
            terminal.readline()
            os.write(master, b"\x03")
            time.sleep(0.7)
            os.write(master, b"\n\x04")
            terminal.readline()  # the echo
            self.assertEqual(terminal.readline(), b"1\r\n")
            self.assertEqual(os.waitpid(child, 0)[1], 0)

    def test_programs_of_batch_scripts_share_no_spool(self):
        spools = [self.start(SLURM_PROCID="0", SLURM_JOB_ID=job)[1] for job in ("17", "17", "18")]
        self.assertEqual(len(set(spools)), 3)
        self.assertIn(".brio-report-18-", spools[2])  # another node may have the same process id


if __name__ == "__main__":
    signal.alarm(120)
    unittest.main()
