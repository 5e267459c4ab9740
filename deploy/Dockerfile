# From the top of the checkout: docker build -f deploy/Dockerfile -t streamtext .

# The full image has the C compiler that the build needs.
FROM python:3.11-bookworm AS build
ARG EXTRAS=backup,river,web
WORKDIR /source
COPY pyproject.toml setup.py README.md ./
COPY streamtext streamtext
SHELL ["/bin/bash", "-o", "pipefail", "-c"]
# A failed compilation still installs, so the last step checks for it.
# hadolint ignore=DL3013
RUN python -m venv /opt/streamtext \
    && /opt/streamtext/bin/pip install --no-cache-dir ".[${EXTRAS}]" \
    && /opt/streamtext/bin/streamtext --version | grep -w compiled

FROM python:3.11-slim-bookworm
RUN groupadd --gid 10001 streamtext \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /data streamtext \
    && install -d -o 10001 -g 10001 -m 0700 /data
COPY --from=build /opt/streamtext /opt/streamtext
ENV PATH=/opt/streamtext/bin:$PATH \
    STREAMTEXT_MODEL=/data/model.json
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["streamtext"]
CMD ["serve"]
