# From the repository's root: docker build --file examples/sender/deploy/Dockerfile --tag lacre .
FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo build --locked --profile server --package lacre-cli

FROM debian:bookworm-slim
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --system lacre && install --directory --owner lacre /data
COPY --from=build /src/target/server/lacre /usr/local/bin/
USER lacre
ENV LACRE_DATABASE=/data/lacre.db LACRE_LISTEN=0.0.0.0:8400 LACRE_LOG_FORMAT=json
VOLUME /data
EXPOSE 8400
ENTRYPOINT ["lacre"]
CMD ["serve"]
