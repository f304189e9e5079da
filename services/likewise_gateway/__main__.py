import sys
from functools import partial

from likewise.streaming.service.process import run_service
from likewise_gateway.server import serve

if __name__ == "__main__":
    run_service("gateway", partial(serve, make_token="--make-token" in sys.argv[1:]))
