# Processes, the minion's service and long paths.

# Get-CmdCall returns the program and arguments that have cmd.exe read a line.
function Get-CmdCall($line) {
	# /s removes just the outer quotes, /d skips AutoRun, and /v:off leaves ! alone.
	$env:ComSpec, "/d /v:off /s /c `"$line`""
}

function Stop-ProcessTree($processId) {
	# Windows PowerShell would make an exception of what taskkill says on stderr.
	$ErrorActionPreference = 'Continue'
	$null = & "$env:SystemRoot\System32\taskkill.exe" /T /F /PID $processId 2>&1
}

# Start-Detached has WMI start a command, which puts it outside the job object
# that sshd and WinRM kill along with a session.
function Start-Detached($line) {
	$null = ([wmiclass]'Win32_Process').Create($line)
}

function Test-MinionRunning {
	$service = Get-Service salt-minion -ErrorAction SilentlyContinue
	$service -and $service.Status -ne 'Stopped'
}

function Stop-Minion { Stop-Service salt-minion -Force -WarningAction SilentlyContinue }

function Start-Minion { Start-Service salt-minion -WarningAction SilentlyContinue -ErrorAction SilentlyContinue }

function Enable-Minion { Set-Service salt-minion -StartupType Automatic }

function Disable-Minion { Set-Service salt-minion -StartupType Disabled }

# ConvertTo-LongPath lifts the limit of 260 characters, which .NET 4.6.2 and later allow.
function ConvertTo-LongPath($path) {
	$path = $path.Replace('/', '\')
	if (-not $takesLongPaths) { return $path }
	if ($path.StartsWith('\\')) { return '\\?\UNC' + $path.Substring(1) }
	'\\?\' + $path
}

$takesLongPaths = $true
try { $null = [IO.Path]::GetFullPath('\\?\C:\') } catch { $takesLongPaths = $false }
