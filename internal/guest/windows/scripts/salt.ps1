# Finding Salt and its configuration. Given: versionPrefixes; see installer.VersionPrefixes.

function Get-SaltSetting($name) {
	[Environment]::ExpandEnvironmentVariables("$(Get-Setting 'SOFTWARE\Salt Project\salt' $name)")
}

# Get-SaltRoot returns the folder that holds conf and var, chosen as Salt chooses it.
function Get-SaltRoot {
	$root = Get-SaltSetting root_dir
	if ($root) { return $root }
	if ([IO.Directory]::Exists("$env:SystemDrive/salt/conf")) { return "$env:SystemDrive/salt" }
	"$env:ProgramData/Salt Project/Salt"
}

# Find-Salt returns a table. Its Path is a salt-call that satisfies salt_version. If there is none, Other describes one that does not.
function Find-Salt($folders) {
	$ErrorActionPreference = 'Continue'
	if (-not $folders) {
		# An open session does not see what an installer adds to PATH.
		$folders = "$env:PATH".Split([IO.Path]::PathSeparator) + (Get-SaltSetting install_dir) +
		"$env:ProgramFiles/Salt Project/Salt" + "$env:SystemDrive/salt"
	}
	$salt = @{}
	foreach ($path in $folders | ForEach-Object { "$_/salt-call.exe", "$_/salt-call.bat" }) {
		if (-not [IO.File]::Exists($path)) { continue }
		if (-not $versionPrefixes) { return @{ Path = $path } }
		# It prints "salt-call.exe 3007.8 (Chlorine)".
		$found = [regex]::Match("$(& $path --version)", '\d{4}\.\S+').Value
		foreach ($prefix in $versionPrefixes.Split(' ')) {
			if ("$found+" -like "$prefix*") { return @{ Path = $path } }
		}
		$salt.Other = "version '$found' at $path"
	}
	$salt
}
