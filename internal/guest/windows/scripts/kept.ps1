# Waits for a run that has been asked to keep its folder. Given: id.

$inbox = "$env:ProgramData/$id"
$clock = [Diagnostics.Stopwatch]::StartNew()
while ([IO.File]::Exists("$inbox/keep") -and $clock.Elapsed.TotalSeconds -lt 20) { [Threading.Thread]::Sleep(100) }
if ([IO.File]::Exists("$inbox/kept")) { Send-Message fact kept }
Send-Message end 0
