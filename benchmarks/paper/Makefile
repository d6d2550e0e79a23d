# Section IV of the paper, on any folder of classes. README.md is the manual.
#
#   make -f benchmarks/paper/Makefile DATA=mpeg7/part-b [table|curves|sweeps|sheet]
#
# Images are described once. Each fold then builds an index of the other folds' records, so
# whatever an index learns (codebook, clusters, neighbours), it learns without the queries.
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:
.SECONDEXPANSION:
MAKEFLAGS += --no-builtin-rules

HERE := $(dir $(lastword $(MAKEFILE_LIST)))
PYTHON ?= python3
OUT ?= build/paper

# names, folders or a table; classes that stand for none; and drop or keep for marks without one.
CLASSES ?= names
CATCH_ALL ?=
UNLABELLED ?= drop

FOLDS ?= 10
SEED ?= 0
RUN_FOLDS ?= $(shell seq 0 $$(($(FOLDS) - 1)))
SWEEP_FOLDS ?= $(RUN_FOLDS)
WORDS ?= 100 200 300 400 500 600 700 800 900 1000 1100 1200
BANDWIDTHS ?= 0.1 0.3 0.7 1 1.5 2 3 5
K ?= 800
TOP ?= 20
SHEET ?=
SCHEDULE ?= quick
VGG16_MODEL ?= timm/vgg16.tv_in1k
METHODS ?= vgg16 zernike anuar liu paper default deep default-expand deep-expand

# Each command takes one core, so that make -j decides how many are used.
export OMP_NUM_THREADS ?= 1
export OPENBLAS_NUM_THREADS ?= 1

# A method NAME is described by these variables, which may also be given on the command line:
#   STAGE.NAME    a command from the masks of hovw-binarize --preset paper to records
#   TRAINER.NAME  or such a command that learns from labels; it is given --folds TABLE --fold N
#   RECORDS.NAME  or the method whose records it takes
#   BUILD.NAME    options for hovw-index build
#   INDEX.NAME    or the method whose index it searches
#   SEARCH.NAME   options for hovw-search
STAGE.zernike = $(PYTHON) $(HERE)zernike.py
STAGE.anuar = $(PYTHON) $(HERE)anuar.py
BUILD.anuar = --vector edges=0.5
STAGE.liu = $(PYTHON) $(HERE)liu.py
vgg16 = $(PYTHON) $(HERE)vgg16.py --schedule $(SCHEDULE) --model $(VGG16_MODEL) --seed $(SEED)
TRAINER.vgg16 = $(vgg16) --frozen $(OUT)/vgg16.npz
STAGE.paper = hovw-shapes -j1 | hovw-features -j1
BUILD.paper = --words $(K)
SEARCH.paper = --exhaustive
BUILD.deep = --deep
INDEX.default-expand = default
SEARCH.default-expand = --expand
INDEX.deep-expand = deep
SEARCH.deep-expand = --expand

# Each point of a sweep is a method too. Clusters matter only to a search for a few hits.
$(foreach k,$(WORDS),$(eval RECORDS.words-$k = paper)$(eval BUILD.words-$k = --words $k))
$(foreach h,$(BANDWIDTHS),$(eval RECORDS.bandwidth-$h = paper) \
    $(eval BUILD.bandwidth-$h = --words $(K) --bandwidth $h)$(eval SEARCH.bandwidth-$h = -k $(TOP)))

trained := $(foreach method,$(METHODS),$(if $(TRAINER.$(method)),$(method)))
graph := $(foreach method,$(METHODS),$(if $(filter --expand,$(SEARCH.$(method))),$(method)))
untrained := $(filter-out $(trained),$(METHODS))
folds := $(PYTHON) $(HERE)folds.py
table := $(OUT)/folds.jsonl

index_of = $(or $(INDEX.$1),$1)
index = $(OUT)/indexes/$(call index_of,$1)/$2
records = $(call records_in,$(or $(RECORDS.$(call index_of,$1)),$(call index_of,$1)),$2)
records_in = $(OUT)/$(if $(TRAINER.$1),trained/$1/$2,records/$1).jsonl
scores = $(foreach method,$1,$(foreach fold,$2,$(OUT)/scores/$(method)/$(fold).json))

.PHONY: all table curves sweeps sheet always
all: table curves sweeps sheet

table: $(call scores,$(METHODS),$(RUN_FOLDS)) $(call scores,$(untrained),whole)
	@$(PYTHON) $(HERE)results.py $(OUT) --folds $(RUN_FOLDS) --trained $(trained) \
	    --pairwise $(filter-out $(graph),$(untrained)) --graph $(graph) | tee $(OUT)/table.md

plot = $(PYTHON) $(HERE)plots.py $(OUT) $1 $2 --folds $3 >$(OUT)/$1.md
curves: $(call scores,$(METHODS),$(RUN_FOLDS))
	$(call plot,precision-recall,$(METHODS),$(RUN_FOLDS))

sweeps: $(call scores,$(WORDS:%=words-%) $(BANDWIDTHS:%=bandwidth-%),$(SWEEP_FOLDS))
	$(call plot,words,$(WORDS),$(SWEEP_FOLDS))
	$(call plot,bandwidth,$(BANDWIDTHS),$(SWEEP_FOLDS))

sheet: $(untrained:%=$(OUT)/hits/%.jsonl) $(OUT)/masks.jsonl
	$(PYTHON) $(HERE)sheets.py $(OUT) $(untrained) --top $(TOP) --queries $(SHEET)

# These files change only when their content does, so a new setting remakes just what it affects.
keep_if_same = { mkdir -p $(@D); cat >$@.new; cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }
quoted = '$(subst ','\'',$1)'

$(OUT)/images.list: always
	@test -d $(call quoted,$(DATA)) || { echo "give DATA=FOLDER, a folder of images" >&2; exit 2; }
	@find -L $(call quoted,$(DATA)) -type f -exec cksum {} + | sort | $(keep_if_same)

$(OUT)/settings/%: always
	@echo $(call quoted,$($*)) | $(keep_if_same)

$(table): $(OUT)/images.list always
	@rows=$$($(folds) deal $(call quoted,$(DATA)) --classes $(call quoted,$(CLASSES)) \
	    $(CATCH_ALL:%=--catch-all %) --unlabelled $(UNLABELLED) --folds $(FOLDS) --seed $(SEED)); \
	    $(keep_if_same) <<<"$$rows"

# Describing.
$(OUT)/masks.jsonl: $(OUT)/images.list
	hovw-binarize -j1 --preset paper --no-thumbnails $(call quoted,$(DATA)) -o $@

$(OUT)/records/default.jsonl: $(OUT)/images.list
	@mkdir -p $(@D)
	hovw-binarize -j1 --no-thumbnails $(call quoted,$(DATA)) | hovw-shapes -j1 | hovw-features -j1 \
	    | hovw-words -j1 | hovw-tree -j1 -o $@

$(OUT)/records/deep.jsonl: $(OUT)/records/default.jsonl
	hovw-embed -j1 $< -o $@

# A command is also run again when a script that it names has changed.
scripts = $(wildcard $(filter %.py %.sh,$($1)))
$(OUT)/records/%.jsonl: $(OUT)/masks.jsonl $(OUT)/settings/STAGE.% $$(call scripts,STAGE.$$*)
	$(if $(STAGE.$*),,$(error there is no method "$*"; define STAGE.$*))
	@mkdir -p $(@D)
	{ $(STAGE.$*); } <$< >$@

$(OUT)/trained/%.jsonl: $(OUT)/masks.jsonl $(table) $(OUT)/settings/TRAINER.$$(*D) \
    $$(call scripts,TRAINER.$$(*D))
	@mkdir -p $(@D)
	$(TRAINER.$(*D)) --folds $(table) --fold $(*F) <$(OUT)/masks.jsonl >$@

ifeq ($(SCHEDULE),quick)
$(patsubst %,$(OUT)/trained/vgg16/%.jsonl,$(RUN_FOLDS)): $(OUT)/vgg16.npz
endif
# A pattern, since make would otherwise take the setting for new whenever a fold is missing.
$(OUT)/%.npz: $(OUT)/masks.jsonl $(OUT)/settings/TRAINER.%
	$(TRAINER.$*) --freeze <$<

# Indexing, searching and scoring. The stem is METHOD/FOLD.
$(OUT)/indexes/%.built: $$(call records,$$(*D),$$(*F)) $(table) $(OUT)/settings/BUILD.$$(*D)
	@rm -rf $(basename $@) && mkdir -p $(@D)
	$(folds) indexed $(table) $(*F) <$< \
	    | hovw-index build $(basename $@) -j1 --no-thumbnails $(BUILD.$(*D))
	@touch $@

search = $(folds) queries $(table) $2 <$(call records,$1,$2) \
    | hovw-search $(call index,$1,$2) -j1 -k $3 $(SEARCH.$1)
score = hovw-eval --classes $(table) --collection $(call index,$1,$2) -o $@

# The bull's-eye needs twice a class's size; the rest shows where a tie at that rank ends.
$(OUT)/hits/%.jsonl: $$(call index,$$*,whole).built $(OUT)/settings/SEARCH.% $(OUT)/settings/TOP
	@mkdir -p $(@D)
	hits=$$((3 * $$($(folds) largest $(table)))); \
	    $(call search,$*,whole,$$((hits > $(TOP) ? hits : $(TOP)))) -o $@

$(OUT)/scores/%/whole.json: $(OUT)/hits/%.jsonl
	@mkdir -p $(@D)
	$(call score,$*,whole) -m bullseye,R@1,P@100% $<

$(OUT)/scores/%.json: $$(call index,$$(*D),$$(*F)).built $(OUT)/settings/SEARCH.$$(*D)
	@mkdir -p $(@D)
	$(call search,$(*D),$(*F),all) \
	    | $(call score,$(*D),$(*F)) -m mAP,R@1,F1 --curve
