# Runs one of our scripts in a Windows container; see container.go. Given: arguments, uploadDir, readsSignals.

$ErrorActionPreference = 'Stop'
# The script inherits stdout and stderr, so its output goes straight to docker.
$start = [Diagnostics.ProcessStartInfo]::new('powershell', $arguments)
$start.UseShellExecute = $false
# It must not inherit stdin: on Windows, a program can hang at its start while another one is reading the same pipe.
$start.RedirectStandardInput = $true
$process = [Diagnostics.Process]::Start($start)
$process.StandardInput.Close()

if ($readsSignals) {
	$names = [IO.StreamReader]::new([Console]::OpenStandardInput())
	$next = $names.ReadLineAsync()
	while (-not $process.WaitForExit(50)) {
		if (-not $next.IsCompleted -or -not $next.Result) { continue }
		try { [IO.File]::WriteAllText("$uploadDir/$($next.Result)", '') } catch {
			# The script has cleaned up already.
		}
		$next = $names.ReadLineAsync()
	}
}
$process.WaitForExit()
exit $process.ExitCode
