# Build from the repository's root:
#   docker build -f docker/Dockerfile -t earlyrisk:cpu .
#   docker build -f docker/Dockerfile -t earlyrisk:cuda --build-arg VARIANT=cuda .
ARG VARIANT=cpu

FROM python:3.11-slim-bookworm AS base
ENV PATH=/opt/earlyrisk/bin:$PATH

FROM base AS cpu
ENV TORCH_INDEX=https://download.pytorch.org/whl/cpu

# PyPI's torch brings the CUDA 13 libraries with it, so this needs no NVIDIA base image.
FROM base AS cuda
ENV TORCH_INDEX=https://pypi.org/simple

FROM ${VARIANT} AS build
RUN --mount=type=cache,target=/root/.cache/pip \
    python -m venv /opt/earlyrisk \
    && /opt/earlyrisk/bin/pip install --index-url "$TORCH_INDEX" torch==2.13.0
WORKDIR /src
COPY . .
# Model files are written for their owner alone, and the server runs as another user.
RUN --mount=type=cache,target=/root/.cache/pip \
    chmod -R a+rX . \
    && /opt/earlyrisk/bin/pip install .

FROM base
# A named volume takes its owner from the folder that it is first mounted on.
RUN useradd --uid 10001 --user-group --create-home earlyrisk \
    && install -d -o earlyrisk -g earlyrisk -m 700 /data /cache
COPY --from=build /opt/earlyrisk /opt/earlyrisk
# XDG_DATA_HOME moves the default SQLite store without ruling out a Redis URL.
# TORCH_DISABLE_NATIVE_JIT keeps torch from building Triton kernels: there is no compiler here.
ENV EARLYRISK_HOST=0.0.0.0 \
    EARLYRISK_PORT=8000 \
    XDG_DATA_HOME=/data \
    HF_HOME=/cache \
    TORCH_DISABLE_NATIVE_JIT=1 \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
EXPOSE 8000
# The first start downloads the encoder.
HEALTHCHECK --interval=15s --timeout=10s --start-period=10m \
    CMD ["python", "-c", "import httpx, os; httpx.get(f\"http://127.0.0.1:{os.environ['EARLYRISK_PORT']}/readyz\", trust_env=False).raise_for_status()"]
ENTRYPOINT ["earlyrisk"]
CMD ["serve"]
