"""The hovw commands: one thin click file each, over `hovw_core`."""

import gc
import sys

# Imports and parsed records make many objects and next to no cycles. numba alone makes 100,000.
gc.set_threshold(300_000)

_usual_hook = sys.excepthook
# Ctrl-C may come while click is still being imported, before a command can catch it.
sys.excepthook = lambda kind, *rest: kind is KeyboardInterrupt or _usual_hook(kind, *rest)
