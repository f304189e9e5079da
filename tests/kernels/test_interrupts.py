import subprocess
import sys

# Each signal arrives at a random moment of a loop that is nearly always in compiled code.
PROGRAM = """
import os, random, signal, threading
from likewise.model.folder import STARTER, Model
from likewise.pipeline.kernel import compile_landmarks

model = Model(STARTER)
kernel, texts = compile_landmarks(model, 1), model.read_instances()[:64]

def work():
    kernel.neighbours(texts, [model.allowed(None)] * 64, [None] * 64)
    kernel(texts[:4])

work()
random.seed(0)
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job inherits it as ignored
for _ in range(100):
    try:
        threading.Timer(random.uniform(0.01, 0.03), os.kill, (os.getpid(), signal.SIGINT)).start()
        while True:
            work()
    except KeyboardInterrupt:
        pass
"""


def test_ctrl_c_in_compiled_code_is_a_keyboard_interrupt():
    done = subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, timeout=400)
    assert (done.returncode, done.stderr) == (0, b"")
