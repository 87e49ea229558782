# shellcheck shell=sh
tar -C salt/app -czf salt/app.tar.gz files
