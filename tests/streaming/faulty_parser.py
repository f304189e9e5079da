"""The parser service, with a stage that raises or dies on certain texts."""

import os
import signal

from likewise.model.catalogue import Catalogue
from likewise.pipeline.parser import ParserStage
from likewise.pipeline.table import PARSER
from likewise.streaming.service.process import serve
from likewise_parser.handler import ParserHandler


class Faulty(ParserStage):
    def warm_up(self, model, loaded):
        if os.environ.get("DIE_WARMING_UP"):
            os.kill(os.getpid(), signal.SIGKILL)

    def identified(self, job):
        if job.payload == b"unreadable":
            os.kill(os.getpid(), signal.SIGKILL)
        return super().identified(job)

    def process(self, jobs):
        if any(b"fatal" in job.payload for job in jobs):
            os.kill(os.getpid(), signal.SIGKILL)
        for job in jobs:
            if b"raise" in job.payload:
                raise ValueError(job.payload)
        return super().process(jobs)


if __name__ == "__main__":
    serve(PARSER, lambda settings: ParserHandler(Faulty(Catalogue.from_settings(settings), settings)))
