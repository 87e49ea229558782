# Access rights. Groups go by their SDDL codes, since their names are translated.

# New-ProtectedFolder makes a folder that inherits nothing: it is for SYSTEM and
# Administrators, and with -Readable for Users to read.
function New-ProtectedFolder($path, [switch]$Readable) {
	$rights = 'O:BAD:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)'
	if ($Readable) { $rights += '(A;OICI;0x1200a9;;;BU)' }
	$security = [Security.AccessControl.DirectorySecurity]::new()
	$security.SetSecurityDescriptorSddlForm($rights, 'Owner, Access')
	$null = [IO.Directory]::CreateDirectory($path, $security)
}

# New-ProtectedFile returns the stream of a new file for SYSTEM and Administrators.
function New-ProtectedFile($path) {
	$security = [Security.AccessControl.FileSecurity]::new()
	$security.SetSecurityDescriptorSddlForm('O:BAD:P(A;;FA;;;SY)(A;;FA;;;BA)', 'Owner, Access')
	[IO.File]::Create($path, 4096, [IO.FileOptions]::None, $security)
}
