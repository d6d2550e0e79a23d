# From USPTO downloads to scores.
#
#   make                          invented files and scripted votes: the scores mean nothing
#   make DOWNLOADS=~/uspto judge  your apc*.zip, tt*.zip and image archives: serve the judging page
#   make DOWNLOADS=~/uspto        score the search against the votes so far
#
# Real votes are kept in VOTES, which is made once and which `make clean` leaves alone.
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:
.DEFAULT_GOAL := all

SAMPLE ?= 1000
K ?= 100
PRESET ?= default

ifdef DOWNLOADS
OUT ?= out/real
VOTES ?= votes.db
JUDGES ?= A B C
override DOWNLOADS := $(or $(wildcard $(DOWNLOADS)),$(error no folder $(DOWNLOADS)))
FILES := $(wildcard $(DOWNLOADS)/*)
IMAGES ?= $(filter-out $(DOWNLOADS)/apc% $(DOWNLOADS)/tt% %.csv,$(FILES))
CONTROLS ?= $(wildcard $(DOWNLOADS)/controls.csv)
else
OUT ?= out/invented
DOWNLOADS := $(OUT)/downloads
override VOTES := $(OUT)/scripted-votes.db
JUDGES := script-1 script-2 script-3
FILES := $(DOWNLOADS)/controls.csv
IMAGES := $(DOWNLOADS)/hrs250102a.zip
CONTROLS := $(DOWNLOADS)/controls.csv
FILL_IN = python3 script_votes.py $@
$(FILES): make_downloads.py
	python3 $< $(DOWNLOADS)
endif

with_images := $(addprefix --images=,$(IMAGES))

.PHONY: all judge clean
all: $(OUT)/strict.scores.csv $(OUT)/majority.scores.csv $(OUT)/minority.scores.csv
	@tail -v $^
judge: | $(VOTES)
	hovw-judge serve $(VOTES)
clean:
	rm -rf $(OUT)

# Updating skips the images that are already indexed, so a new day's files cost little.
$(OUT)/register.updated: $(FILES)
	@mkdir -p $(OUT)
	test -e $(OUT)/register.idx || hovw-index build $(OUT)/register.idx --preset $(PRESET) < /dev/null
	hovw-uspto update $(OUT)/register.idx $(DOWNLOADS)/apc* $(IMAGES) --skip-bad
	@touch $@

$(OUT)/pairs.jsonl: $(FILES)
	@mkdir -p $(OUT)
	hovw-uspto oppositions $(DOWNLOADS)/tt* $(with_images) --sample $(SAMPLE) -o $@

.PRECIOUS: $(VOTES)
$(VOTES): | $(OUT)/pairs.jsonl
	hovw-judge init $@ $| $(with_images) $(JUDGES:%=--judge=%) $(CONTROLS:%=--controls=%) --skip-bad
	$(FILL_IN)

$(OUT)/truth/report.json: $(VOTES)
	hovw-judge export $< $(@D)

# The queries are the applicants' images themselves, whether or not their case files are at hand.
$(OUT)/hits.jsonl: $(OUT)/register.updated $(OUT)/truth/report.json
	hovw-uspto images $(OUT)/truth/minority.csv $(with_images) | \
	    hovw-search $(OUT)/register.idx -k $(K) -o $@

$(OUT)/%.scores.csv: $(OUT)/hits.jsonl
	hovw-eval $< --pairs $(OUT)/truth/$*.csv --collection $(OUT)/register.idx --format csv -o $@
