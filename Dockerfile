# UNTRIED: no container engine has built or run this file. See docs/how-to/install.md.
FROM debian:12-slim AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
WORKDIR /src
COPY scripts/install-packages scripts/
RUN scripts/install-packages build package
COPY . .
RUN make package

FROM debian:12-slim
COPY --from=build /src/build/postern_*.deb /tmp/
# A fixed id, so that a folder of the host can be given to it.
RUN useradd --uid 10001 --user-group --home-dir /var/lib/postern --shell /usr/sbin/nologin postern \
  && apt-get update \
  && apt-get install -y --no-install-recommends /tmp/postern_*.deb \
  && rm -rf /tmp/postern_*.deb /var/lib/apt/lists/*
USER 10001:10001
WORKDIR /var/lib/postern
VOLUME /var/lib/postern
EXPOSE 8080
ENTRYPOINT ["postern"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
