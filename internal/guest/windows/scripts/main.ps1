# The uploaded script's entry. It does the work and cleans up, or with
# $recovering cleans up after a PowerShell that was killed.
# Given: id, inbox, lock, work, mayReboot, mayKeep, janitorArguments.

$powershell = [IO.Path]::GetFullPath("$env:SystemRoot/System32/WindowsPowerShell/v1.0/powershell.exe")

# A reboot in the middle of a run leaves its folders behind.
function Remove-DeadRuns {
	$parent = Get-Parent $inbox
	foreach ($other in @(Get-Names $parent 'packer-salt-*') -match '^packer-salt-\w{12}$' -ne $id) {
		if (-not (Test-File "$parent/$other/started")) { continue }
		try {
			# After -on-error=ask or abort, a failed run has left its folder for the user.
			if (Test-File "$parent/$other/kept") {
				& ([scriptblock]::Create((Read-Text "$(Read-Text "$parent/$other/kept")/remove.ps1")))
				continue
			}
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

# One step's failure must not keep the others from running.
function Invoke-Steps($steps) {
	foreach ($step in $steps) {
		try { & $step } catch { Send-Message fail "cannot clean up the guest: $_" }
	}
}

function Stop-Work {
	$watch.Finishing = $true
	Send-Message phase cleanup
	Invoke-Steps @(
		{ if ($upload) { $upload.Dispose() } }
		{ Stop-Program }
		{ Stop-GpgAgent }
		# Secrets go first, in case we are not given long.
		{ foreach ($path in "$inbox/key", "$inbox/upload", "$work/secrets", "$work/cache") { Remove-Path $path } }
		{ Remove-Incoming }
		{ Restore-MinionState }
		{ Remove-SetupPrograms }
	)
}

function Remove-Run {
	Invoke-Steps @(
		{ Invoke-Tidy }
		{ Remove-Path $work }
		{ Remove-MadeFolders }
		{ Remove-Path "$inbox/started" }
		{ $lock.Dispose() }
		{ try { Remove-Path $inbox } catch { if (Test-Folder $inbox) { throw } } }
	)
}

# Save-Run leaves the folder and the secrets, but nothing that Salt has rendered. Removing `keep` tells the plugin.
function Save-Run {
	$watch.Finishing = $true
	Invoke-Steps @(
		{ Stop-Program }
		{ Remove-Path "$work/cache" }
		{ Invoke-Tidy scratch }
		{ Write-Text "$inbox/paused" '' }
		{ Write-Text "$inbox/kept" $work }
		{ Remove-Path "$inbox/keep" }
	)
}

# Complete-Run cleans up, or pauses for the next boot, and then reboots if that is called for.
function Complete-Run($ended) {
	if ($mayKeep -and (Test-File "$inbox/keep") -and (Test-File "$work/salt-call.cmd")) { return Save-Run }
	Stop-Work
	$asked = $ended -and $mayReboot -and (Test-File "$work/reboot")
	$pausing = $mayReboot -and (Test-File "$work/stopped")
	$reason = $null
	if ($ended -and (Test-File "$work/finish-and-reboot")) { $reason = Get-RebootReason }
	if ($pausing) {
		Invoke-Steps @({ Invoke-Tidy scratch }, { Suspend-Work }, { Write-Text "$inbox/paused" '' })
	} else {
		Remove-Run
	}
	if (-not $asked -and -not $reason) { return }
	if ($reason) { Send-Message required $reason }
	Send-Message left
	try { Start-Reboot } catch {
		Send-Message fail "cannot reboot the guest: $_"
		if ($asked) { Remove-Run }
	}
}

if ($recovering) {
	Complete-Run $false
	return
}

$status, $ended = 1, $false
try {
	Write-Text "$inbox/started" $PID
	try { Start-Detached "`"$powershell`" $janitorArguments" } catch {
		# A policy may forbid it. The plugin still sweeps.
	}
	Remove-DeadRuns
	$status = Invoke-Work
	$ended = $true
} catch {
	Send-Message fail "$_"
} finally {
	Complete-Run $ended
}
Send-Message end $status
