# make accuracy DATA=folder    the table in docs/accuracy.md
# make fusion DATA=folder      the chances, and how the look and the name are fused
# make model                   the built-in model and the deep channel's whitening
# make common DATA=folder      which parts are common among real marks
# Needs hovw with its bench and deep extras, npm, and the DejaVu and Liberation fonts.
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:

OUT ?= ../build/benchmarks
ICONIFY := @iconify/json@2.2.562
CHANNELS := $(abspath ../hovw_core/channels)

.PHONY: accuracy common fusion model

common:
	python common_parts.py $(or $(DATA),$(error give DATA=folder)) $(CHANNELS)/shape/common.model

fusion:
	python fusion.py $(or $(DATA),$(error give DATA=folder)) $(OUT)/fusion

accuracy: $(OUT)/drawings/families.tsv
	python accuracy.py $(or $(DATA),$(error give DATA=folder)) $(OUT)/accuracy \
	    --motifs $(OUT)/drawings/motifs $(ARGS)

# --skip-bad: a few icons are white on white.
model: $(OUT)/drawings/families.tsv
	cd $(OUT)/drawings \
	    && hovw-binarize --skip-bad --no-thumbnails --metadata families.tsv training \
	    | hovw-shapes | hovw-features | hovw-words --fit -k 256 -o builtin.model
	mv $(OUT)/drawings/builtin.model $(CHANNELS)/shape/builtin.model
	python whitening.py $(OUT)/drawings $(CHANNELS)/deep/deep.model

$(OUT)/drawings/families.tsv: $(OUT)/package/collections.json
	python drawings.py $(OUT)/package $(OUT)/drawings

$(OUT)/package/collections.json:
	mkdir -p $(OUT)
	cd $(OUT) && tar --touch -xzf "$$(npm pack --silent $(ICONIFY))"
