# Cleans up after a run that did not. The plugin's sweep asks the run to stop;
# the janitor, which the run itself starts, waits for it to die. Given: id, janitor.

$inbox = "$env:ProgramData/$id"
try {
	if ($janitor) {
		[Diagnostics.Process]::GetProcessById([IO.File]::ReadAllText("$inbox/started")).WaitForExit()
		if ([IO.File]::Exists("$inbox/paused")) { exit }
	} else {
		[IO.File]::Delete("$inbox/keep")
		[IO.File]::WriteAllText("$inbox/stop", '')
	}
} catch {
	# The run has ended already.
}

$clock = [Diagnostics.Stopwatch]::StartNew()
while ([IO.Directory]::Exists($inbox)) {
	try {
		$lock = [IO.File]::Open("$inbox/lock", 'OpenOrCreate', 'ReadWrite', 'None')
		if ([IO.File]::Exists("$inbox/started")) {
			$recovering = $true
			. ([scriptblock]::Create([IO.File]::ReadAllText("$inbox/run.ps1")))
		}
		$lock.Dispose()
		[IO.Directory]::Delete($inbox, $true)
	} catch {
		if ($lock) { $lock.Dispose() }
		if ($clock.Elapsed.TotalSeconds -gt 20) { throw "its script has not ended: $_" }
		[Threading.Thread]::Sleep(100)
	}
}
Send-Message end 0
