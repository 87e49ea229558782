# Messages to the plugin; see package wire. Given: token.

$ErrorActionPreference = 'Stop'
$ProgressPreference = 'SilentlyContinue'
$utf8 = [Text.Encoding]::UTF8
# Bytes bypass the console's code page and width, and PowerShell's transcripts.
$wire = [Console]::OpenStandardOutput()

function Write-Wire($bytes) { $wire.Write($bytes, 0, $bytes.Length) }

function Send-Message($kind, $text) {
	Write-Wire $utf8.GetBytes("@@$token $kind $($text -replace '[\r\n]+', ' ')`n")
}

trap {
	Send-Message fail "$_"
	exit 1
}
