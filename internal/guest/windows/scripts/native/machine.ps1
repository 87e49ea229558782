# The files in this folder hold every call that works only on Windows.

# Get-Setting reads a value below HKEY_LOCAL_MACHINE, which may be missing.
function Get-Setting($key, $name) {
	[Microsoft.Win32.Registry]::GetValue("HKEY_LOCAL_MACHINE\$key", $name, $null)
}

# 544 is the relative id of Administrators.
function Test-Elevated {
	$login = [Security.Principal.WindowsIdentity]::GetCurrent()
	[Security.Principal.WindowsPrincipal]::new($login).IsInRole(544)
}
