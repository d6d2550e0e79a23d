"""The hovw commands: one thin click file each, over `hovw_core`."""

import sys

_usual_hook = sys.excepthook
# Ctrl-C may come while click is still being imported, before a command can catch it.
sys.excepthook = lambda kind, *rest: kind is KeyboardInterrupt or _usual_hook(kind, *rest)
