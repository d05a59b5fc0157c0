"""Speed and memory, each as a ratio to a baseline of the same run wherever there is one."""
