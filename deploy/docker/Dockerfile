# From the root of the checkout: docker build -f deploy/docker/Dockerfile -t kgrec .
FROM debian:12-slim AS build
WORKDIR /src
COPY . .
RUN deploy/package

FROM debian:12-slim
COPY --from=build /src/build/kgrec_*.deb /tmp/
RUN apt-get update \
    && apt-get install -y --no-install-recommends /tmp/kgrec_*.deb curl \
    && rm -rf /tmp/kgrec_*.deb /var/lib/apt/lists/* \
    && install -d -o 10001 -g 10001 -m 700 /data
USER 10001:10001
WORKDIR /data
VOLUME /data
ENV KGREC_DB=/data/kgrec.db KGREC_LISTEN=0.0.0.0:8080
EXPOSE 8080
HEALTHCHECK --interval=10s --timeout=3s --start-period=60s \
    CMD ["curl", "-fsS", "http://127.0.0.1:8080/ready"]
ENTRYPOINT ["kgrec"]
CMD ["serve"]
