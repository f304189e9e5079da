# Build it from the repository's root. The target `serve` is for all the services, and `train` for the commands.
FROM python:3.11-slim AS base
ENV PATH=/opt/likewise/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    ORT_DISABLE_TELEMETRY=1 \
    HF_HUB_DISABLE_TELEMETRY=1 \
    LIKEWISE_CACHE_DIR=/home/likewise/cache \
    NUMBA_CACHE_DIR=/home/likewise/numba
RUN useradd --uid 10001 likewise \
    && install -d -o likewise -g likewise /home/likewise /home/likewise/cache /home/likewise/data \
    && install -d -m 1777 /cache
WORKDIR /home/likewise

# Without the source, so that a change to that does not fetch them again.
FROM base AS dependencies
COPY pyproject.toml constraints.txt README.md LICENSE /src/
RUN python -m venv --without-pip /opt/likewise \
    && pip --python /opt/likewise install --quiet --no-cache-dir --no-compile --constraint /src/constraints.txt \
        '/src[labelling,registry,tracing]'

FROM dependencies AS trimmed
COPY deploy/trim /tmp/
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends binutils >/dev/null && /tmp/trim

FROM dependencies AS own
COPY shared /src/shared
COPY services /src/services
RUN pip install --quiet --no-cache-dir --no-compile --no-deps --target /own /src

FROM base AS serve
COPY --from=trimmed /opt/likewise /opt/likewise
COPY --from=own /own /opt/likewise/lib/python3.11/site-packages
COPY deploy/image /opt/likewise/bin
ARG LANGUAGES
RUN prepare $LANGUAGES
# One heap for all threads, so that batches reuse what loading a model has freed.
ENV MALLOC_ARENA_MAX=1
# By number, or Kubernetes' runAsNonRoot cannot tell that it is not root.
USER 10001
ENTRYPOINT ["start"]
CMD ["likewise", "--help"]

FROM dependencies AS train
# The usual torch for Linux comes with 4 GB of CUDA, which Likewise does not use. An index of builds for the CPU saves that.
ARG PIP_EXTRA_INDEX_URL
RUN pip --python /opt/likewise install --quiet --no-cache-dir --no-compile --constraint /src/constraints.txt \
    '/src[train,parquet]' && python -c "import torch, transformers, spacy, sklearn, numba"
COPY --from=own /own /opt/likewise/lib/python3.11/site-packages
COPY deploy/image /opt/likewise/bin
ARG LANGUAGES
RUN prepare $LANGUAGES
USER 10001
ENTRYPOINT ["likewise"]

# A build that names no target gets this.
FROM serve
