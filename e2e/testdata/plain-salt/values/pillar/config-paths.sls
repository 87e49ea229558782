conf_file: {{ opts.conf_file if "__master_opts__" not in opts else "/etc/salt/minion" }}
