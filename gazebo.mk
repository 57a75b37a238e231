# `make test-gazebo`: our nodes in headless Gazebo, on a machine without ROS. See docs/gazebo.md.
# Gazebo takes 3 GB, so clones share it.
GAZEBO_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/explore_nav
GAZEBO_PREFIX := $(GAZEBO_CACHE)/gz-sim8
# conda-forge's bindings for the next Gazebo talk to Harmonic, but cannot share its prefix.
BINDINGS_PREFIX := $(GAZEBO_CACHE)/gz-transport14
GAZEBO_VENV ?= .venv-gazebo
EGL_PACKAGES := libegl1 libegl-mesa0 libgl1-mesa-dri

.PHONY: test-gazebo has-egl

test-gazebo: has-egl $(GAZEBO_PREFIX)/.complete $(GAZEBO_VENV)/.has-bindings
	@$(MAKE) --no-print-directory --silent $(GAZEBO_VENV)/.has-ros ROS_VENV=$(GAZEBO_VENV)
	env -u LD_LIBRARY_PATH GAZEBO_PREFIX=$(GAZEBO_PREFIX) PATH="$(CURDIR)/test/gazebo/conda:$$PATH" \
		$(GAZEBO_VENV)/bin/python -m pytest -rP test/gazebo/test_gazebo_mission.py

# Gazebo renders the lidar's scans, even without a display.
has-egl:
	@if command -v dpkg >/dev/null && ! dpkg --status $(EGL_PACKAGES) >/dev/null 2>&1; then \
		test "$$(id -u)" = 0 || { echo "First run: sudo apt-get install $(EGL_PACKAGES)" >&2; exit 1; }; \
		apt-get update -qq && apt-get install -qq --yes $(EGL_PACKAGES) >/dev/null; \
	fi

# Makes the target's folder a conda prefix with $(1). Without the marker, it is what an interruption left.
define conda_install
	@command -v micromamba >/dev/null || { echo "micromamba is needed to install Gazebo." >&2; exit 1; }
	@echo "Installing into $(@D): $(1)"
	@rm -rf $(@D)
	@micromamba create --quiet --yes --prefix $(@D) --override-channels --channel conda-forge $(1)
	@touch $@
endef

$(GAZEBO_PREFIX)/.complete:
	$(call conda_install,gz-sim8)

$(BINDINGS_PREFIX)/.complete:
	$(call conda_install,gz-transport14-python gz-msgs11-python python=3.11)

$(GAZEBO_VENV)/.has-bindings: $(BINDINGS_PREFIX)/.complete
	$(BINDINGS_PREFIX)/bin/python -m venv --clear --system-site-packages $(@D)
	@touch $@
