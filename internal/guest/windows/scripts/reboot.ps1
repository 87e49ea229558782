# Asking Windows whether it needs a reboot, and preparing for one. Given: work.

# Get-RebootReason returns why Windows needs a reboot, or nothing.
function Get-RebootReason {
	$current = 'SOFTWARE\Microsoft\Windows\CurrentVersion'
	$control = 'SYSTEM\CurrentControlSet\Control'
	if (Test-Key "$current\Component Based Servicing\RebootPending") { return 'a Windows feature or update is pending' }
	if (Test-Key "$current\WindowsUpdate\Auto Update\RebootRequired") { return 'Windows Update asks for it' }
	if (Get-Setting "$control\Session Manager" PendingFileRenameOperations) { return 'files wait to be replaced' }
	if ((Get-Setting "$control\ComputerName\ComputerName" ComputerName) -ne (Get-Setting "$control\ComputerName\ActiveComputerName" ComputerName)) {
		return 'the computer has a new name'
	}
	# Salt's Windows modules note here that an installer has asked for one.
	if (Get-Setting 'SYSTEM\CurrentControlSet\Services\salt-minion\Volatile-Data' 'Reboot required') { return 'an installer has asked for it' }
}

# Suspend-Work reduces the work folder to `lasting`, which has all that the run needs after a reboot.
function Suspend-Work {
	foreach ($name in @(Get-Names $work) -ne 'lasting') { Remove-Path "$work/$name" }
}
