# make accuracy DATA=folder    the table in docs/accuracy.md
# make fusion DATA=folder      the chances, and how the channels are fused
# make model                   the built-in model, and DINOv2's whitening
# make siglip DATA=folder      what the deep channel keeps of real marks
# make common DATA=folder      which parts are common among real marks
# Needs hovw with its bench extra, npm, and the DejaVu and Liberation fonts.
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:

OUT ?= ../build/benchmarks
ICONIFY := @iconify/json@2.2.562
CHANNELS := $(abspath ../hovw_core/channels)

.PHONY: accuracy common fusion model siglip

common:
	python common_parts.py $(or $(DATA),$(error give DATA=folder)) $(CHANNELS)/shape/common.model

fusion: $(OUT)/drawings/families.tsv
	python fusion.py $(or $(DATA),$(error give DATA=folder)) $(OUT)/accuracy $(OUT)/drawings/motifs

siglip: $(OUT)/package/collections.json
	$(MAKE) -C reader OUT=$(abspath $(OUT)) $(abspath $(OUT))/fonts/node_modules
	python siglip.py $(or $(DATA),$(error give DATA=folder)) $(OUT)/package $(OUT)/fonts \
	    $(CHANNELS)/deep/siglip.model

accuracy: $(OUT)/drawings/families.tsv
	python accuracy.py $(or $(DATA),$(error give DATA=folder)) $(OUT)/accuracy \
	    --motifs $(OUT)/drawings/motifs $(ARGS)

# --skip-bad: a few icons are white on white.
model: $(OUT)/drawings/families.tsv
	cd $(OUT)/drawings \
	    && hovw-binarize --skip-bad --no-thumbnails --metadata families.tsv training \
	    | hovw-shapes | hovw-features | hovw-words --fit -k 256 -o builtin.model
	mv $(OUT)/drawings/builtin.model $(CHANNELS)/shape/builtin.model
	python dinov2.py $(OUT)/drawings $(CHANNELS)/deep/dinov2.model

$(OUT)/drawings/families.tsv: $(OUT)/package/collections.json
	python drawings.py $(OUT)/package $(OUT)/drawings

$(OUT)/package/collections.json:
	mkdir -p $(OUT)
	cd $(OUT) && tar --touch -xzf "$$(npm pack --silent $(ICONIFY))"
