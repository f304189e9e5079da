"""The Kernel-based Deep Architecture once trained (sections 3 and 4)."""
