"""Text and pictures of tasks and machines. `text`, `route` and `style` do not load matplotlib."""
