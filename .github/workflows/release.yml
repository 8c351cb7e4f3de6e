# A tag such as v0.1.0 publishes the modules, the chart and the provider's image to the repository owner's part of
# ghcr.io, signs each by digest, and attaches the archive to a release.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    uses: ./.github/workflows/test.yml

  release:
    needs: test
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

      - name: Put the registry in place of the local one
        run: |
          registry="ghcr.io/${GITHUB_REPOSITORY_OWNER,,}"
          echo "REGISTRY=$registry" >>"$GITHUB_ENV"
          sed -i "s|localhost:5000|$registry|g" artifacthub-pkg.yml policies/*/metadata.yml policies/manifests/*.yaml

      - name: Build
        run: |
          rustup update stable
          rustup target add wasm32-unknown-unknown
          make dist
          docker build --tag "$REGISTRY/waitknot:$GITHUB_REF_NAME" .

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
          dist/*.tar.gz* dist/*.wasm dist/digests.txt artifacthub-pkg.yml policies/manifests/*.yaml
