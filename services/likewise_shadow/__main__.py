import os

from likewise.streaming.service.process import serve
from likewise_shadow.handler import SHADOW, ShadowHandler

if __name__ == "__main__":
    os.nice(10)  # the live services come first
    serve(SHADOW, ShadowHandler, switch="shadow")
