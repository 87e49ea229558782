# Sends the time of the last boot, by which the plugin notices a reboot.

Send-Message fact "boot $(Get-BootTime)"
Send-Message end 0
