# Makes the folder that takes the upload, and the key for the secrets in it. Given: id.

$uploadDir = "$env:ProgramData/$id"
New-ProtectedFolder $uploadDir
# After a reboot the folder is still there. Keep only `made`, the list of the folders that the run has created.
foreach ($file in [IO.Directory]::GetFiles($uploadDir)) {
	if ([IO.Path]::GetFileName($file) -ne 'made') { [IO.File]::Delete($file) }
}
[IO.File]::WriteAllText("$uploadDir/lock", '')
$key = [Security.Cryptography.Aes]::Create().Key
[IO.File]::WriteAllBytes("$uploadDir/key", $key)
Send-Message fact "key $([Convert]::ToBase64String($key))"
Send-Message end 0
