# Waits until a failed run has kept its work folder for another try, and reports whether it has. Given: id.

$uploadDir = "$env:ProgramData/$id"
$clock = [Diagnostics.Stopwatch]::StartNew()
while ([IO.File]::Exists("$uploadDir/keep") -and $clock.Elapsed.TotalSeconds -lt 20) { [Threading.Thread]::Sleep(100) }
if ([IO.File]::Exists("$uploadDir/kept")) { Send-Message fact kept }
Send-Message end 0
