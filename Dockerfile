FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /reelin ./cmd/reelin

# The PostgreSQL version is named because a data folder is tied to it.
FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends \
      ca-certificates ffmpeg postgresql-15 python3 python3-bs4 python3-lxml python3-requests tini \
 && rm -rf /var/lib/apt/lists/* /var/lib/postgresql/15 \
 && useradd --uid 1000 --create-home reelin \
 && install -d -m 700 -o reelin -g reelin /data
COPY --from=build /reelin /usr/local/bin/reelin
USER reelin
ENV REELIN_DATA=/data REELIN_LISTEN=0.0.0.0:8080
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["tini", "--", "reelin"]
CMD ["serve"]
