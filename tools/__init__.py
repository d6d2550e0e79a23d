"""The hovw commands: one thin click file each, over `hovw_core`."""
