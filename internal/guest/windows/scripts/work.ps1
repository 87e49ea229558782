# The work itself: unpack, get Salt, and run salt-call, which places the trees. It may be
# killed at any point, so all that cleaning up must know is in files.
# Given: inbox, work, upload, treeBytes, stateTree, pillarTree, configDir, placeFirst, arguments.

# Read-Secret decrypts an entry of the upload, whose first block is the IV.
function Read-Secret($name) {
	$sealed = [IO.MemoryStream]::new()
	$upload.GetEntry("secrets/$name").Open().CopyTo($sealed)
	$bytes = $sealed.ToArray()
	$decryptor = [Security.Cryptography.Aes]::Create().CreateDecryptor([IO.File]::ReadAllBytes("$inbox/key"), [byte[]]$bytes[0..15])
	# The comma keeps PowerShell from taking the array apart.
	, $decryptor.TransformFinalBlock($bytes, 16, $bytes.Length - 16)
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
	if (Test-File "$inbox/scratch") { Copy-Content "$inbox/scratch" "$work/scratch" }

	$program = Get-Salt $variables

	Send-Message phase place
	$file = [IO.File]::Open("$inbox/upload", 'Open', 'ReadWrite')
	try {
		$file.SetLength($treeBytes)
		$trees = [IO.Compression.ZipArchive]::new($file)
		try { Expand-Tree $trees states $stateTree } catch { throw "cannot place the states in `"$stateTree`": $_" }
		try { Expand-Tree $trees pillar $pillarTree -Private } catch { throw "cannot place the pillar in `"$pillarTree`": $_" }
		New-RootFolder $configDir
		Expand-Folder $trees 'config/' "$work/config"
	} finally {
		$file.Dispose()
	}
	Remove-Path "$inbox/upload"
	if ($pillar.Length -gt 0) { [IO.File]::WriteAllBytes("$work/inline-pillar", $pillar) }

	$status = 0
	if ($placeFirst) { $status = Invoke-SaltCall $program place '' $variables }
	if ($status -eq 0) { $status = Invoke-SaltCall $program conf $arguments $variables }
	$status
}

function Invoke-SaltCall($path, $folder, $more, $variables) {
	$program, $words = Get-CmdCall "`"$([IO.Path]::GetFullPath($path))`" --local -c `"$([IO.Path]::GetFullPath("$work/$folder"))`" $more"
	Invoke-Program $program $words $variables
}
