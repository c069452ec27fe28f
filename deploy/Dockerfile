# docker build -f deploy/Dockerfile -t interlock .
FROM golang:1.26 AS build
WORKDIR /src
ENV CGO_ENABLED=0 GOWORK=off
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /interlock ./cmd/interlock

FROM debian:trixie-slim
# bubblewrap is for tools that run in the sandbox. Debian drops old versions, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
 && apt-get install -y --no-install-recommends bubblewrap ca-certificates \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home interlock
COPY --from=build /interlock /usr/local/bin/interlock
USER 10001:10001
ENV INTERLOCK_LISTEN=0.0.0.0:8080
EXPOSE 8080
ENTRYPOINT ["interlock"]
