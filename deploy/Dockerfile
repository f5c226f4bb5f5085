# Build from the repository's root: docker build -f deploy/Dockerfile -t thespider .
FROM python:3.13-slim AS build
RUN pip install --no-cache-dir uv==0.14.0
WORKDIR /source
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY src src
RUN UV_PROJECT_ENVIRONMENT=/opt/thespider uv sync --frozen --no-dev --no-editable --all-extras --compile-bytecode
RUN THESPIDER_ENGINES=/opt/thespider/engines /opt/thespider/bin/thespider install-engine

FROM python:3.13-slim
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends git openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home thespider
COPY --from=build /opt/thespider /opt/thespider
ENV PATH=/opt/thespider/bin:$PATH THESPIDER_ENGINES=/opt/thespider/engines
USER 10001
WORKDIR /home/thespider
EXPOSE 8750
ENTRYPOINT ["thespider"]
CMD ["server", "start", "--host", "0.0.0.0"]
