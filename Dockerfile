# The hub. docs/install.md says how to run it.

FROM rust:1.95-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends nodejs
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo install --locked --path crates/trimsail --root /built --target-dir target \
    && node --input-type=module --eval 'process.stdout.write((await import("./packaging/notices.js")).notices())' \
        >/built/THIRD-PARTY-NOTICES.txt

FROM debian:bookworm-slim
# Chromium draws the sites that need JavaScript, and tini reaps the processes that it leaves.
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates chromium curl fonts-liberation tini \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /data trimsail
COPY --from=build /built/bin/trimsail /usr/local/bin/
COPY --from=build /built/THIRD-PARTY-NOTICES.txt /source/LICENSE-* /usr/share/doc/trimsail/
USER 10001
ENV TRIMSAIL_CONFIG_DIR=/data
VOLUME /data
EXPOSE 8787
HEALTHCHECK CMD ["curl", "--fail", "--silent", "http://127.0.0.1:8787/healthz"]
ENTRYPOINT ["tini", "--", "trimsail"]
CMD ["hub", "serve", "--listen", "0.0.0.0:8787"]
