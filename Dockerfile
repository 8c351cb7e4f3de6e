# The image of Gatekeeper's provider: `waitknot`, and the module that `waitknot serve` runs.
FROM docker.io/library/rust:1.96-bookworm AS build
RUN rustup target add wasm32-unknown-unknown && apt-get update && apt-get install --yes --no-install-recommends binaryen
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    make PROFILE=release dist/waitknot dist/waitknot-admission.wasm

FROM gcr.io/distroless/cc-debian12:nonroot
LABEL org.opencontainers.image.title="waitknot" \
      org.opencontainers.image.description="Finds Kubernetes installs that will wait forever" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /source/dist/waitknot /usr/local/bin/waitknot
COPY --from=build /source/dist/waitknot-admission.wasm /source/LICENSE /usr/share/waitknot/
USER 65532:65532
EXPOSE 8443 8080
ENTRYPOINT ["waitknot"]
