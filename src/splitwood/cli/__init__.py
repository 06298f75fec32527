"""The `splitwood` command. This module imports little, so that Ctrl-C is caught from the start."""

import gc
import os
import signal
import sys
from contextlib import suppress

INTERRUPTED = 130


def main() -> None:
    is_working = False

    def stop(number: int, frame: object) -> None:
        if is_working:
            # A closing terminal sends two signals. The second must not stop the clean-up.
            if number != signal.SIGINT:
                signal.signal(number, signal.SIG_IGN)
            raise KeyboardInterrupt  # Unwinds, so that scratch files are removed.
        # There is nothing to tidy, and a library that is loading would garble an exception.
        with suppress(OSError):
            os.write(2, b"Interrupted.\n")
        os._exit(INTERRUPTED)

    for number in signal.Signals:
        # One that is ignored, as under nohup, stays so.
        is_heeded = signal.getsignal(number) != signal.SIG_IGN
        if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and is_heeded:
            signal.signal(number, stop)

    gc.disable()  # Imported objects live for ever, so the garbage collector can skip them.
    from splitwood.cli.app import run
    from splitwood.cli.terminal import take_streams

    gc.freeze()
    gc.enable()
    take_streams()
    is_working = True
    status = run(sys.argv[1:])
    is_working = False
    sys.exit(status)
