# The first command of a run, which changes nothing. Given: saltBinDir.

# Base64, since PowerShell as sshd's shell may recode our output.
function Send-Fact($name, $value) {
	Send-Message fact "$name $([Convert]::ToBase64String($utf8.GetBytes("$value")))"
}

# A terminal wraps and repaints lines.
if (-not [Console]::IsOutputRedirected) { throw 'Windows needs ssh_pty = false' }
Send-Fact os $env:OS
Send-Fact elevated (Test-Elevated)
Send-Fact arch $env:PROCESSOR_ARCHITECTURE
Send-Fact home $HOME
Send-Fact cwd $PWD.ProviderPath
Send-Fact data $env:ProgramData
Send-Fact drive $env:SystemDrive
Send-Fact root (Get-SaltRoot)
Send-Fact registered (Get-SaltSetting root_dir)
Send-Fact salt (Find-Salt ($saltBinDir -replace '^~(?![^\\/])', $HOME)).Path
Send-Message end 0
