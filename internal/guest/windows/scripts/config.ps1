# The guest's configuration files, and salt-call's private ones. Given: work, configDir.

# Install-Config installs the zip's config/NAME.
function Install-Config($zip, $name) {
	$entry = $zip.GetEntry("config/$name")
	if (-not $entry) { return }
	if (Test-File "$configDir/$name") { Copy-Content "$configDir/$name" "$work/$name.before" }
	Expand-Entry $entry "$work/$name.placed"
	Copy-Content "$work/$name.placed" "$configDir/$name"
}

# Uninstall-Config undoes Install-Config, unless a state has changed the file since.
function Uninstall-Config($name) {
	if (-not (Test-File "$work/$name.placed") -or -not (Test-File "$configDir/$name")) { return }
	if ((Read-Base64 "$configDir/$name") -cne (Read-Base64 "$work/$name.placed")) {
		Send-Message note "Keeping $configDir/$name, which the states changed"
	} elseif (Test-File "$work/$name.before") {
		Copy-Content "$work/$name.before" "$configDir/$name"
	} else {
		Remove-Path "$configDir/$name"
	}
}

# Salt saves grains and schedules beside its configuration, so the private folder
# links to the guest's. Without the privilege for that, it has copies with this date.
$sharedNames = 'grains', 'minion.d'
$untouched = [datetime]::new(2000, 1, 1, 0, 0, 0, [DateTimeKind]::Utc)

function Connect-Config {
	foreach ($name in $sharedNames) {
		if ($name -eq 'minion.d' -and -not (Test-Folder "$configDir/$name")) { continue }
		if (New-Link "$work/conf/$name" "$configDir/$name") { continue }
		foreach ($rest in Get-Files "$configDir/$name") {
			$copy = "$work/conf/$name$rest"
			New-Folder (Get-Parent $copy)
			Copy-Content "$configDir/$name$rest" $copy
			[IO.File]::SetLastWriteTimeUtc((ConvertTo-LongPath $copy), $untouched)
		}
	}
	# Without caching Salt also ignores the id that the guest has.
	$hasId = (Test-File "$configDir/minion_id") -and (Read-Text "$configDir/minion_id").Trim() -ne ''
	Add-Line "$work/conf/paths.conf" "minion_id_caching: $hasId"
}

# Save-Config gives the guest what Salt wrote to anything but a link.
function Save-Config {
	foreach ($name in $sharedNames) {
		if (Test-Link "$work/conf/$name") { continue }
		foreach ($rest in Get-Files "$work/conf/$name") {
			$copy = "$work/conf/$name$rest"
			if ((Get-Written $copy) -eq $untouched) { continue }
			New-Folder (Get-Parent "$configDir/$name$rest")
			Copy-Content $copy "$configDir/$name$rest"
		}
	}
}
