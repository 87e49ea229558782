# Makes the folder that takes the upload, and the key for the secrets in it. Given: id.

$inbox = "$env:ProgramData/$id"
New-ProtectedFolder $inbox
[IO.File]::WriteAllText("$inbox/lock", '')
$key = [Security.Cryptography.Aes]::Create().Key
[IO.File]::WriteAllBytes("$inbox/key", $key)
Send-Message fact "key $([Convert]::ToBase64String($key))"
Send-Message end 0
