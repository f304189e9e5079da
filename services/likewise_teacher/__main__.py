from likewise.core.startup import spare_numba_scipy
from likewise.service.process import run_service
from likewise_teacher.server import serve

if __name__ == "__main__":
    spare_numba_scipy()
    run_service("teacher", serve)
