# The project's image has git and nothing that runs tests. Keep the parts that your repositories need.
ARG ATLASBOT_IMAGE=atlasbot
FROM ${ATLASBOT_IMAGE}
USER root

# Python, Node.js and a C compiler for native dependencies.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        build-essential nodejs npm python3 python3-pip python3-venv \
    && rm -rf /var/lib/apt/lists/*

# The sandbox can read whatever toolchain is on PATH.
COPY --from=docker.io/library/golang:1-bookworm /usr/local/go /usr/local/go
COPY --from=docker.io/library/rust:1-bookworm /usr/local/rustup /usr/local/rustup
COPY --from=docker.io/library/rust:1-bookworm /usr/local/cargo /usr/local/cargo
ENV RUSTUP_HOME=/usr/local/rustup \
    PATH=/usr/local/cargo/bin:/usr/local/go/bin:${PATH}

USER 10001:10001
