# Needs Rust, Node 20+ and Python 3.11+. Everything else is installed into ignored folders.

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
TOOLS := $(CURDIR)/.tools
VENV := $(TOOLS)/venv/bin
NEWEST_VENV := $(TOOLS)/venv-newest/bin
TARBALL := dist/lacre-$(VERSION).tgz
PYTHON ?= python3
JAR := bindings/uniffi/target/lacre-$(VERSION).jar
MAVEN := mvn --batch-mode --no-transfer-progress
WITH_SERVICES := PATH="$$PATH:$(TOOLS)/services/bin" $(CURDIR)/tests/with-services.sh
VITEST := cd tests && node_modules/.bin/vitest run
STORE_TESTS := js/stores js/transactions js/tables js/inbox js/processes

CORE_SOURCES := Cargo.toml Cargo.lock $(shell find core/src core/stores core/Cargo.toml bindings -type f -not -path 'bindings/uniffi/*')
NPM_SOURCES := package.json $(shell find npm/src npm/build -type f)
PYTHON_SOURCES := pyproject.toml $(shell find python -name '*.py' -o -name '*.pyi')

# What `make test-all` takes from conda-forge, and the packages of those not named after theirs.
CONDA := services node20 node24 bun deno python311 python-newest python-free-threaded java25 actionlint nginx
CONDA_services := postgresql valkey-server
CONDA_node20 := nodejs=20
CONDA_node24 := nodejs=24
CONDA_java25 := openjdk=25
CONDA_python311 := python=3.11
CONDA_python-newest := python
CONDA_python-free-threaded := python-freethreading

export NO_COLOR := 1
export NEXT_TELEMETRY_DISABLED := 1
export WRANGLER_SEND_METRICS := false
export PYTHONDONTWRITEBYTECODE := 1

.DELETE_ON_ERROR:
.PHONY: demo test test-all lint test-rust test-js test-python test-services test-apps test-jvm dist bench generate format clean

demo: $(TOOLS)/demo $(TOOLS)/wheel-installed
	cargo build --locked
	target/debug/lacre-demo $(VENV)/python $(TOOLS)/demo

test: lint test-rust test-js test-python

test-all: test test-services test-jvm test-apps

lint: tests/node_modules/lacre $(TOOLS)/wheel-installed
	cargo xtask generate --check
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	tests/node_modules/.bin/biome ci --colors=off
	node_modules/.bin/tsc --project npm --noEmit --emitDeclarationOnly false
	$(VENV)/ruff format --check --quiet
	$(VENV)/ruff check --quiet
	$(VENV)/mypy
	$(VENV)/stubtest lacre._core

test-rust:
	cargo test --locked

test-js: tests/node_modules/lacre
	$(VITEST) --project native --project wasm

test-python: $(TOOLS)/wheel-installed
	$(VENV)/pytest -n 4 -m "not services"

test-services: tests/node_modules/lacre $(TOOLS)/wheel-installed $(TOOLS)/wheel-on-newest $(TOOLS)/services $(TOOLS)/node24
	$(WITH_SERVICES) $(MAKE) --no-print-directory services-are-up

services-are-up:
	cargo test --locked --tests -- --ignored
	export TEST_STORES=pg,postgres.js,drizzle,drizzle-postgres.js,kysely,prisma,redis,ioredis && $(VITEST) --project native $(STORE_TESTS)
	export TEST_STORES=node:sqlite PATH="$(TOOLS)/node24/bin:$$PATH" && $(VITEST) --project native $(STORE_TESTS)
	$(NEWEST_VENV)/pytest -n 6 -k "not test_adapters and not test_webhook and not mypy"

test-apps: tests/node_modules/lacre $(TOOLS)/wheel-installed $(JAR) $(addprefix $(TOOLS)/,$(CONDA) openapi)
	cargo build --locked
	cd tests && $(WITH_SERVICES) node_modules/.bin/vitest run --project apps $(ONLY)

test-jvm: $(JAR) $(TOOLS)/services $(TOOLS)/java25
	cd bindings/uniffi && $(WITH_SERVICES) $(MAVEN) spotless:check kotlin:test-compile surefire:test
	cd bindings/uniffi && $(MAVEN) surefire:test -Dtest=WebhookTest -Djvm=$(TOOLS)/java25/bin/java

dist: $(TARBALL) $(TOOLS)/wheel-built
	cargo build --locked --profile server --package lacre-cli
	install target/server/lacre dist/lacre

# `make bench BENCH="Node Python"` times only those, and `BENCH=--write` updates the docs.
bench: dist tests/node_modules/lacre $(TOOLS)/wheel-installed $(TOOLS)/services $(TOOLS)/java25 $(JAR)
	cargo build --locked --release --package lacre-bench
	cargo build --locked --profile server --package lacre-bench --features sender,stores --bin send --bin events
	ln -sfn ../tests/node_modules benches/node_modules
	cd benches && $(WITH_SERVICES) node run.js $(BENCH)

generate:
	cargo xtask generate

format: tests/node_modules/.package-lock.json $(VENV)/maturin
	cargo fmt --all
	tests/node_modules/.bin/biome check --write
	$(VENV)/ruff format --quiet
	$(VENV)/ruff check --fix --quiet --output-format concise

clean:
	rm -rf .tools dist target node_modules npm/lib npm/wasm tests/node_modules

node_modules/.package-lock.json: package-lock.json
	npm ci --ignore-scripts

# Prisma would download an engine for migrations, which the tests do not use.
tests/node_modules/.package-lock.json: tests/package-lock.json
	cd tests && PRISMA_SCHEMA_ENGINE_BINARY=/usr/bin/false npm ci

$(TARBALL): node_modules/.package-lock.json $(CORE_SOURCES) $(NPM_SOURCES)
	mkdir -p dist
	npm pack --silent --pack-destination dist

# The tests and the benchmark run the packed packages, as users get them.
tests/node_modules/lacre: $(TARBALL) tests/node_modules/.package-lock.json
	rm -rf $@ && mkdir $@ && tar -xmzf $(TARBALL) -C $@ --strip-components 1

$(TOOLS)/demo: $(TARBALL) $(wildcard examples/demo/*.*)
	mkdir -p $@ && cp examples/demo/package.json examples/demo/receiver.* examples/demo/inbox.js $@
	cd $@ && npm install --silent $(CURDIR)/$(TARBALL)
	touch $@

$(VENV)/maturin: tests/requirements.txt
	$(PYTHON) -m venv $(TOOLS)/venv
	$(VENV)/pip install --quiet --requirement $<
	touch $@

# Apart, since these tools pin versions of their own.
$(TOOLS)/openapi: tests/requirements-openapi.txt
	$(PYTHON) -m venv $@
	$@/bin/pip install --quiet --requirement $<
	touch $@

$(TOOLS)/wheel-built: $(VENV)/maturin $(CORE_SOURCES) $(PYTHON_SOURCES)
	rm -f dist/*.whl
	$(VENV)/maturin build --locked --release --interpreter $(VENV)/python --out dist
	touch $@

$(TOOLS)/wheel-installed: $(TOOLS)/wheel-built
	$(VENV)/pip install --quiet --force-reinstall --no-deps dist/*.whl
	touch $@

$(NEWEST_VENV)/pytest: tests/requirements.txt | $(TOOLS)/python-newest
	$(TOOLS)/python-newest/bin/python -m venv $(TOOLS)/venv-newest
	$(NEWEST_VENV)/pip install --quiet --requirement $<
	touch $@

$(TOOLS)/wheel-on-newest: $(NEWEST_VENV)/pytest $(TOOLS)/wheel-built
	$(NEWEST_VENV)/pip install --quiet --force-reinstall --no-deps dist/*.whl
	touch $@

$(JAR): $(CORE_SOURCES) xtask/src/jvm.rs $(shell find bindings/uniffi -type f -not -path '*/target/*' -not -path '*/test/*')
	bindings/uniffi/build.sh

$(addprefix $(TOOLS)/,$(CONDA)):
	micromamba create --quiet --yes --prefix $@ --channel conda-forge $(or $(CONDA_$(@F)),$(@F))
