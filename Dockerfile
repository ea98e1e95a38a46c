# See docs/docker.md. The base is Debian 12 with Node, since Debian's own is too old for some servers.
ARG BASE=node:24-bookworm-slim

FROM ${BASE} AS system
# curl, iproute2 and procps serve the health check, and git serves `compare`.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends \
        ca-certificates curl git iproute2 procps python-is-python3 python3 tini \
    && rm -rf /var/lib/apt/lists/*

FROM system AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
COPY requirements-uv.txt /
RUN pip install --no-cache-dir --target /opt/uv --require-hashes --requirement /requirements-uv.txt
ENV PATH=/opt/uv/bin:$PATH VIRTUAL_ENV=/opt/xenia-monitor UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
WORKDIR /source
# Only this lock file has the extras. As a constraint, it adds no package of its own.
COPY pyproject.toml requirements-dev.txt ./
RUN uv venv --python /usr/bin/python3 $VIRTUAL_ENV \
    && uv pip install --requirements pyproject.toml --all-extras \
        --constraints requirements-dev.txt --require-hashes
COPY LICENSE README.md ./
COPY monitor monitor
RUN uv pip install --no-deps --build-constraints requirements-dev.txt .

FROM system
RUN groupadd --gid 10001 xenia-monitor \
    && useradd --uid 10001 --gid 10001 --home-dir /var/lib/xenia-monitor xenia-monitor \
    && install -d -m 700 -o 10001 -g 10001 /var/lib/xenia-monitor \
    && install -d /etc/xenia-monitor \
    && ln -s /opt/xenia-monitor/bin/xenia-monitor /usr/local/bin/
COPY --from=build /opt/uv/bin/uv /opt/uv/bin/uvx /usr/local/bin/
COPY --from=build /opt/xenia-monitor /opt/xenia-monitor
COPY config/docker/sites.toml /etc/xenia-monitor/
COPY config/docker/healthcheck /usr/local/bin/
# COPY keeps the modes of the checkout, which follow the umask of whoever cloned it.
RUN chmod 644 /etc/xenia-monitor/sites.toml && chmod 755 /usr/local/bin/healthcheck

# Servers inherit HOME, so what npx and uvx download is kept in the volume.
ENV HOME=/var/lib/xenia-monitor \
    STATE_DIRECTORY=/var/lib/xenia-monitor \
    XENIA_MONITOR_LISTEN=0.0.0.0:19366 \
    LANG=C.UTF-8
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# Commands find ./sites.toml here, and another one with `docker run --workdir`.
WORKDIR /etc/xenia-monitor
VOLUME /var/lib/xenia-monitor
EXPOSE 19366
HEALTHCHECK --interval=30s --timeout=15s --start-period=60s CMD ["healthcheck"]
ENTRYPOINT ["tini", "--", "xenia-monitor"]
CMD []
