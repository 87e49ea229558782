# shellcheck shell=sh
# Formulas keep the old name of a folder of states as a link.
ln -s config salt/shop/settings

mkdir -p salt/sites/available salt/sites/enabled salt/modes salt/leaving
echo shop >salt/sites/available/shop
ln -s ../available/shop salt/sites/enabled/shop
ln -s available salt/sites/all
ln -s links-and-modes.sls salt/linked.sls
ln -s lib salt/_modules
ln -s data.sls pillar/linked.sls
for mode in 400 444 600 664 750 775 666 4755; do
	echo "$mode" >"salt/modes/$mode"
	chmod "$mode" "salt/modes/$mode"
done
ln -s ../pillar/data.sls salt/from-pillar
ln -s modes/400 salt/key
ln -s ../../pillar/data.sls salt/leaving/link
