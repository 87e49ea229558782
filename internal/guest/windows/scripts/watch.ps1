# Keeping in touch with the plugin during a run. Given: inbox.

$watch = @{ Lost = $false; Finishing = $false; Quiet = [Diagnostics.Stopwatch]::StartNew() }

# .NET's console and file streams ignore a broken pipe. A pipe stream reports it.
try {
	$handle = $wire.GetType().GetField('_handle', [Reflection.BindingFlags]'Instance, NonPublic').GetValue($wire)
	$pipe = [Microsoft.Win32.SafeHandles.SafePipeHandle]::new($handle.DangerousGetHandle(), $false)
	$console, $wire = $wire, [IO.Pipes.AnonymousPipeClientStream]::new([IO.Pipes.PipeDirection]::Out, $pipe)
} catch {
	# The janitor's output is no pipe.
}

function Test-StopAsked { [IO.File]::Exists("$inbox/stop") }

# This Write-Wire neither fails nor hangs: WinRM just stops reading when its client is gone.
function Write-Wire($bytes) {
	if ($watch.Lost) { return }
	try {
		$writing = $wire.WriteAsync($bytes, 0, $bytes.Length)
		for ($seconds = 1; -not $watch.Lost -and -not $writing.Wait(1000); $seconds++) {
			$watch.Lost = $seconds -ge 80 -or (Test-StopAsked)
		}
	} catch {
		$watch.Lost = $true
	}
}

# Send-Beat is for every loop that may take long. It throws when the run has to stop.
function Send-Beat {
	if ($watch.Quiet.ElapsedMilliseconds -lt 1000) { return }
	$watch.Quiet.Restart()
	Send-Message beat
	Assert-Wanted
}

function Assert-Wanted {
	if (-not $watch.Finishing -and ($watch.Lost -or (Test-StopAsked))) { throw 'the run was stopped' }
}
