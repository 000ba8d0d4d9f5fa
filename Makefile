# Everything is installed below this folder, in .toolchain/, without root.
TOOLS := $(CURDIR)/.toolchain
BIN := $(TOOLS)/bin
LEAN := $(CURDIR)/.toolchain-lean
ENGINES := $(CURDIR)/.toolchain-engines
CONDA := $(shell command -v micromamba || command -v mamba || command -v conda)
JOBS := $(shell nproc)
PIP_INSTALL := "$(BIN)/python" -m pip install --quiet --disable-pip-version-check --root-user-action=ignore
PYTEST_ON_ALL_CORES := "$(BIN)/pytest" -q -n $(JOBS) --dist loadfile
FUZZ_SECONDS := 60
CXX_FILES = $(shell find src tests -name '*.cpp' -o -name '*.hpp')

.PHONY: build demo dist wheel-parts test test-dist test-engines sanitize fuzz lint format bench clean

build: build/build.ninja
	@"$(BIN)/ninja" -C build -j $(JOBS) veritable

demo: build
	build/veritable test examples/bakery

dist: build
	rm -f dist/veritable_sql-*.whl
	PATH="$(BIN):$$PATH" "$(BIN)/python" -m pip wheel --quiet --disable-pip-version-check --no-deps \
	  --no-build-isolation --wheel-dir dist .

# For packaging/CMakeLists.txt. Where `make` has not run, as in pip's own clone, a compiler and the libraries will do.
ifneq ($(wildcard .toolchain/ready),)
wheel-parts: build
	"$(BIN)/python" packaging/bundle.py "$(TOOLS)" build/veritable "$(PARTS)"
else
wheel-parts: .toolchain-lean/ready
	$(call configure,$(LEAN),build/lean)
	"$(LEAN)/bin/ninja" -C build/lean -j $(JOBS) veritable
	"$(LEAN)/bin/python" packaging/bundle.py "$(LEAN)" build/lean/veritable "$(PARTS)"
endif

test: build .toolchain-odbc/ready
	@"$(BIN)/ninja" -C build -j $(JOBS) unit_tests tree_outline
	build/unit_tests --gtest_brief=1
	$(PYTEST_ON_ALL_CORES)

test-dist: dist
	"$(BIN)/pytest" -q -m wheel tests/install

test-engines: build .toolchain-engines/ready .toolchain-trino/ready .toolchain-dbt/ready
	"$(BIN)/pytest" -q -m engines

# $(call sanitized,folder,sanitizers) builds the program with them.
define sanitized
	$(call configure,$(TOOLS),$(1)) -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="-g1 -w -fsanitize=$(2)"
	@"$(BIN)/ninja" -C $(1) -j $(JOBS) veritable
endef
ADDRESS := address,undefined,float-cast-overflow

sanitize: .toolchain/ready .toolchain-odbc/ready
	$(call sanitized,build/address,$(ADDRESS))
	scripts/sanitize build/address $(PYTEST_ON_ALL_CORES) --ignore tests/sql
	$(call sanitized,build/thread,thread)
	scripts/sanitize build/thread $(PYTEST_ON_ALL_CORES) tests/cli tests/cat tests/diff tests/live tests/python

fuzz: .toolchain/ready
	"$(BIN)/cmake" -S tests/fuzz -B build/fuzz -G Ninja --log-level=WARNING -DCMAKE_MAKE_PROGRAM="$(BIN)/ninja" \
	  -DCMAKE_CXX_COMPILER="$(BIN)/clang++-22" -DCMAKE_CXX_COMPILER_TARGET=x86_64-conda-linux-gnu \
	  -DCMAKE_CXX_COMPILER_EXTERNAL_TOOLCHAIN="$(TOOLS)" -DCMAKE_SYSROOT="$(TOOLS)/x86_64-conda-linux-gnu/sysroot" \
	  -DCMAKE_PREFIX_PATH="$(TOOLS)" -DCMAKE_BUILD_RPATH="$(TOOLS)/lib"
	@"$(BIN)/ninja" -C build/fuzz -j $(JOBS)
	scripts/fuzz build/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

lint: build/build.ninja
	@"$(BIN)/clang-format" --dry-run --Werror $(CXX_FILES)
	"$(BIN)/ruff" format --check --quiet
	"$(BIN)/ruff" check --quiet
	"$(BIN)/mypy"
	@"$(BIN)/python" scripts/tidy.py "$(TOOLS)" $(JOBS) $(filter %.cpp,$(CXX_FILES))

format: .toolchain/ready
	@"$(BIN)/clang-format" -i $(CXX_FILES)
	"$(BIN)/ruff" format --quiet

bench: build .toolchain-dbt/ready
	"$(BIN)/python" bench/unit_tests.py
	"$(BIN)/python" bench/dbt.py
	"$(BIN)/python" bench/mutating.py
	"$(BIN)/python" bench/loading.py
	"$(BIN)/python" bench/comparing.py

clean:
	rm -rf build dist

# $(call configure,toolchain,folder) sets up an optimised build.
define configure
	"$(1)/bin/cmake" -S . -B $(2) -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE=Release \
	  -DCMAKE_MAKE_PROGRAM="$(1)/bin/ninja" -DCMAKE_CXX_COMPILER="$(1)/bin/x86_64-conda-linux-gnu-g++" \
	  -DCMAKE_PREFIX_PATH="$(1)" -DCMAKE_BUILD_RPATH="$(1)/lib" -DPython_EXECUTABLE="$(1)/bin/python"
endef

build/build.ninja: .toolchain/ready
	$(call configure,$(TOOLS),build)
	@touch $@

# $(call create,folder,file) makes a conda environment afresh.
define create
	$(if $(CONDA),,$(error micromamba, mamba or conda is needed. Install one with: "$${SHELL}" <(curl -L micro.mamba.pm/install.sh)))
	rm -rf "$(1)"
	"$(CONDA)" env create --yes --quiet --prefix "$(1)" --file $(2)
endef

.toolchain/created: environment.yml
	$(call create,$(TOOLS),$<)
	@touch $@

.toolchain/ready: .toolchain/created requirements.txt packaging/fetch-duckdb-2
	packaging/fetch-duckdb-2 "$(TOOLS)"
	$(PIP_INSTALL) -r requirements.txt
	@touch $@

.toolchain-lean/ready: environment.yml packaging/fetch-duckdb-2
	mkdir -p build
	sed '/# Tests and linters/,$$d' $< > build/environment-lean.yml
	$(call create,$(LEAN),build/environment-lean.yml)
	packaging/fetch-duckdb-2 "$(LEAN)"
	@touch $@

.toolchain-odbc/ready: environment-odbc.yml
	$(call create,$(CURDIR)/.toolchain-odbc,$<)
	@touch $@

.toolchain-engines/ready: .toolchain/ready environment-engines.yml requirements-engines.txt
	$(call create,$(ENGINES),environment-engines.yml)
	$(PIP_INSTALL) -r requirements-engines.txt
	@touch $@

.toolchain-trino/ready: environment-trino.yml
	$(call create,$(CURDIR)/.toolchain-trino,$<)
	@touch $@

.toolchain-dbt/ready: .toolchain/created scripts/install-dbt
	scripts/install-dbt "$(BIN)/python" "$(CURDIR)/.toolchain-dbt"
	@touch $@
