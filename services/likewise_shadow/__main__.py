import os

from likewise.streaming.service.process import run_service
from likewise_shadow.server import serve

if __name__ == "__main__":
    os.nice(10)  # the live services come first
    run_service("shadow", serve)
