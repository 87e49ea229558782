# For a script that no plugin listens to.

function Send-Message($kind, $text) {
	if ($kind -eq 'fail') { [Console]::Error.WriteLine($text) }
}
$wire = [IO.Stream]::Null
# The next run starts this script too, and has variables of these names.
$upload = $lock = $null
