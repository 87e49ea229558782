# Unpacking the trees, which packer_salt/placing/trees.py then places, and running packer_tidy.py at the end. Given: work.

# A tree is unpacked in its root, so that it inherits the rights there.
function Get-Incoming($kind, $root) { "$root/.packer-placed-$kind.new" }

# Expand-Tree unpacks the zip's folder KIND.
function Expand-Tree($zip, $kind, $root, [switch]$Private) {
	if (-not $zip.GetEntry("$kind/")) { return }
	try { Expand-Incoming $zip $kind $root $Private } catch { throw "cannot place the $kind in `"$root`": $_" }
}

function Expand-Incoming($zip, $kind, $root, $private) {
	New-RootFolder $root -Readable:(-not $private)
	$incoming = Get-Incoming $kind $root
	Add-Line "$work/incoming" $incoming
	Remove-Path $incoming
	# These come from the pillar, which may also lie inside a state root, or be the target of a link there.
	$listed = [IO.StreamReader]::new($zip.GetEntry('private').Open()).ReadToEnd().Split("`n")
	$privateNames = [Collections.Generic.HashSet[string]]::new([string[]]$listed)
	foreach ($entry in $zip.Entries) {
		if (-not $entry.FullName.StartsWith("$kind/", [StringComparison]::Ordinal)) { continue }
		$path = ($incoming + $entry.FullName.Substring($kind.Length)).TrimEnd('/')
		# trees.py may move any file or folder of the pillar on its own, so each gets its own access rights.
		$protect = $private -or $privateNames.Contains($entry.FullName)
		if (-not $entry.FullName.EndsWith('/')) {
			Expand-Entry $entry $path -Private:$protect
		} elseif ($protect) {
			New-ProtectedFolder (ConvertTo-LongPath $path)
		} else {
			New-Folder $path
		}
	}
}

function Remove-Incoming {
	foreach ($folder in Read-Lines "$work/incoming") { Remove-Path $folder }
}

# Invoke-Tidy removes Salt's scratch files and, with `clean`, the trees. While there may be any, the file `needs-cleanup` holds the path of Salt's Python.
function Invoke-Tidy($what) {
	if (-not (Test-File "$work/lasting/needs-cleanup")) { return }
	$python = Read-Text "$work/lasting/needs-cleanup"
	$status = Invoke-Program $python "-E -s `"$([IO.Path]::GetFullPath("$work/lasting/python/packer_tidy.py"))`" $what"
	if ($status -ne 0) { throw "$python ended with status $status" }
}
