# Messages to the plugin; see package wire. Given: token.

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$utf8 = [Text.Encoding]::UTF8
# Write raw bytes, which the console neither recodes nor wraps, and which PowerShell's transcripts do not record.
$wire = [Console]::OpenStandardOutput()

function Write-Wire($bytes) { $wire.Write($bytes, 0, $bytes.Length) }

function Send-Message($kind, $text) {
	Write-Wire $utf8.GetBytes("@@$token $kind $($text -replace '[\r\n]+', ' ')`n")
}

trap {
	Send-Message fail "$_"
	exit 1
}
