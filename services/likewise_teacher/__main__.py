from likewise.streaming.service.process import run_service
from likewise_teacher.server import serve

if __name__ == "__main__":
    run_service("teacher", serve, switch="teaching")
