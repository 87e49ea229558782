# shellcheck shell=sh
# Formulas keep the old name of a folder of states as a link.
ln -s config salt/shop/settings
