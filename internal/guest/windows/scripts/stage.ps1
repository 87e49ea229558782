# Makes the folder that takes the upload, and the key for the secrets in it. Given: id.

$inbox = "$env:ProgramData/$id"
New-ProtectedFolder $inbox
# After a reboot the folder is still there. Only its list of the folders that the run has made is of use.
foreach ($file in [IO.Directory]::GetFiles($inbox)) {
	if ([IO.Path]::GetFileName($file) -ne 'made') { [IO.File]::Delete($file) }
}
[IO.File]::WriteAllText("$inbox/lock", '')
$key = [Security.Cryptography.Aes]::Create().Key
[IO.File]::WriteAllBytes("$inbox/key", $key)
Send-Message fact "key $([Convert]::ToBase64String($key))"
Send-Message end 0
