# Starts the uploaded script. Given: id, size.
#
# The upload is the trees' zip followed by the run's own, which is the one that a reader finds.

$inbox = "$env:ProgramData/$id"
# Whoever holds the lock is in charge of cleaning up.
$lock = [IO.File]::Open("$inbox/lock", 'Open', 'ReadWrite', 'None')
$arrived = [long][IO.FileInfo]::new("$inbox/upload").Length
if ($arrived -ne $size) { throw "the upload was cut short: $arrived of $size bytes arrived" }

Add-Type -AssemblyName System.IO.Compression, System.IO.Compression.FileSystem
$upload = [IO.Compression.ZipFile]::OpenRead("$inbox/upload")
[IO.Compression.ZipFileExtensions]::ExtractToFile($upload.GetEntry('run.ps1'), "$inbox/run.ps1")
$recovering = $false
# As a file it would be subject to an execution policy that Group Policy enforces.
. ([scriptblock]::Create([IO.File]::ReadAllText("$inbox/run.ps1")))
