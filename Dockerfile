# The App's server. See docs/app.md.
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X planlane/internal/release.version=$VERSION" \
      -o /image/planlane-app ./cmd/planlane-app && \
    install -D -m 644 /etc/ssl/certs/ca-certificates.crt /image/etc/ssl/certs/ca-certificates.crt && \
    mkdir /empty

FROM scratch
COPY --from=build /image/ /
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
# SQLite keeps the queue, and its temporary files, in the working directory.
WORKDIR /data
VOLUME /data
EXPOSE 8080
ENTRYPOINT ["/planlane-app"]
CMD ["serve"]
