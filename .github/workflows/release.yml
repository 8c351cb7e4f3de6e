# A tag such as v0.1.0 publishes the modules, the chart and the provider's image to the repository owner's part of
# ghcr.io, signs each by digest, and attaches the archives and a krew manifest to a release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  # They get the modules later, so that every archive has the very files that are pushed.
  programs:
    needs: test
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04-arm, system: linux-aarch64}
          - {runner: macos-15, system: darwin-arm64}
          - {runner: macos-15-intel, system: darwin-x86_64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - run: |
          rustup update stable
          cargo build --locked --release --package waitknot-cli
          target/release/waitknot check examples/relay/fixed
          target/release/waitknot check examples/relay/broken --exit-zero | grep wait-cycle
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: target/release/waitknot

  release:
    needs: programs
    # The oldest glibc that is not deprecated, so that the program runs on the most systems.
    runs-on: ubuntu-24.04
    # The release profile is built twice, here and in the image.
    timeout-minutes: 120
    permissions:
      contents: write
      packages: write
      # Keyless signing.
      id-token: write
    defaults:
      run: {shell: bash}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2
      - uses: sigstore/cosign-installer@v3

      - name: Check that the tag is the version
        run: |
          test "$GITHUB_REF_NAME" = "v$(sed -n 's/^appVersion: //p' policies/chart/Chart.yaml)"

      - name: Name the registry
        run: |
          registry="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
          echo "REGISTRY=$registry" >>"$GITHUB_ENV"
          scripts/set-registry "$registry"
          git diff --quiet || echo "::warning::Artifact Hub reads Git: run 'make registry REGISTRY=$registry', and commit"

      - name: Build
        run: |
          rustup update stable
          rustup target add wasm32-unknown-unknown
          make dist
          docker build --tag "$REGISTRY/waitknot:$GITHUB_REF_NAME" .

      - uses: actions/download-artifact@v4
        with: {path: dist/programs}

      - name: Pack for the other systems
        run: |
          for folder in dist/programs/*; do
            scripts/archive dist "$folder/waitknot" "$(basename "$folder")"
          done
          scripts/krew "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" dist/*.tar.gz >dist/krew.yaml

      - name: Push
        env:
          TOKEN: ${{ github.token }}
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$REGISTRY/waitknot:$GITHUB_REF_NAME"
          docker inspect --format '{{index .RepoDigests 0}}' "$REGISTRY/waitknot:$GITHUB_REF_NAME" >dist/digests.txt
          make --silent push >>dist/digests.txt

      - name: Sign
        run: |
          xargs -n 1 cosign sign --yes <dist/digests.txt
          for archive in dist/*.tar.gz; do
            cosign sign-blob --yes --bundle "$archive.cosign.bundle" "$archive"
          done

      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: >
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes
          dist/*.tar.gz* dist/*.wasm dist/digests.txt dist/krew.yaml artifacthub-pkg.yml policies/manifests/*.yaml
