#!/bin/sh
# Times `waitknot check` against flux-local's build of the same Flux repository. Neither pulls a chart.
# Needs dist/waitknot, and flux-local, flux, kustomize, git and hyperfine on PATH.
set -eu

if [ $# -ne 2 ]; then
	echo "usage: [RUNS=5] $0 REPOSITORY ENTRY_FOLDER" >&2
	exit 2
fi
repository=$1
entry=$2
dist=$(cd "$(dirname "$0")/../../dist" && pwd)

# flux-local wants a Git checkout, and may write into it.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cp -R "$repository/." "$scratch"
chmod -R u+w "$scratch"
cd "$scratch"
git init --quiet

export PATH="$dist:$PATH" KUBECONFIG=/dev/null ENTRY="./$entry"

# The times compare only if both read the same releases. This also warms the caches.
waitknot check . | tail -n 1
echo "flux-local built $(flux-local build all --no-enable-helm "$ENTRY" | grep -c '^kind: HelmRelease$') HelmReleases."

hyperfine --runs "${RUNS:-5}" \
	--command-name waitknot 'waitknot check .' \
	--command-name flux-local "flux-local build all --no-enable-helm \"\$ENTRY\""
