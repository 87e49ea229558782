# Placing the trees, and taking them away again. Given: work, clean.
#
# The record .packer-placed-KIND.v1 and the folder .packer-placed-KIND.aside are
# those of Unix guests, which place.sh describes. The record is UTF-8.

function Get-Written($path) { [IO.File]::GetLastWriteTimeUtc((ConvertTo-LongPath $path)) }

function Test-BehindLink($root, $name) {
	for (; $name -ne '.'; $name = Get-Parent $name) {
		if (Test-Link ($root + $name.Substring(1))) { return $true }
	}
	$false
}

# Remove-Upload removes the last upload, but for what somebody has changed, and puts back what stood in its way.
function Remove-Upload($kind, $root) {
	$record = "$root/.packer-placed-$kind.v1"
	if (-not (Test-File $record)) { return }
	$placed = Get-Written $record
	foreach ($line in (Read-Text $record).Split([char]0)) {
		if ($line -notmatch '^\./.' -or $line -match '[\\/]\.\.([\\/]|$)' -or (Test-BehindLink $root $line)) { continue }
		Send-Beat
		$path = $root + $line.Substring(1)
		if (-not (Test-File $path)) {
			Remove-EmptyFolder $path
		} elseif ((Get-Written $path) -le $placed) {
			Remove-Path $path
		}
	}
	Remove-Path $record
	Restore-Aside "$root/.packer-placed-$kind.aside" $root
}

function Move-Aside($root, $name, $aside) {
	if (-not (Test-Folder $aside)) { New-ProtectedFolder (ConvertTo-LongPath $aside) }
	New-Folder (Get-Parent "$aside/$name")
	if (Test-File "$aside/$name") { Remove-Path "$aside/$name" }
	Move-Path "$root/$name" "$aside/$name"
}

# Install-Tree unpacks the zip's folder KIND into a root, in place of the last upload of its kind.
function Install-Tree($zip, $kind, $root, [switch]$Private) {
	if (-not $zip.GetEntry("$kind/")) { return }
	New-RootFolder $root -Readable:(-not $Private)
	Remove-Upload $kind $root
	Write-Text "$work/placed-$kind" ''

	$aside = "$root/.packer-placed-$kind.aside"
	$anyAside = $false
	$ours = [Collections.Generic.List[object]]::new()
	$newFolders = @{}
	foreach ($entry in $zip.Entries) {
		if (-not $entry.FullName.StartsWith("$kind/", [StringComparison]::Ordinal) -or $entry.FullName -eq "$kind/") { continue }
		Send-Beat
		$name = $entry.FullName.Substring($kind.Length + 1).TrimEnd('/')
		$item = @{ Entry = $entry; Name = $name; IsFolder = $entry.FullName.EndsWith('/') }
		$item.IsTop = -not $newFolders.ContainsKey((Get-Parent "./$name"))
		if ($item.IsTop) {
			# Salt would prefer the guest's x.sls to our x/init.sls.
			if ($zip.GetEntry("$kind/$name/init.sls") -and -not $zip.GetEntry("$kind/$name.sls") -and (Test-Taken "$root/$name.sls")) {
				Move-Aside $root "$name.sls" $aside
				$anyAside = $true
			}
			if ($item.IsFolder -and (Test-Folder "$root/$name") -and -not (Test-Link "$root/$name")) { continue }
			if (Test-Taken "$root/$name") {
				Move-Aside $root $name $aside
				$anyAside = $true
			}
		}
		if ($item.IsFolder) { $newFolders["./$name"] = $true }
		$ours.Add($item)
	}

	# The record comes first, dated ahead, so that it also covers unpacking that was interrupted.
	$lines = @(foreach ($item in $ours) { "./$($item.Name)`0" })
	[array]::Reverse($lines)
	$content = $utf8.GetBytes(-join $lines)
	$recordPath = ConvertTo-LongPath "$root/.packer-placed-$kind.v1"
	$record = New-ProtectedFile $recordPath
	try { $record.Write($content, 0, $content.Length) } finally { $record.Dispose() }
	[IO.File]::SetLastWriteTimeUtc($recordPath, [datetime]::UtcNow.AddDays(1))

	foreach ($item in $ours) {
		$path = "$root/$($item.Name)"
		# What lies in a folder of ours inherits its rights.
		$protect = $Private -and $item.IsTop
		if (-not $item.IsFolder) {
			Expand-Entry $item.Entry $path -Private:$protect
		} elseif ($protect) {
			New-ProtectedFolder (ConvertTo-LongPath $path)
		} else {
			New-Folder $path
		}
	}
	[IO.File]::SetLastWriteTimeUtc($recordPath, [datetime]::UtcNow)
	if ($anyAside -and -not $clean) { Send-Message note "Files that stood in the way are kept in $aside" }
}

function Restore-Aside($aside, $folder) {
	foreach ($name in Get-Names $aside) {
		if (-not (Test-Taken "$folder/$name")) {
			Move-Path "$aside/$name" "$folder/$name"
		} elseif ((Test-Folder "$aside/$name") -and -not (Test-Link "$aside/$name") -and (Test-Folder "$folder/$name")) {
			Restore-Aside "$aside/$name" "$folder/$name"
		}
	}
	Remove-EmptyFolder $aside
}

# Uninstall-Tree undoes Install-Tree.
function Uninstall-Tree($kind, $root) {
	if (-not (Test-File "$work/placed-$kind")) { return }
	Remove-Upload $kind $root
	Remove-Path "$work/placed-$kind"
}
