# Each folder of policies/ that has a metadata.yml becomes dist/waitknot-<folder>.wasm.
POLICIES := $(patsubst policies/%/metadata.yml,%,$(wildcard policies/*/metadata.yml))
MODULES := $(POLICIES:%=dist/waitknot-%.wasm)
SCRIPTS := .ci/run $(wildcard scripts/*)

WITH := scripts/with-tools
TARGET := $(or $(CARGO_TARGET_DIR),target)
# One profile and one set of packages for every native command, so that wasmtime is compiled once.
NATIVE := --locked --release --workspace
# The wasm toolchain may be another version of Rust, so it builds in a folder of its own.
WASM := --locked --profile wasm --target wasm32-unknown-unknown --target-dir $(TARGET)/modules \
	$(POLICIES:%=--package waitknot-%)

.PHONY: build test lint demo bench native wasm
.NOTPARALLEL:

build: dist/waitknot $(MODULES)

test: lint build
	$(WITH) rust,cluster cargo test $(NATIVE) --no-fail-fast

lint:
	$(WITH) rust cargo fmt --all --check
	$(WITH) lint shellcheck $(SCRIPTS)
	$(WITH) rust cargo clippy $(NATIVE) --all-targets -- -D warnings
	$(WITH) wasm cargo check $(WASM)

demo: build
	dist/waitknot admit examples/relay/broken --module dist/waitknot-admission.wasm; test $$? -eq 1
	dist/waitknot admit examples/relay/fixed --module dist/waitknot-admission.wasm

bench: build
	$(WITH) rust cargo bench --locked --profile release --workspace --bench '*'

native:
	$(WITH) rust cargo build $(NATIVE) --bins

wasm:
	$(WITH) wasm cargo build $(WASM)

dist/waitknot: native | dist
	install $(TARGET)/release/waitknot $@

dist/waitknot-%.wasm: policies/%/metadata.yml native wasm | dist
	$(TARGET)/release/annotate $(TARGET)/modules/wasm32-unknown-unknown/wasm/waitknot_$*.wasm $< $@

dist:
	mkdir -p $@
