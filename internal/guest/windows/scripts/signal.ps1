# Makes the empty file that tells the running script what to do next. Given: path.

[IO.File]::WriteAllText($path, '')
Send-Message end 0
