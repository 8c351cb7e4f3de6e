# Each folder of policies/ that has a metadata.yml becomes dist/waitknot-<folder>.wasm.
POLICIES := $(patsubst policies/%/metadata.yml,%,$(wildcard policies/*/metadata.yml))
MODULES := $(POLICIES:%=dist/waitknot-%.wasm)
SCRIPTS := .ci/run policies/chart/ask.sh $(wildcard scripts/* e2e/benches/*.sh e2e/oracle/*.sh e2e/oracle/stand-in/*)

WITH := scripts/with-tools
TARGET := $(or $(CARGO_TARGET_DIR),target)
# One profile and one set of packages for every native command, so that wasmtime is compiled once.
PROFILE := quick
# The profile of what ships, and of the benchmarks.
SHIPPED := release
NATIVE := --locked --profile $(PROFILE) --workspace
# The wasm toolchain may be another version of Rust, so it builds in a folder of its own.
WASM := --locked --profile wasm --target wasm32-unknown-unknown --target-dir $(TARGET)/modules
WASM_OUT := $(TARGET)/modules/wasm32-unknown-unknown/wasm
# What Rust's wasm target uses by default. Stripping removes the module's own list.
SHRINK := -Oz --enable-bulk-memory --enable-nontrapping-float-to-int --enable-sign-ext
BASELINES := accept decode replay
BINDGEN := --locked --manifest-path web/bindgen/Cargo.toml --target-dir $(TARGET)/bindgen
# The playground's module is built with the preflight one: they share the compiled library, and link side by side.
BESIDE_preflight := --package waitknot-web
NPM := $(WITH) node npm --prefix web
PORT := 8080
RELEASED := bc6ac95
BASELINE := .tools/$(RELEASED)/waitknot

.PHONY: build shipped test lint demo web bench oracle fuzz generate dist dist/baselines dist/web push registry native always
.PRECIOUS: $(WASM_OUT)/waitknot_%.wasm $(WASM_OUT)/small_%.wasm
.NOTPARALLEL:

build: dist/waitknot $(MODULES)

# A make of its own, so that `make test dist` does not ship the program that it built for the tests.
shipped:
	$(MAKE) --no-print-directory build PROFILE=$(SHIPPED)

# With WAITKNOT_NO_SKIPS=1, a test that would be skipped fails.
test: lint build dist/web
	$(WITH) rust,cluster,krew,kubelet,registry,node,chromium scripts/count-tests cargo test $(NATIVE) --no-fail-fast

lint: web/node_modules
	$(WITH) rust cargo fmt --all --check
	$(WITH) rust cargo fmt --manifest-path fuzz/Cargo.toml --check
	$(WITH) rust cargo fmt --manifest-path web/bindgen/Cargo.toml --check
	$(NPM) run lint
	$(WITH) lint shellcheck $(SCRIPTS)
	$(WITH) lint actionlint $(wildcard .github/workflows/*.yml)
	$(WITH) rust,deny cargo deny --locked --workspace check --hide-inclusion-graph licenses bans sources
	$(WITH) rust cargo clippy $(NATIVE) --all-targets -- -D warnings
	$(WITH) rust cargo check $(NATIVE)
	$(WITH) rust cargo clippy $(BINDGEN) -- -D warnings
	$(WITH) wasm cargo check $(WASM) $(POLICIES:%=--package waitknot-%) --package waitknot-web

demo: dist/waitknot dist/waitknot-admission.wasm
	dist/waitknot admit examples/relay/broken --module dist/waitknot-admission.wasm; test $$? -eq 1
	dist/waitknot admit examples/relay/fixed --module dist/waitknot-admission.wasm

web: dist/web
	$(NPM) run serve -- --port $(PORT)

# BENCH chooses one of e2e/benches.
BENCH := *
bench: shipped dist/baselines $(BASELINE)
	WAITKNOT_BASELINE="$(abspath $(BASELINE))" $(WITH) rust,cluster,time \
		cargo bench --locked --profile $(SHIPPED) --workspace --bench '$(BENCH)'

# The last release, as it built itself.
$(BASELINE):
	mkdir -p $(@D)/source
	git archive $(RELEASED) | tar -x -C $(@D)/source
	$(WITH) rust cargo build --locked --release --workspace --bin waitknot \
		--manifest-path $(@D)/source/Cargo.toml --target-dir $(@D)/source/target
	mv $(@D)/source/target/release/waitknot $@
	rm -rf $(@D)/source

# Runs the cases and generated installs on a real cluster. docs/oracle.md says what it needs.
ORACLE = $(WITH) cluster,kubelet,registry $(TARGET)/$(PROFILE)/oracle
SEED := 1000
oracle: dist/waitknot
	$(ORACLE) cases "$(or $(VERSIONS),$(error set VERSIONS to the versions of the programs, for the table))"
	$(ORACLE) generated $(SEED) 100 30

fuzz:
	scripts/fuzz

# Rewrites the files that are derived from others, and the snapshots. `make test` fails while one is out of date.
generate: dist/waitknot
	WAITKNOT_GENERATE=1 $(WITH) rust cargo test $(NATIVE) --test e2e -- _of_the_table
	WAITKNOT_GENERATE=1 INSTA_UPDATE=always $(WITH) rust,cluster cargo test $(NATIVE) --test e2e -- ::generated:: snapshots::

dist: shipped
	scripts/archive dist

# make push REGISTRY=host/path [PLAIN_HTTP=1]
push: shipped
	ANNOTATE=$(TARGET)/$(SHIPPED)/annotate $(WITH) helm,oras scripts/push "$$REGISTRY"

# make registry REGISTRY=host/path
registry:
	scripts/set-registry "$$REGISTRY"

native:
	$(WITH) rust cargo build $(NATIVE) --bins

dist/waitknot: native
	mkdir -p $(@D)
	install $(TARGET)/$(PROFILE)/waitknot $@
	ln -sf waitknot $(@D)/kubectl-waitknot

# One cargo call to a module: in a joint one, each module would get the library's features that any of them asks for.
$(WASM_OUT)/waitknot_%.wasm: always
	$(WITH) wasm cargo build $(WASM) --package waitknot-$* $(BESIDE_$*)

$(WASM_OUT)/small_%.wasm: $(WASM_OUT)/waitknot_%.wasm
	$(WITH) binaryen wasm-opt $(SHRINK) $< --output $@

dist/waitknot-%.wasm: $(WASM_OUT)/small_%.wasm policies/%/metadata.yml native
	mkdir -p $(@D)
	$(TARGET)/$(PROFILE)/annotate $< policies/$*/metadata.yml $@

dist/baselines:
	$(WITH) wasm cargo build $(WASM) --package waitknot-admission --examples
	mkdir -p $@
	cp $(BASELINES:%=$(WASM_OUT)/examples/%.wasm) $@

dist/web: $(WASM_OUT)/waitknot_preflight.wasm web/node_modules
	rm -rf $@
	$(WITH) rust cargo run $(BINDGEN) -- $(WASM_OUT)/waitknot_web.wasm $@
	$(NPM) run build

web/node_modules: web/package-lock.json
	$(NPM) ci --ignore-scripts --no-audit --no-fund
	touch $@
