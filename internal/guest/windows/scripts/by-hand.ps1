# Follows messages.ps1 in remove.ps1, which the user runs by hand: errors go to stderr, and other messages are dropped.

function Send-Message($kind, $text) {
	if ($kind -eq 'fail') { [Console]::Error.WriteLine($text) }
}
$wire = [IO.Stream]::Null
# The next run starts remove.ps1 too, which must not close that run's own upload and lock.
$upload = $lock = $null
