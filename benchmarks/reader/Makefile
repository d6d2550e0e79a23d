# make    trains the lettering reader, hovw_core/lettering/reader.model
# Needs hovw with its bench extra, torch, npm, and Debian's apt-get and dpkg. Nothing is installed.
SHELL := bash
.SHELLFLAGS := -eu -o pipefail -c
.DELETE_ON_ERROR:

OUT ?= $(abspath ../../build/benchmarks)
FONTS := $(OUT)/fonts
DEBIAN := $(addprefix fonts-,urw-base35 liberation2 dejavu-core noto-cjk mplus kouzan-mouhitsu \
    motoya-l-maruberi reggae yusei-magic kacst sarai nakula gargi \
    lohit-deva lohit-beng-bengali lohit-gujr lohit-taml lohit-telu) \
    wamerican wfrench wngerman wspanish witalian

.PHONY: model

model: $(OUT)/stock.npz
	OMP_NUM_THREADS=1 python train.py $< $(OUT)/reader.model
	cp $(OUT)/reader.model ../../hovw_core/lettering/reader.model

$(OUT)/stock.npz: $(FONTS)/usr $(FONTS)/node_modules $(OUT)/package/collections.json
	python stock.py $(FONTS) $(OUT)/package $@

$(FONTS)/usr:
	mkdir -p $(FONTS)
	cd $(FONTS) && apt-get download $(DEBIAN) && for deb in *.deb; do dpkg -x "$$deb" .; done

$(FONTS)/node_modules: fontsource.txt
	npm install --ignore-scripts --prefix $(FONTS) $(addprefix @fontsource/,$(file < $<))

$(OUT)/package/collections.json:
	$(MAKE) -C .. OUT=$(OUT) $@
