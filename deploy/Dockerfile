# One image for all the services. Build it from the repository's root.
FROM python:3.11-slim AS wheel
WORKDIR /src
COPY pyproject.toml README.md LICENSE ./
COPY shared shared
COPY services services
RUN pip wheel --no-deps --wheel-dir /wheel .

FROM python:3.11-slim
ENV PYTHONUNBUFFERED=1 \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    LIKEWISE_CACHE_DIR=/home/likewise/cache \
    NUMBA_CACHE_DIR=/home/likewise/numba
COPY constraints.txt /tmp/
COPY --from=wheel /wheel /tmp/wheel
RUN pip install --no-cache-dir --constraint /tmp/constraints.txt "$(echo /tmp/wheel/*.whl)[labelling,registry,tracing]" \
    && useradd --create-home --uid 10001 likewise
# By number, or Kubernetes' runAsNonRoot cannot tell that it is not root.
USER 10001
WORKDIR /home/likewise
# Parser and encoder become part of the image, so that a container needs no network but Kafka and Redis.
RUN likewise download && mkdir data
CMD ["likewise", "--help"]
