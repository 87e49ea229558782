#!/bin/sh
{
	env
	echo "folder $(pwd)"
	echo "umask $(umask)"
	echo "input $(cat)"
	echo "user $(id)"
	echo "descriptors $(cd /proc/$$/fd && echo *)"
	grep '^Sig[BI]' /proc/self/status
	cat /proc/self/limits
} >/facts
