# Makes the empty file for which the run waits. Given: path.

[IO.File]::WriteAllText($path, '')
Send-Message end 0
