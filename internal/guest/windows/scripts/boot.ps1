# Tells one boot from the next.

Send-Message fact "boot $(Get-BootTime)"
Send-Message end 0
