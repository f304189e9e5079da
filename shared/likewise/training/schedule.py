"""The schedule of the learning rate."""

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LinearLR, LRScheduler, SequentialLR


def linear_schedule(optimiser: Optimizer, steps: int, warm_up: float) -> LRScheduler:
    """It rises over the share `warm_up` of the steps, and then falls to zero."""
    rising = max(1, round(warm_up * steps))
    up = LinearLR(optimiser, start_factor=1 / rising, total_iters=rising - 1)
    down = LinearLR(optimiser, start_factor=1, end_factor=0, total_iters=max(1, steps - rising))
    return SequentialLR(optimiser, [up, down], milestones=[rising])
