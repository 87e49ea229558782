#!/bin/sh
{
	# This one is the script's random name.
	env | grep -v '^_='
	echo "folder $(pwd)"
	echo "umask $(umask)"
	echo "input $(cat)"
	echo "user $(id)"
	echo "descriptors $(cd /proc/$$/fd && echo *)"
	grep '^Sig[BI]' /proc/self/status
	cat /proc/self/limits
} >/facts-process
