# The paper's pipeline, stage by stage. Only what a change affects is made again:
#
#   make                  scores for the example marks, in out/
#   make K=50             a smaller codebook; the images are not read again
#   make hu               the same scores with hu_features.py in place of hovw-features
#   make IMAGES=~/logos   your own marks, named CLASS-ANYTHING.png
#
# -o cannot see that a command before it in a pipe failed, hence the next three lines.
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:

IMAGES ?= marks
OUT ?= out
K ?= 100

.PHONY: all hu clean always
all: $(OUT)/zernike.scores.csv $(OUT)/zernike.distances.npy $(OUT)/zernike.clusters.jsonl
	@cat $<
hu: $(OUT)/hu.scores.csv
	@cat $<
clean:
	rm -rf $(OUT)

# These two files change only when their content does, which also catches a deleted image.
keep_if_same = cat >$@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }
$(OUT)/images.list: always
	@mkdir -p $(OUT)
	@find -L $(IMAGES) -type f -exec cksum {} + | sort | { $(keep_if_same); }
$(OUT)/k.setting: always
	@mkdir -p $(OUT)
	@echo $(K) | { $(keep_if_same); }

# One process for each stage, not for each image.
$(OUT)/shapes.jsonl: $(OUT)/images.list
	hovw-binarize --preset paper $(IMAGES) | hovw-shapes -o $@

$(OUT)/zernike.features.jsonl: $(OUT)/shapes.jsonl
	hovw-features $< -o $@

$(OUT)/hu.features.jsonl: $(OUT)/shapes.jsonl hu_features.py
	python3 hu_features.py <$< >$@

%.words.model: %.features.jsonl $(OUT)/k.setting
	hovw-words --fit -k $(K) $< -o $@

%.trees.jsonl: %.features.jsonl %.words.model
	hovw-words --model $*.words.model $< | hovw-tree -o $@

%.distances.npy: %.trees.jsonl
	hovw-ted $< --npy $@

%.clusters.model: %.trees.jsonl
	hovw-cluster --fit $< -o $@

%.clusters.jsonl: %.trees.jsonl %.clusters.model
	hovw-cluster --model $*.clusters.model $< -o $@

%.hits.jsonl: %.trees.jsonl %.words.model
	hovw-index build $*.idx --model $*.words.model $<
	hovw-search $*.idx --all-ids -k all --exhaustive -o $@

%.scores.csv: %.hits.jsonl
	hovw-eval $< --classes names --format csv -o $@
