# From the repository's root:
#   docker build -f deploy/Dockerfile -t amif-worker:cpu .
#   docker build -f deploy/Dockerfile -t amif-worker:cuda --build-arg TORCH_BACKEND=cu130 .
# PyTorch's CUDA wheels bring their own libraries, so both images share one base.

FROM python:3.11-bookworm AS build
ARG TORCH_BACKEND=cpu
ENV HF_HOME=/opt/amif/hub
WORKDIR /src
RUN pip install --no-cache-dir uv==0.14.0 && python -m venv --without-pip /opt/amif

# Dependencies first, so that a change to the source does not fetch PyTorch again.
COPY pyproject.toml ./
RUN uv pip install --python /opt/amif/bin/python --no-cache --compile-bytecode \
    --torch-backend "$TORCH_BACKEND" --requirements pyproject.toml
COPY . .
RUN uv pip install --python /opt/amif/bin/python --no-cache --compile-bytecode --no-deps .

# Scoring the sample fetches and verifies every pretrained file that the model needs.
RUN /opt/amif/bin/amif score examples/answers.jsonl --catalog examples/catalog.jsonl > /dev/null \
    && chmod -R a+rX "$HF_HOME"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --no-create-home --home-dir /tmp amif
COPY --from=build /opt/amif /opt/amif
ENV PATH=/opt/amif/bin:$PATH \
    HF_HOME=/opt/amif/hub \
    HF_HUB_OFFLINE=1 \
    AMIF_METRICS_HOST=0.0.0.0 \
    AMIF_METRICS_PORT=8066
USER 10001
EXPOSE 8066
HEALTHCHECK --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8066/healthz')"]
ENTRYPOINT ["amif"]
CMD ["worker"]
