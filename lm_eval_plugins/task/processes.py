"""Ends the processes of `accelerate launch` in order, which the harness leaves to chance."""

import atexit
import sys


def close_the_group_at_exit() -> None:
    """Has the group of processes closed before Python shuts down.

    Else one of its threads may still be freeing the last message's tensors. That takes the interpreter, which ends the
    thread, and the process aborts. The launcher then kills the first process, which may not have written the results.
    """
    atexit.unregister(_close)
    atexit.register(_close)


def _close() -> None:
    group = sys.modules.get("torch.distributed")
    has_crashed = hasattr(sys, "last_value")  # the others would then never meet it
    if group and group.is_available() and group.is_initialized() and not has_crashed:
        group.destroy_process_group()
