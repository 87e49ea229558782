# Boots and reboots.

function Get-BootTime { (Get-CimInstance Win32_OperatingSystem).LastBootUpTime.ToFileTimeUtc() }

# Test-Key reports whether a key below HKEY_LOCAL_MACHINE exists.
function Test-Key($key) { Test-Path -LiteralPath "HKLM:\$key" }

# The delay lets our last messages arrive.
function Start-Reboot {
	$ErrorActionPreference = 'Continue'
	$output = & "$env:SystemRoot\System32\shutdown.exe" /r /f /t 2 2>&1
	# These two statuses mean that a shutdown is scheduled or under way already.
	if ($LASTEXITCODE -notin 0, 1115, 1190) { throw "$output" }
}
