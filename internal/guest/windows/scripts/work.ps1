# The work itself: unpack, get Salt, place the trees, run salt-call. It may be
# killed at any point, so all that cleaning up must know is in files.
# Given: inbox, work, upload, treeBytes, stateTree, pillarTree, configDir, copyModules, arguments.

# Read-Secret decrypts an entry of the upload, whose first block is the IV.
function Read-Secret($name) {
	$sealed = [IO.MemoryStream]::new()
	$upload.GetEntry("secrets/$name").Open().CopyTo($sealed)
	$bytes = $sealed.ToArray()
	$decryptor = [Security.Cryptography.Aes]::Create().CreateDecryptor([IO.File]::ReadAllBytes("$inbox/key"), [byte[]]$bytes[0..15])
	# The comma keeps PowerShell from taking the array apart.
	, $decryptor.TransformFinalBlock($bytes, 16, $bytes.Length - 16)
}

function Copy-Modules {
	foreach ($name in Get-Names $stateTree '_*') {
		if (-not (Test-Folder "$stateTree/$name")) { continue }
		foreach ($rest in Get-Files "$stateTree/$name") {
			$copy = "$work/extmods/$($name.Substring(1))$rest"
			New-Folder (Get-Parent $copy)
			Copy-Content "$stateTree/$name$rest" $copy
		}
	}
}

# Invoke-Work returns salt-call's exit status.
function Invoke-Work {
	try {
		New-RootFolder (Get-Parent $work) -Readable
		New-ProtectedFolder (ConvertTo-LongPath $work)
	} catch {
		throw "cannot make the folder `"$work`"; check temp_config_dir: $_"
	}
	Expand-Folder $upload 'files/' $work
	$variables = $utf8.GetString((Read-Secret environment)).Split([char]0) -ne ''
	$pillar = Read-Secret pillar
	$upload.Dispose()
	Remove-Path "$inbox/key"
	# Where Python may put Salt's temporary files.
	foreach ($variable in @($variables) + "TMPDIR=$env:TMPDIR", "TEMP=$env:TEMP", "TMP=$env:TMP") {
		if ($variable -match '^(?:TMPDIR|TEMP|TMP)=(.+)') { Add-Line "$inbox/temp" $Matches[1].TrimEnd('\', '/') }
	}

	$program = Get-Salt $variables

	Send-Message phase place
	$file = [IO.File]::Open("$inbox/upload", 'Open', 'ReadWrite')
	try {
		$file.SetLength($treeBytes)
		$trees = [IO.Compression.ZipArchive]::new($file)
		try { Install-Tree $trees states $stateTree } catch { throw "cannot place the states in `"$stateTree`": $_" }
		try { Install-Tree $trees pillar $pillarTree -Private } catch { throw "cannot place the pillar in `"$pillarTree`": $_" }
		New-RootFolder $configDir
		Install-Config $trees minion
		Install-Config $trees grains
	} finally {
		$file.Dispose()
	}
	Remove-Path "$inbox/upload"
	if ($copyModules) { Copy-Modules }
	New-Folder "$work/cache"
	New-Folder "$work/pki"
	Connect-Config
	if ($pillar.Length -gt 0) { [IO.File]::WriteAllBytes("$work/pillar", $pillar) }

	Send-Message phase states
	$program, $words = Get-CmdCall "`"$([IO.Path]::GetFullPath($program))`" --local -c `"$([IO.Path]::GetFullPath("$work/conf"))`" $arguments"
	Invoke-Program $program $words $variables
}
