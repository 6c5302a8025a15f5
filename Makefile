# `make` builds build/postern, `make run` starts a demo, and `make test` runs every test. Each
# installs the Debian and npm packages that it lacks.

BUILD := build
# A compiler can take 1.5 GB, so memory bounds the jobs as well as cores do.
JOBS ?= $(shell awk -v cores=$$(nproc) '/MemTotal/ { n = int($$2 / 1500000); \
  print (n < 1 ? 1 : n < cores ? n : cores) }' /proc/meminfo)
CONFIGURE := cmake -S . -B $(BUILD) -G Ninja -DCMAKE_BUILD_TYPE=Release --log-level=WARNING
TESTS := tests/e2e/*.test.mjs
# End-to-end files spend much of their time waiting, so more run at once than there are cores.
NODE_TEST := node --test --test-reporter=spec --test-concurrency=$$(($(JOBS) * 2))
FUZZ_SECONDS := 600

.PHONY: all run package bench bench-growth bench-supporters test unit e2e lint format clean \
  test-setup compile-alone sanitize fuzz soak
.NOTPARALLEL:

all:
	@scripts/install-packages build
	@test -f $(BUILD)/build.ninja || $(CONFIGURE)
	@cmake --build $(BUILD) -j $(JOBS) --target postern

# For another port: make run ARGS="--listen 127.0.0.1:9000"
run: all
	@$(BUILD)/postern -C $(BUILD)/supporters demo supporters $(ARGS)

package: all
	@scripts/install-packages package
	@rm -f $(BUILD)/postern_*.deb
	@cpack --config $(BUILD)/CPackConfig.cmake -B $(BUILD)

bench: all bench/node_modules/.package-lock.json
	@scripts/install-packages test bench
	@node bench/peers.mjs $(ARGS)

bench-growth: all
	@scripts/install-packages node test bench
	@node bench/growth.mjs $(ARGS)

bench-supporters: all
	@scripts/install-packages node test
	@node bench/supporters.mjs $(ARGS)

test-setup: node_modules/.package-lock.json
	@scripts/install-packages build test
	@$(CONFIGURE) -DPOSTERN_TESTS=ON $(CMAKE_FLAGS)

# `make test AREA=query` runs only the unit tests of tests/unit/query.
# `make e2e TESTS=tests/e2e/audit.test.mjs` runs only those end-to-end files.
test: unit $(if $(AREA),,e2e)

unit: test-setup
	@cmake --build $(BUILD) -j $(JOBS) --target $(if $(AREA),$(AREA)_test,postern unit_tests)
	@ctest --test-dir $(BUILD) -j $(JOBS) --output-on-failure $(if $(AREA),-R '^$(AREA)$$')

# nodes.test.mjs runs some unit tests again, with the state in PostgreSQL.
e2e: test-setup
	@cmake --build $(BUILD) -j $(JOBS) --target postern \
	  $(if $(findstring nodes,$(wildcard $(TESTS))),unit_tests)
	@$(NODE_TEST) $(TESTS)

sanitize: sanitize-address sanitize-thread

sanitize-%: sanitizer-setup-% node_modules/.package-lock.json
	@cmake --build $(BUILD)/$* -j $(JOBS) --target postern unit_tests
	@scripts/sanitize $(BUILD)/$* ctest --test-dir $(BUILD)/$* -j $(JOBS) --output-on-failure
	@scripts/sanitize $(BUILD)/$* node --test --test-reporter=spec $(TESTS)

sanitizer-setup-%:
	@scripts/install-packages build test sanitize
	@cmake -S . -B $(BUILD)/$* -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++ \
	  -DPOSTERN_TESTS=ON -DPOSTERN_SANITIZE=$* -DCCACHE=OFF -DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld

fuzz: sanitizer-setup-address
	@cmake --build $(BUILD)/address -j $(JOBS) --target fuzzers
	@scripts/fuzz $(BUILD)/address $(FUZZ_SECONDS)

soak: all
	@scripts/install-packages node test
	@node bench/soak.mjs $(ARGS)

lint: test-setup
	@scripts/install-packages lint
	@scripts/lint $(BUILD) $(JOBS)

compile-alone:
	@scripts/install-packages build
	@scripts/compile-alone $(JOBS) $(FILES)

format:
	@find src tests \( -name '*.cpp' -o -name '*.h' \) -print0 | xargs -0 clang-format -i

node_modules/.package-lock.json: package-lock.json
bench/node_modules/.package-lock.json: bench/package-lock.json
node_modules/.package-lock.json bench/node_modules/.package-lock.json:
	@scripts/install-packages node
	@cd $(<D) && npm ci --ignore-scripts --no-audit --no-fund

clean:
	rm -rf $(BUILD) node_modules bench/node_modules
