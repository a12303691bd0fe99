import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")

IN_CHILD = """
import os, signal
if os.fork() == 0:
    signal.alarm(60)
    child()
    os._exit(0)
os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


def assert_child_ends(source):
    command = [sys.executable, "-W", "ignore", "-c", source + IN_CHILD]
    ran = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert (ran.returncode, ran.stderr) == (0, "")


def test_every_lock_of_a_module_is_free_in_the_child():
    assert_child_ends("""
import _thread, importlib, pkgutil, leia_runtime
modules = pkgutil.walk_packages(leia_runtime.__path__, "leia_runtime.")
locks = {
    value: f"{module.name}.{name}"
    for module in modules
    for name, value in vars(importlib.import_module(module.name)).items()
    if isinstance(value, (_thread.LockType, _thread.RLock))
}
assert locks and all(lock.acquire() for lock in locks)

def child():
    held = [name for lock, name in locks.items() if lock.locked()]
    assert not held, held
""")


def test_the_child_does_not_wait_for_threads_that_it_lacks():
    assert_child_ends("""
import time
from leia_runtime import close, coroutine, go, make_channel, receive, send

start, suspended = make_channel(), coroutine.create(coroutine["yield"])
coroutine.resume(suspended)
go(receive, start)
while not start._receivers:
    time.sleep(0.001)

def child():
    close(start)
    there, back = make_channel(), make_channel()
    go(lambda: [send(back, receive(there)) for _ in range(3)])
    for number in range(3):
        send(there, number)
        assert receive(back) == number
    assert coroutine.resume(suspended) == (False, "cannot resume dead coroutine")
""")
