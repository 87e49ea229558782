# The uploaded script's entry. It does the work and cleans up, or with
# $recovering cleans up after a PowerShell that was killed.
# Given: id, inbox, lock, work, janitorArguments.

$powershell = [IO.Path]::GetFullPath("$env:SystemRoot/System32/WindowsPowerShell/v1.0/powershell.exe")

# A reboot in the middle of a run leaves its folders behind.
function Remove-DeadRuns {
	$parent = Get-Parent $inbox
	foreach ($other in @(Get-Names $parent 'packer-salt-*') -match '^packer-salt-\w{12}$' -ne $id) {
		if (-not (Test-File "$parent/$other/started")) { continue }
		try {
			[IO.File]::Open("$parent/$other/lock", 'Open', 'ReadWrite', 'None').Dispose()
			$otherWork = "$(Get-Parent $work)/$other.work"
			foreach ($line in Read-Lines "$otherWork/scratch") { Add-Line "$inbox/scratch" $line }
			Remove-Path $otherWork
			Remove-Path "$parent/$other"
		} catch {
			# It is alive.
		}
	}
}

function Complete-Run {
	$watch.Finishing = $true
	Send-Message phase cleanup
	# One step's failure must not keep the others from running.
	$steps = @(
		{ if ($upload) { $upload.Dispose() } }
		{ Stop-Program }
		# Secrets go first, in case we are not given long.
		{ foreach ($path in "$inbox/key", "$work/inline-pillar", "$work/cache") { Remove-Path $path } }
		{ Invoke-Tidy }
		{ Remove-Incoming }
		{ Restore-MinionState }
		{ Remove-Path $work }
		{ Remove-MadeFolders }
		{ Remove-Path "$inbox/started" }
		{ $lock.Dispose() }
		{ try { Remove-Path $inbox } catch { if (Test-Folder $inbox) { throw } } }
	)
	foreach ($step in $steps) {
		try { & $step } catch { Send-Message fail "cannot clean up the guest: $_" }
	}
}

if ($recovering) {
	Complete-Run
	return
}

$status = 1
try {
	Write-Text "$inbox/started" $PID
	try { Start-Detached "`"$powershell`" $janitorArguments" } catch {
		# A policy may forbid it. The plugin still sweeps.
	}
	Remove-DeadRuns
	$status = Invoke-Work
} catch {
	Send-Message fail "$_"
} finally {
	Complete-Run
}
Send-Message end $status
