"""A parser that freezes once, at the step FREEZE_AT of the transaction that holds the request `freeze`."""

import os
import signal

from aiokafka import AIOKafkaProducer

from likewise.pipeline.table import PARSER
from likewise.streaming.service.process import serve
from likewise.streaming.service.transaction import TransactionalWriter
from likewise_parser.__main__ import handler

commit, step = TransactionalWriter.commit, getattr(AIOKafkaProducer, os.environ["FREEZE_AT"])
due = [False]


async def noting(self, records, *arguments, **options):
    if due and any(answer.job.id == "freeze" for own in records.values() for answer in own.values()):
        due[0] = True
    await commit(self, records, *arguments, **options)


async def freezing(self, *arguments):
    if any(due):
        due.clear()
        os.kill(os.getpid(), signal.SIGSTOP)
    await step(self, *arguments)


if __name__ == "__main__":
    TransactionalWriter.commit = noting
    setattr(AIOKafkaProducer, step.__name__, freezing)
    serve(PARSER, handler)
