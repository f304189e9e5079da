from likewise.core.startup import spare_numba_scipy, spare_spacy
from likewise.streaming.service.process import run_service
from likewise_teacher.server import serve

if __name__ == "__main__":
    spare_numba_scipy()
    spare_spacy()
    run_service("teacher", serve)
